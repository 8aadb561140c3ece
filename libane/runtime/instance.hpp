// SPDX-License-Identifier: MIT
// Starts runs without blocking, and keeps the caller out of a workspace while one is in flight.
#pragma once

#include "libane/runtime/cache.hpp"

#include <deque>
#include <thread>

namespace ane::runtime {

/// Takes runs through their segments on a thread of its own.
class SegmentRunner {
public:
    explicit SegmentRunner(const std::shared_ptr<Device>& device);
    /// Finishes the run that it was given.
    ~SegmentRunner();

    /// The previous run must have ended, and the arguments must outlive this one.
    void start(Workspace& workspace, HostFence& fence);

private:
    void serve();

    JobFence job_fence_;
    graph::Evaluator evaluator_;
    std::mutex mutex_; ///< Guards `workspace_`, `pending_` and `stopping_`.
    std::condition_variable changed_;
    Workspace* workspace_ = nullptr;
    HostFence* pending_ = nullptr;
    bool stopping_ = false;
    std::thread thread_;
};

/// Calls that touch its memory throw BusyError while a run is in flight. Those about results also
/// throw unless there has been a run, and the latest went well.
class Instance {
public:
    /// If the program has a cache, `entry` is 0, and each run takes the bucket that it needs.
    Instance(const std::shared_ptr<const LoadedProgram>& program, size_t entry, int64_t priority);
    ~Instance();

    void set_input(size_t index, graph::ElementType type, std::span<const std::byte> bytes);
    void get_output(size_t index, graph::ElementType type, std::span<std::byte> bytes);
    int64_t output_length(size_t index);
    void reset_state();
    /// Throws InputError if the program has none.
    Cache& cache();
    /// Throws InputError if the program has a cache, and so several.
    Workspace& only_workspace();

    Fence::Loan submit();
    /// Of the latest run.
    size_t entry() const { return first_entry_ + current_; }
    const std::vector<Overflow>& overflows();
    const graph::Node* oversized_node() { return results().oversized_node(); }

    uint64_t runs() const { return runs_; }
    uint64_t submits() const;

private:
    void settle();
    const Workspace& results();
    const std::shared_ptr<Fence>& spare_fence();

    size_t first_entry_;
    std::deque<Workspace> workspaces_; ///< One for each bucket, or just one.
    size_t current_ = 0;
    std::optional<Cache> cache_;
    bool token_in_flight_ = false;
    std::vector<std::shared_ptr<Fence>> fences_;
    std::shared_ptr<Fence> latest_;
    std::optional<std::vector<Overflow>> overflows_; ///< Once asked for.
    uint64_t runs_ = 0;
    std::optional<SegmentRunner> runner_; ///< Absent if every entry point is direct.
};

} // namespace ane::runtime
