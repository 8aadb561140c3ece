// SPDX-License-Identifier: MIT
// Makes a program use the weights that are on its device already, and offers the rest in turn.
#pragma once

#include "compiler/program/weight_uses.hpp"
#include "libane/runtime/objects.hpp"

namespace ane::runtime {

struct BoundWeights {
    uint32_t bar = 0;
    std::shared_ptr<const Buffer> buffer;
};

/// While one exists, others for the same device wait, so that no two bring the same weights.
class WeightSharing {
public:
    /// Rewrites the program's tasks and host constants. `weights` must outlast this.
    WeightSharing(std::shared_ptr<Device> device, program::Program& program,
                  std::span<const std::byte> weights);

    /// Other programs' buffers, at BARs that this one had left unused.
    const std::vector<BoundWeights>& borrowed() const { return borrowed_; }
    /// Uploads what none of those has, for BAR 1.
    std::shared_ptr<const Buffer> upload_the_rest();

private:
    void share_host_constants(program::Program& program);
    bool borrow_best_store(uint32_t bar);
    void place_the_rest();

    std::shared_ptr<Device> device_;
    WeightPool& pool_;
    std::lock_guard<std::mutex> lock_;
    std::span<const std::byte> weights_;
    program::WeightUses found_;
    std::vector<Digest> digests_;            ///< By piece.
    std::vector<program::WeightHome> homes_; ///< By use.
    /// By BAR and piece, the offset in that BAR's buffer, or a negative number.
    std::map<uint32_t, std::vector<int64_t>> offsets_;
    std::vector<BoundWeights> borrowed_;
    WeightPool::Store own_;
};

} // namespace ane::runtime
