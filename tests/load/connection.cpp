// SPDX-License-Identifier: MIT
#include "tests/load/connection.hpp"

#include <poll.h>

namespace load {
namespace {

using ane::transport::FileDescriptor;
using ane::transport::throw_errno;

/// Injected failures never come so many in a row.
constexpr uint32_t most_attempts = 1000;

uint64_t pointer_to(const void* object) {
    return reinterpret_cast<uintptr_t>(object);
}

} // namespace

bool Connection::may_retry(int error, uint32_t attempt) {
    if (error != ENOMEM || attempt == most_attempts)
        return false;
    ++retried_;
    return true;
}

template <typename Args>
Args Connection::call(const char* what, unsigned long request, const Args& args) {
    for (uint32_t attempt = 1;; ++attempt) {
        Args answer = args;
        const int error = -file_->ioctl(request, &answer);
        if (error == 0)
            return answer;
        if (!may_retry(error, attempt))
            throw_errno(error, what + (" (" + file_->diagnosis() + ")"));
    }
}

drm_ane_device_info Connection::describe() {
    drm_ane_device_info info = {};
    call("query", DRM_IOCTL_ANE_QUERY,
         drm_ane_query{DRM_ANE_QUERY_DEVICE, sizeof info, pointer_to(&info)});
    return info;
}

Page Connection::create_page() {
    const auto buffer =
        call("creating a buffer", DRM_IOCTL_ANE_BO_CREATE, drm_ane_bo_create{ANE_PAGE_BYTES});
    const auto place = call("locating a buffer", DRM_IOCTL_ANE_BO_MMAP_OFFSET,
                            drm_ane_bo_mmap_offset{buffer.handle});
    for (uint32_t attempt = 1;; ++attempt) {
        if (auto* values = static_cast<uint16_t*>(file_->mmap(ANE_PAGE_BYTES, place.offset)))
            return {buffer.handle, {values, ANE_PAGE_BYTES / sizeof *values}};
        if (const int error = errno; !may_retry(error, attempt))
            throw_errno(error, "mapping a buffer");
    }
}

void Connection::close_buffer(uint32_t handle) {
    call("closing a buffer", DRM_IOCTL_GEM_CLOSE, drm_gem_close{handle});
}

void Connection::unmap(const Page& page) {
    file_->munmap(page.values.data(), page.values.size_bytes());
}

uint32_t Connection::create_context(int32_t priority) {
    return call("creating a context", DRM_IOCTL_ANE_CONTEXT_CREATE,
                drm_ane_context_create{.priority = priority})
        .handle;
}

void Connection::destroy_context(uint32_t handle) {
    call("destroying a context", DRM_IOCTL_ANE_CONTEXT_DESTROY, drm_ane_context_destroy{handle});
}

uint32_t Connection::create_program(const sample::TaskStream& stream) {
    return call("creating a program", DRM_IOCTL_ANE_PROGRAM_CREATE,
                drm_ane_program_create{.descriptors = pointer_to(stream.bytes.data()),
                                       .size = static_cast<uint32_t>(stream.bytes.size()),
                                       .first_task_size = stream.first_task_bytes,
                                       .task_count = stream.task_count})
        .handle;
}

void Connection::destroy_program(uint32_t handle) {
    call("destroying a program", DRM_IOCTL_ANE_PROGRAM_DESTROY, drm_ane_program_destroy{handle});
}

uint32_t Connection::create_sync_object() {
    return call("creating a sync object", DRM_IOCTL_SYNCOBJ_CREATE, drm_syncobj_create{}).handle;
}

uint64_t Connection::submit(uint32_t context, std::span<const drm_ane_job> jobs) {
    return call("submitting", DRM_IOCTL_ANE_JOB_SUBMIT,
                drm_ane_job_submit{context, 0, array_of(jobs.data(), jobs.size())})
        .first_job;
}

drm_ane_job_status Connection::status(uint32_t context, uint64_t job) {
    return call("reading a job's status", DRM_IOCTL_ANE_JOB_STATUS,
                drm_ane_job_status{.context = context, .job = job});
}

void Connection::wait_for_all(std::span<const uint32_t> sync_objects,
                              std::chrono::seconds patience) {
    const std::chrono::nanoseconds deadline =
        (std::chrono::steady_clock::now() + patience).time_since_epoch();
    call("waiting for the fences", DRM_IOCTL_SYNCOBJ_WAIT,
         drm_syncobj_wait{.handles = pointer_to(sync_objects.data()),
                          .timeout_nsec = deadline.count(),
                          .count_handles = static_cast<uint32_t>(sync_objects.size()),
                          .flags = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL});
}

FileDescriptor Connection::export_sync_file(uint32_t sync_object) {
    const auto exported =
        call("exporting a fence", DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD,
             drm_syncobj_handle{sync_object, DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE});
    return {exported.fd, "sync_file"};
}

void wait_for(const FileDescriptor& sync_file, std::chrono::seconds patience) {
    pollfd request = {sync_file.get(), POLLIN};
    const int ready = poll(&request, 1, static_cast<int>(1000 * patience.count()));
    if (ready != 1)
        throw_errno(ready == 0 ? ETIME : errno, "waiting for a sync_file");
}

} // namespace load
