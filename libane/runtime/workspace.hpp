// SPDX-License-Identifier: MIT
// An instance's memory, on the device and on the host, and the steps of a run over it.
#pragma once

#include "compiler/graph/evaluator.hpp"
#include "kernel/uapi/drm/ane_accel.h"
#include "libane/runtime/elements.hpp"
#include "libane/runtime/fence.hpp"
#include "libane/runtime/loaded_program.hpp"

#include <atomic>

namespace ane::runtime {

/// Where one of the entry point's buffers lies.
struct Slot {
    std::shared_ptr<Buffer> buffer;
    uint64_t offset = 0;

    std::byte* data() const { return buffer->data() + offset; }
};

struct Overflow {
    size_t task = 0; ///< Among the entry point's.
    bool in_accumulator = false;
};

/// One thread at a time may use it, but any may read submits().
class Workspace {
public:
    Workspace(std::shared_ptr<const LoadedProgram> program, size_t entry, int64_t priority);

    bool is_direct() const { return routes_.direct; }
    const std::shared_ptr<Device>& device() const { return program_->device(); }
    uint64_t submits() const { return submits_; }

    void set_input(size_t index, graph::ElementType type, std::span<const std::byte> bytes);
    void get_output(size_t index, graph::ElementType type, std::span<std::byte> bytes) const;
    /// After a run that went well: the extent of an output whose size is known only then.
    int64_t output_length(size_t index) const;
    /// Likewise: the tasks that overflowed, in order.
    std::vector<Overflow> overflows() const;
    /// Likewise: the first host node whose result was too large for the engine, or null.
    const graph::Node* oversized_node() const { return oversized_node_; }
    void reset_state();
    const Slot& slot(size_t index) const;
    void bind(size_t index, Slot slot);
    /// Needed before each run of a bucket.
    void bind_cache(const Slot& window);

    /// The whole run of a direct entry point.
    void submit_only_segment(JobFence& fence);
    /// The whole run of any other. It blocks, waiting for each engine segment on `fence`.
    void run_segments(JobFence& fence, graph::Evaluator& evaluator);

private:
    void make_room(graph::ValueId id);
    /// Gives the value's home its type and shape, within the room made for it.
    graph::Tensor& move_in(graph::ValueId id);
    size_t count_of(const graph::Port& port, std::string_view side, graph::ElementType type,
                    size_t bytes) const;
    int64_t valid_length(const graph::Port& output) const;
    void get_valid_part(const graph::Port& output, Target to) const;
    const graph::Tensor& tensor(graph::ValueId id) const;
    void fetch(const program::Placement& placement);
    void open_context();
    /// `index` counts the engine segments.
    void submit(const program::EngineSegment& segment, size_t index, JobFence& fence);
    void run_on_engine(const program::EngineSegment& segment, size_t index, JobFence& fence);
    void run_node(const graph::Node& node, graph::Evaluator& evaluator);
    void check_range(graph::ValueId id);

    std::shared_ptr<const LoadedProgram> program_;
    const LoadedEntry& loaded_;
    const program::Entry& entry_;
    const Routes& routes_;
    int64_t priority_;
    std::shared_ptr<const DriverObject> context_;
    /// Of each engine segment's first job in the latest run, in that context.
    std::vector<uint64_t> job_numbers_;
    std::vector<drm_ane_job> requests_; ///< Kept for its capacity.
    std::vector<Slot> slots_;
    std::vector<graph::Tensor> tensors_;         ///< By home; empty unless the host has need of it.
    std::vector<const graph::Tensor*> operands_; ///< Those of the node that is running.
    const graph::Node* oversized_node_ = nullptr;
    std::atomic<uint64_t> submits_ = 0;
};

} // namespace ane::runtime
