// SPDX-License-Identifier: MIT
#include "libane/runtime/fence.hpp"

#include "compiler/support/error.hpp"
#include "kernel/uapi/drm/ane_accel.h"

#include <sys/eventfd.h>

namespace ane::runtime {

Fence::Loan Fence::lend() {
    self_ = shared_from_this();
    lent_.store(true, std::memory_order_relaxed);
    return Loan(this);
}

void Fence::GiveBack::operator()(Fence* fence) const {
    // This may be the last reference, so it must outlast the store.
    const std::shared_ptr<Fence> self = std::move(fence->self_);
    fence->lent_.store(false, std::memory_order_release);
}

bool Fence::has_failed() const {
    const std::lock_guard lock(mutex_);
    return error_ != nullptr;
}

void Fence::rethrow() const {
    const std::lock_guard lock(mutex_);
    if (error_)
        std::rethrow_exception(error_);
}

JobFence::JobFence(const std::shared_ptr<Device>& device)
    : sync_object_(create_sync_object(device)) {}

void JobFence::follow(std::shared_ptr<const DriverObject> context, uint64_t first_job,
                      size_t count) {
    const std::lock_guard lock(mutex_);
    context_ = std::move(context);
    first_job_ = first_job;
    job_count_ = count;
    ended_ = false;
    error_ = nullptr;
    descriptor_ = FileDescriptor();
}

bool JobFence::wait(int64_t timeout_ns) {
    std::unique_lock lock(mutex_);
    if (ended_)
        return true;
    lock.unlock();

    const Device& device = *sync_object_.device();
    const uint32_t handle = sync_object();
    drm_syncobj_wait wait = {
        .handles = reinterpret_cast<uintptr_t>(&handle),
        .timeout_nsec =
            std::chrono::nanoseconds(deadline_after(timeout_ns).time_since_epoch()).count(),
        .count_handles = 1,
    };
    const int error = device.transport().ioctl(DRM_IOCTL_SYNCOBJ_WAIT, &wait);
    if (error == -ETIME)
        return false;
    if (error != 0)
        device.fail("wait for a job", error);

    lock.lock();
    if (!ended_)
        error_ = outcome();
    ended_ = true;
    return true;
}

std::exception_ptr JobFence::outcome() const {
    const Device& device = *sync_object_.device();
    for (size_t job = 0; job < job_count_; ++job) {
        drm_ane_job_status status = {.context = context_->handle(), .job = first_job_ + job};
        const int error = device.transport().ioctl(DRM_IOCTL_ANE_JOB_STATUS, &status);
        // So many jobs were cancelled behind a hang that the driver has forgotten the first.
        if (error == -ESTALE && job + 1 < job_count_)
            continue;
        if (error != 0)
            device.fail("read the outcome of a job", error);
        if (status.error == 0)
            continue;
        const std::string which =
            job_count_ == 1 ? "the job" : fmt::format("job {} of {}", job, job_count_);
        return std::make_exception_ptr(
            SystemError("{}: {} {}: {}", device.description().name, which,
                        status.error == -ETIMEDOUT ? "hung the engine" : "failed",
                        device.explain(status.error)));
    }
    return nullptr;
}

int JobFence::descriptor() {
    const std::lock_guard lock(mutex_);
    if (!descriptor_) {
        drm_syncobj_handle exported = {.handle = sync_object(),
                                       .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE};
        sync_object_.device()->call(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &exported, "export a fence");
        descriptor_ = FileDescriptor(exported.fd);
    }
    return descriptor_.get();
}

HostFence::HostFence() {
    descriptor_ = FileDescriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (!descriptor_)
        throw SystemError("cannot create a fence: {}", std::generic_category().message(errno));
}

void HostFence::reset() {
    const std::lock_guard lock(mutex_);
    ended_ = false;
    error_ = nullptr;
    eventfd_t count = 0;
    ::eventfd_read(descriptor_.get(), &count);
}

void HostFence::signal(std::exception_ptr error) {
    const std::lock_guard lock(mutex_);
    ended_ = true;
    error_ = std::move(error);
    ::eventfd_write(descriptor_.get(), 1);
    signalled_.notify_all();
}

bool HostFence::wait(int64_t timeout_ns) {
    std::unique_lock lock(mutex_);
    return signalled_.wait_until(lock, deadline_after(timeout_ns), [this] { return ended_; });
}

} // namespace ane::runtime
