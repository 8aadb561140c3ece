// SPDX-License-Identifier: MIT
// What drm_ioctl() does before and after a handler.
#pragma once

#include "libane/transport/drm/user_memory.hpp"

#include <system_error>

namespace ane::transport {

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

/// With no memory for the reason, the errno has to do.
inline void keep_reason(const std::exception& error, std::string& reason) {
    try {
        reason = error.what();
    } catch (const std::bad_alloc&) {
        reason.clear();
    }
}

/// Runs `action` and returns 0, or its positive errno and the `reason`.
template <typename Action>
int errno_of(Action action, std::string& reason) {
    try {
        action();
        return 0;
    } catch (const Refusal& refusal) {
        keep_reason(refusal, reason);
        return refusal.error();
    } catch (const std::system_error& error) {
        keep_reason(error, reason);
        return error.code().value();
    } catch (const std::bad_alloc&) {
        reason.clear();
        return ENOMEM;
    }
}

inline bool is_the_drivers(unsigned long request) {
    return _IOC_NR(request) >= DRM_COMMAND_BASE && _IOC_NR(request) < DRM_COMMAND_END;
}

/// Answers DRM_ANE_QUERY_DEVICE.
inline void answer_query(drm_ane_query& args, const drm_ane_device_info& info) {
    require(ane_check_query, &args);
    if (args.pointer) {
        const auto room = user_span<char>(args.pointer, args.size);
        std::ranges::fill(room, 0);
        std::memcpy(room.data(), &info, std::min(room.size(), sizeof info));
    }
    args.size = sizeof info;
}

} // namespace ane::transport
