// SPDX-License-Identifier: MIT
// The seam's side of the mock: which handler answers each call.
#include "libane/transport/drm/call.hpp"
#include "libane/transport/mock/file.hpp"

#include <sys/mman.h>

namespace ane::transport {

MockFile::MockFile(std::shared_ptr<Engine> engine, MockedDriver driver)
    : driver_(driver),
      scheduler_(std::move(engine), address_space_, lock_, sync_objects_, diagnosis_) {}

void MockFile::dispatch(unsigned long request, void* argument) {
    if (driver_ != MockedDriver::Ours)
        return dispatch_as_old_driver(request, argument);
    const auto file = [&](auto handler) { call(*this, handler, request, argument); };

    // clang-format off
    switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_VERSION): return file(&MockFile::version);
    case _IOC_NR(DRM_IOCTL_GET_CAP): return file(&MockFile::get_capability);
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE): return file(&MockFile::close_buffer);
    case _IOC_NR(DRM_IOCTL_PRIME_HANDLE_TO_FD): return file(&MockFile::export_buffer);
    case _IOC_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE): return file(&MockFile::import_buffer);

    case _IOC_NR(DRM_IOCTL_ANE_LEGACY_BO_INIT): return file(&MockFile::legacy_create_buffer);
    case _IOC_NR(DRM_IOCTL_ANE_LEGACY_BO_FREE): return file(&MockFile::legacy_close_buffer);
    case _IOC_NR(DRM_IOCTL_ANE_LEGACY_SUBMIT): return file(&MockFile::legacy_submit);

    case _IOC_NR(DRM_IOCTL_ANE_QUERY): return file(&MockFile::query);
    case _IOC_NR(DRM_IOCTL_ANE_BO_CREATE): return file(&MockFile::create_buffer);
    case _IOC_NR(DRM_IOCTL_ANE_BO_MMAP_OFFSET): return file(&MockFile::get_mmap_offset);
    case _IOC_NR(DRM_IOCTL_ANE_CONTEXT_CREATE): return file(&MockFile::create_context);
    case _IOC_NR(DRM_IOCTL_ANE_CONTEXT_DESTROY): return file(&MockFile::destroy_context);
    case _IOC_NR(DRM_IOCTL_ANE_PROGRAM_CREATE): return file(&MockFile::create_program);
    case _IOC_NR(DRM_IOCTL_ANE_PROGRAM_DESTROY): return file(&MockFile::destroy_program);
    case _IOC_NR(DRM_IOCTL_ANE_JOB_SUBMIT): return file(&MockFile::submit);
    case _IOC_NR(DRM_IOCTL_ANE_JOB_STATUS): return file(&MockFile::get_job_status);
    default: return sync_objects_.dispatch(request, argument);
    }
    // clang-format on
}

int MockFile::ioctl(unsigned long request, void* argument) {
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
        return -ENOTTY;

    const std::lock_guard lock(lock_);
    std::string reason;
    const int error = errno_of([&] { dispatch(request, argument); }, reason);
    // A wait that times out must not hide why a job failed.
    if (error && is_the_drivers(request))
        diagnosis_ = std::move(reason);
    return -error;
}

void* MockFile::mmap(size_t bytes, uint64_t offset) {
    const std::lock_guard lock(lock_);
    void* memory = nullptr;
    std::string reason;
    if (const int error = errno_of([&] { memory = map_buffer(bytes, offset); }, reason))
        errno = error;
    return memory;
}

void MockFile::munmap(void* address, size_t bytes) {
    ::munmap(address, bytes);
}

std::string MockFile::diagnosis() const {
    const std::lock_guard lock(lock_);
    return diagnosis_;
}

std::vector<Overflow> MockFile::overflows(uint32_t context, uint64_t job) const {
    const std::lock_guard lock(lock_);
    const auto& by_job = contexts_.get(context)->overflows;
    const auto found = by_job.find(job);
    return found == by_job.end() ? std::vector<Overflow>() : found->second;
}

size_t MockFile::waits_in_progress() const {
    const std::lock_guard lock(lock_);
    return sync_objects_.waits_in_progress();
}

} // namespace ane::transport
