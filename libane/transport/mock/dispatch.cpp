// SPDX-License-Identifier: MIT
// The seam's side of the mock: what drm_ioctl() does before and after a handler.
#include "libane/transport/mock/file.hpp"
#include "libane/transport/mock/user_memory.hpp"

#include <sys/mman.h>

namespace ane::transport {
namespace {

/// The caller's structure may be shorter or longer than ours. What is not copied in is zeros.
template <typename Owner, typename Args>
void call(Owner& owner, void (Owner::*handler)(Args&), unsigned long request, void* argument) {
    const auto user = user_span<char>(reinterpret_cast<uintptr_t>(argument), _IOC_SIZE(request));
    const size_t shared = std::min(user.size(), sizeof(Args));
    Args args = {};
    if (_IOC_DIR(request) & _IOC_WRITE)
        std::copy_n(user.begin(), shared, reinterpret_cast<char*>(&args));
    (owner.*handler)(args);
    if (_IOC_DIR(request) == _IOC_READ)
        std::ranges::fill(user, 0);
    if (_IOC_DIR(request) & _IOC_READ)
        std::copy_n(reinterpret_cast<const char*>(&args), shared, user.begin());
}

/// Runs `action` and returns 0, or its positive errno and the `reason`.
template <typename Action>
int errno_of(Action action, std::string& reason) {
    try {
        action();
        return 0;
    } catch (const Refusal& refusal) {
        reason = refusal.what();
        return refusal.error();
    } catch (const std::system_error& error) {
        reason = error.what();
        return error.code().value();
    } catch (const std::bad_alloc&) {
        reason.clear();
        return ENOMEM;
    }
}

bool is_the_drivers(unsigned long request) {
    return _IOC_NR(request) >= DRM_COMMAND_BASE && _IOC_NR(request) < DRM_COMMAND_END;
}

} // namespace

MockFile::MockFile(unsigned threads, const mock::Switches& switches)
    : scheduler_(address_space_, threads, switches, lock_, sync_objects_, diagnosis_) {}

void MockFile::dispatch(unsigned long request, void* argument) {
    const auto file = [&](auto handler) { call(*this, handler, request, argument); };
    const auto sync = [&](auto handler) { call(sync_objects_, handler, request, argument); };

    // clang-format off
    switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_VERSION): return file(&MockFile::version);
    case _IOC_NR(DRM_IOCTL_GET_CAP): return file(&MockFile::get_capability);
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE): return file(&MockFile::close_buffer);
    case _IOC_NR(DRM_IOCTL_PRIME_HANDLE_TO_FD): return file(&MockFile::export_buffer);
    case _IOC_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE): return file(&MockFile::import_buffer);

    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE): return sync(&SyncObjects::create);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY): return sync(&SyncObjects::destroy);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET): return sync(&SyncObjects::reset);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL): return sync(&SyncObjects::signal);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL): return sync(&SyncObjects::signal_timeline);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_QUERY): return sync(&SyncObjects::query);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TRANSFER): return sync(&SyncObjects::transfer);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT): return sync(&SyncObjects::wait);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT): return sync(&SyncObjects::wait_timeline);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD): return sync(&SyncObjects::export_file);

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
    default: throw Refusal(EINVAL, "there is no such ioctl");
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

std::unique_ptr<Transport> open_mock(unsigned threads, std::string_view switches) {
    return std::make_unique<MockFile>(
        threads, mock::parse_switches(switches, {.memory = mock::Switches::Memory::Marker}));
}

} // namespace ane::transport
