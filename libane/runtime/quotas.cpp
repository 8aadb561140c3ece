// SPDX-License-Identifier: MIT
#include "libane/runtime/quotas.hpp"

#include "kernel/uapi/drm/ane_accel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

namespace ane::runtime {
namespace {

uint64_t mebibytes(uint64_t bytes) {
    return bytes >> 20;
}

/// Version 1.1 has this limit, but does not report it.
constexpr uint32_t least_max_contexts = 1024;

std::string explain_no_space(const drm_ane_device_info& info, unsigned long request) {
    if (request == DRM_IOCTL_ANE_CONTEXT_CREATE)
        return fmt::format("the limit is {} contexts for each open device, and every instance "
                           "takes at least one; free some instances",
                           std::max(info.max_contexts, least_max_contexts));
    return fmt::format("the engine's address space is full: the limit is {} MiB of buffers and "
                       "programs for each open device; free some, or use a smaller model",
                       mebibytes(info.address_space_size));
}

std::string explain_exceeded(const drm_ane_device_info& info, unsigned long request) {
    const auto limit = [](uint64_t most, const char* unit, const char* remedy) {
        return fmt::format("the limit is {} {} for each open device; {}", most, unit, remedy);
    };
    switch (request) {
    case DRM_IOCTL_PRIME_FD_TO_HANDLE:
        return limit(mebibytes(info.max_import_bytes), "MiB of imported buffers", "free some");
    case DRM_IOCTL_ANE_PROGRAM_CREATE:
        return limit(mebibytes(info.max_program_bytes), "MiB of tasks", "free some programs");
    case DRM_IOCTL_ANE_JOB_SUBMIT:
        return limit(info.max_pending_jobs, "unfinished jobs", "wait for some to end");
    case DRM_IOCTL_SYNCOBJ_CREATE:
        return limit(info.max_sync_objects, "sync objects", "free some fences");
    default:
        return {};
    }
}

} // namespace

std::string explain_quota(transport::Transport& transport, unsigned long request, int error) {
    if (error != -ENOSPC && error != -EDQUOT)
        return {};
    drm_ane_device_info info = {};
    drm_ane_query query = {DRM_ANE_QUERY_DEVICE, sizeof info, reinterpret_cast<uintptr_t>(&info)};
    if (transport.ioctl(DRM_IOCTL_ANE_QUERY, &query) != 0)
        return {};
    return error == -ENOSPC ? explain_no_space(info, request) : explain_exceeded(info, request);
}

} // namespace ane::runtime
