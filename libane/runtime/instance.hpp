// SPDX-License-Identifier: MIT
// Starts runs without blocking, and keeps the caller out of a workspace while one is in flight.
#pragma once

#include "libane/runtime/workspace.hpp"

#include <thread>

namespace ane::runtime {

/// Takes runs through their segments on a thread of its own.
class SegmentRunner {
public:
    explicit SegmentRunner(Workspace& workspace);
    /// Finishes the run that it was given.
    ~SegmentRunner();

    /// The previous run must have ended, and `fence` must outlive this one.
    void start(HostFence& fence);

private:
    void serve();

    Workspace& workspace_;
    JobFence job_fence_;
    std::mutex mutex_; ///< Guards `pending_` and `stopping_`.
    std::condition_variable changed_;
    HostFence* pending_ = nullptr;
    bool stopping_ = false;
    std::thread thread_;
};

class Instance {
public:
    Instance(std::shared_ptr<const LoadedProgram> program, size_t entry, int64_t priority);
    ~Instance();

    /// Throws BusyError while a run is in flight.
    Workspace& idle();
    /// Also throws unless there has been a run, and the latest went well.
    const Workspace& results();

    Fence::Loan submit();

    uint64_t runs() const { return runs_; }
    uint64_t submits() const { return workspace_.submits(); }

private:
    const std::shared_ptr<Fence>& spare_fence();

    Workspace workspace_;
    std::vector<std::shared_ptr<Fence>> fences_;
    std::shared_ptr<Fence> latest_;
    uint64_t runs_ = 0;
    std::optional<SegmentRunner> runner_; ///< Absent for a direct entry point.
};

} // namespace ane::runtime
