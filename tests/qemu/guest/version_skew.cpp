// SPDX-License-Identifier: MIT
// Preloaded, this stands between a program and the module as if they were a minor version apart.
// DRIVER_IS=older or DRIVER_IS=newer says which way.
#include "kernel/uapi/drm/ane_accel.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

namespace {

constexpr uint32_t growth = sizeof(uint64_t);
/// The answer of version 1.1.
constexpr uint32_t older_info_bytes = offsetof(drm_ane_device_info, max_buffer_bytes);

bool driver_is_older() {
    const char* skew = std::getenv("DRIVER_IS");
    return skew && std::string_view(skew) == "older";
}

int call(int file, unsigned long request, void* argument) {
    return static_cast<int>(syscall(SYS_ioctl, file, request, argument));
}

/// A newer caller's structure has more members. An older one's lacks those that took the padding.
size_t skewed_size(unsigned long request) {
    if (driver_is_older())
        return _IOC_SIZE(request) + growth;
    switch (request) {
    case DRM_IOCTL_ANE_CONTEXT_CREATE:
        return offsetof(drm_ane_context_create, pad);
    case DRM_IOCTL_ANE_CONTEXT_DESTROY:
        return offsetof(drm_ane_context_destroy, pad);
    case DRM_IOCTL_ANE_PROGRAM_CREATE:
        return offsetof(drm_ane_program_create, pad);
    case DRM_IOCTL_ANE_PROGRAM_DESTROY:
        return offsetof(drm_ane_program_destroy, pad);
    default:
        return _IOC_SIZE(request);
    }
}

int call_resized(int file, unsigned long request, void* argument) {
    const size_t size = skewed_size(request), common = std::min<size_t>(size, _IOC_SIZE(request));
    std::vector<std::byte> resized(size);
    std::memcpy(resized.data(), argument, common);
    const int result = call(
        file, _IOC(_IOC_DIR(request), _IOC_TYPE(request), _IOC_NR(request), size), resized.data());
    std::memcpy(argument, resized.data(), common);
    return result;
}

int query(int file, drm_ane_query& args) {
    const uint32_t room = args.size;
    const int result = call_resized(file, DRM_IOCTL_ANE_QUERY, &args);
    args.size = driver_is_older() ? older_info_bytes : args.size + growth;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the uAPI passes pointers as integers.
    if (auto* answer = reinterpret_cast<std::byte*>(args.pointer); answer && room > args.size)
        std::fill(answer + args.size, answer + room, std::byte{});
    return result;
}

int version(int file, drm_version& args) {
    const int result = call(file, DRM_IOCTL_VERSION, &args);
    args.version_minor += driver_is_older() ? -1 : 1;
    std::fprintf(stderr, "posing as version %d.%d\n", args.version_major, args.version_minor);
    return result;
}

} // namespace

/// The C library declares ioctl() as variadic, which on arm64 passes its arguments the same way.
[[gnu::visibility("default")]] int skewed_ioctl(int file, unsigned long request,
                                                void* argument) __asm__("ioctl");

int skewed_ioctl(int file, unsigned long request, void* argument) {
    if (request == DRM_IOCTL_VERSION)
        return version(file, *static_cast<drm_version*>(argument));
    if (request == DRM_IOCTL_ANE_QUERY)
        return query(file, *static_cast<drm_ane_query*>(argument));
    const bool is_the_drivers = _IOC_TYPE(request) == DRM_IOCTL_BASE &&
                                _IOC_NR(request) >= DRM_COMMAND_BASE &&
                                _IOC_NR(request) < DRM_COMMAND_END;
    return is_the_drivers ? call_resized(file, request, argument) : call(file, request, argument);
}
