// SPDX-License-Identifier: MIT
// An instance's growing state: the rows on the device, and the mask and positions that go with
// them.
#pragma once

#include "libane/runtime/workspace.hpp"

namespace ane::runtime {

class Cache {
public:
    /// The program has a cache, and outlives this.
    explicit Cache(const LoadedProgram& program);

    /// The tokens that it holds.
    int64_t length() const { return length_; }
    /// Forgets later tokens, which costs nothing: no window reaches their rows before they are
    /// written again. Throws InputError unless it holds that many.
    void rewind(int64_t length);

    /// False for an input that the workspaces must be given instead.
    bool set_input(size_t index, graph::ElementType type, std::span<const std::byte> bytes);
    bool holds_output(size_t index) const;
    void get_output(size_t index, graph::ElementType type, std::span<std::byte> bytes) const;

    /// The shortest bucket with room for another token. Throws InputError if there is none.
    size_t next_entry() const;
    /// Gives that entry point's workspace its window, mask and positions.
    void prepare(Workspace& workspace);
    /// After the run has gone well.
    void advance();

private:
    int64_t tokens_in(size_t input, int64_t each, graph::ElementType type, size_t bytes) const;
    void set_mask(graph::ElementType type, std::span<const std::byte> bytes);
    program::Placement placement_of(const program::CachePart& part) const;
    std::span<float> mask_of(int64_t item);

    const program::Cache& layout_;
    const program::Entry& entry_;
    int64_t batch_;
    /// Rows of zeros before the first token's, for a window that is not yet full.
    int64_t padding_;
    std::shared_ptr<Buffer> rows_;
    int64_t length_ = 0;
    std::vector<float> mask_; ///< [batch, context], by token.
    std::vector<float> padded_mask_;
    std::vector<int64_t> positions_;
    bool positions_given_ = false;
};

} // namespace ane::runtime
