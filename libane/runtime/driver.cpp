// SPDX-License-Identifier: MIT
#include "libane/runtime/driver.hpp"

#include "compiler/support/error.hpp"
#include "libane/transport/old_caps.hpp"

#include <system_error>

namespace ane::runtime {
namespace {

constexpr uint32_t architecture_h13 = 13;
/// The drivers of the M2 and later engines report 2 or more.
constexpr int latest_m1_interface = 1;

bool means_no_such_ioctl(int error) {
    return error == -EINVAL || error == -ENOTTY || error == -ENOSYS || error == -EOPNOTSUPP;
}

void require_answer(int error, const std::string& name) {
    if (error != 0)
        throw SystemError("{}: the driver does not answer: {}; see the kernel's log", name,
                          std::generic_category().message(-error));
}

void require_h13(uint32_t architecture, const std::string& name) {
    if (architecture != architecture_h13)
        throw SystemError("{}: the engine is an H{}, and only the M1's H13 is supported", name,
                          architecture);
}

Driver identify_old_driver(transport::Transport& transport, const std::string& name, int major) {
    if (transport::OldCaps caps = {}; transport.ioctl(transport::get_old_caps, &caps) == 0)
        require_h13(caps.architecture, name);
    if (major > latest_m1_interface)
        throw SystemError("{}: its driver, of version {}, is for the engine of the M2 or a later "
                          "chip, and only the M1's is supported",
                          name, major);
    std::string notice = "the driver is an earlier one, so jobs run one at a time through its "
                         "three blocking ioctls, without priorities or dma-bufs";
    if (major == 0)
        notice += "; this version of it is reported to return before the outputs are written, so "
                  "check the results";
    return {true, notice};
}

} // namespace

Driver identify_driver(transport::Transport& transport, const std::string& name) {
    drm_version version = {};
    require_answer(transport.ioctl(DRM_IOCTL_VERSION, &version), name);
    // Another interface may give the number of our query to something else.
    if (version.version_major > latest_m1_interface)
        return identify_old_driver(transport, name, version.version_major);

    drm_ane_device_info info = {};
    drm_ane_query query = {DRM_ANE_QUERY_DEVICE, sizeof info, reinterpret_cast<uintptr_t>(&info)};
    const int error = transport.ioctl(DRM_IOCTL_ANE_QUERY, &query);
    if (means_no_such_ioctl(error))
        return identify_old_driver(transport, name, version.version_major);
    require_answer(error, name);
    require_h13(info.architecture, name);
    return {};
}

} // namespace ane::runtime
