// SPDX-License-Identifier: MIT
#include "libane/runtime/instance.hpp"

#include "libane/runtime/misuse.hpp"

#include <algorithm>

namespace ane::runtime {

SegmentRunner::SegmentRunner(const std::shared_ptr<Device>& device)
    : job_fence_(device), thread_([this] { serve(); }) {}

SegmentRunner::~SegmentRunner() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

void SegmentRunner::start(Workspace& workspace, HostFence& fence) {
    fence.reset();
    const std::lock_guard lock(mutex_);
    workspace_ = &workspace;
    pending_ = &fence;
    changed_.notify_one();
}

void SegmentRunner::serve() {
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return pending_ || stopping_; });
        HostFence* fence = std::exchange(pending_, nullptr);
        Workspace* workspace = workspace_;
        lock.unlock();
        if (!fence)
            return;
        std::exception_ptr error;
        try {
            workspace->run_segments(job_fence_, evaluator_);
        } catch (...) {
            error = std::current_exception();
        }
        fence->signal(std::move(error));
    }
}

Instance::Instance(const std::shared_ptr<const LoadedProgram>& program, size_t entry,
                   int64_t priority)
    : first_entry_(entry) {
    if (program->cache() && entry != 0)
        throw InputError("an instance with state that grows chooses its own entry points; leave "
                         "`entry` at 0");
    for (size_t i = 0; i < (program->cache() ? program->entries().size() : 1); ++i)
        workspaces_.emplace_back(program, entry + i, priority);
    if (program->cache())
        cache_.emplace(*program);
    if (!std::ranges::all_of(workspaces_, &Workspace::is_direct))
        runner_.emplace(program->device());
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

/// A token whose run has failed does not count, so the cache is then as it was before.
void Instance::settle() {
    if (latest_ && !latest_->wait(0))
        throw BusyError("the instance is still running; wait for its fence first");
    if (std::exchange(token_in_flight_, false) && !latest_->has_failed())
        cache_.value().advance();
}

const Workspace& Instance::results() {
    settle();
    if (!latest_)
        throw InputError("there is no output yet: run the instance first");
    latest_->rethrow();
    return workspaces_[current_];
}

void Instance::set_input(size_t index, graph::ElementType type, std::span<const std::byte> bytes) {
    settle();
    if (cache_ && cache_->set_input(index, type, bytes))
        return;
    for (Workspace& workspace : workspaces_)
        workspace.set_input(index, type, bytes);
}

void Instance::get_output(size_t index, graph::ElementType type, std::span<std::byte> bytes) {
    if (cache_ && cache_->holds_output(index))
        cache().get_output(index, type, bytes);
    else
        results().get_output(index, type, bytes);
}

int64_t Instance::output_length(size_t index) {
    return cache_ && cache_->holds_output(index) ? cache().length()
                                                 : results().output_length(index);
}

void Instance::reset_state() {
    if (cache_)
        cache().rewind(0);
    else
        only_workspace().reset_state();
}

Cache& Instance::cache() {
    settle();
    if (!cache_)
        throw InputError("the program has no state that grows");
    return *cache_;
}

Workspace& Instance::only_workspace() {
    settle();
    if (cache_)
        throw InputError("an instance with state that grows moves its own slots; copy tensors with "
                         "ane_instance_set_input() or ane_instance_get_output()");
    return workspaces_.front();
}

const std::vector<Overflow>& Instance::overflows() {
    const Workspace& workspace = results();
    return overflows_ ? *overflows_ : overflows_.emplace(workspace.overflows());
}

uint64_t Instance::submits() const {
    uint64_t total = 0;
    for (const Workspace& workspace : workspaces_)
        total += workspace.submits();
    return total;
}

const std::shared_ptr<Fence>& Instance::spare_fence() {
    for (const std::shared_ptr<Fence>& fence : fences_)
        if (!fence->is_lent())
            return fence;
    if (runner_)
        return fences_.emplace_back(std::make_shared<HostFence>());
    return fences_.emplace_back(std::make_shared<JobFence>(workspaces_.front().device()));
}

Fence::Loan Instance::submit() {
    settle();
    if (cache_) {
        current_ = cache_->next_entry();
        cache_->prepare(workspaces_[current_]);
    }
    latest_.reset();
    overflows_.reset();
    const std::shared_ptr<Fence>& fence = spare_fence();
    if (runner_)
        runner_->start(workspaces_[current_], static_cast<HostFence&>(*fence));
    else
        workspaces_[current_].submit_only_segment(static_cast<JobFence&>(*fence));
    token_in_flight_ = cache_.has_value();
    ++runs_;
    latest_ = fence;
    return fence->lend();
}

} // namespace ane::runtime
