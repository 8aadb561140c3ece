// SPDX-License-Identifier: MIT
#include "libane/runtime/instance.hpp"

#include "libane/runtime/misuse.hpp"

namespace ane::runtime {

SegmentRunner::SegmentRunner(Workspace& workspace)
    : workspace_(workspace), job_fence_(workspace.device()), thread_([this] { serve(); }) {}

SegmentRunner::~SegmentRunner() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

void SegmentRunner::start(HostFence& fence) {
    fence.reset();
    const std::lock_guard lock(mutex_);
    pending_ = &fence;
    changed_.notify_one();
}

void SegmentRunner::serve() {
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return pending_ || stopping_; });
        HostFence* fence = std::exchange(pending_, nullptr);
        lock.unlock();
        if (!fence)
            return;
        std::exception_ptr error;
        try {
            workspace_.run_segments(job_fence_);
        } catch (...) {
            error = std::current_exception();
        }
        fence->signal(std::move(error));
    }
}

Instance::Instance(std::shared_ptr<const LoadedProgram> program, size_t entry, int64_t priority)
    : workspace_(std::move(program), entry, priority) {
    if (!workspace_.is_direct())
        runner_.emplace(workspace_);
}

Instance::~Instance() {
    try {
        // The caller may go on to use buffers that it bound.
        if (latest_)
            latest_->wait(forever);
    } catch (const std::exception&) {
        return; // The device is gone, and the job with it.
    }
}

Workspace& Instance::idle() {
    if (latest_ && !latest_->wait(0))
        throw BusyError("the instance is still running; wait for its fence first");
    return workspace_;
}

const Workspace& Instance::results() {
    idle();
    if (!latest_)
        throw InputError("there is no output yet: run the instance first");
    latest_->rethrow();
    return workspace_;
}

const std::shared_ptr<Fence>& Instance::spare_fence() {
    for (const std::shared_ptr<Fence>& fence : fences_)
        if (!fence->is_lent())
            return fence;
    if (runner_)
        return fences_.emplace_back(std::make_shared<HostFence>());
    return fences_.emplace_back(std::make_shared<JobFence>(workspace_.device()));
}

Fence::Loan Instance::submit() {
    idle();
    latest_.reset();
    const std::shared_ptr<Fence>& fence = spare_fence();
    if (runner_)
        runner_->start(static_cast<HostFence&>(*fence));
    else
        workspace_.submit_only_job(static_cast<JobFence&>(*fence));
    ++runs_;
    latest_ = fence;
    return fence->lend();
}

} // namespace ane::runtime
