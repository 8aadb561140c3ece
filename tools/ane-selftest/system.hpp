// SPDX-License-Identifier: MIT
// What a bug report needs to know of the machine. Nothing here identifies it or its user.
#pragma once

#include "kernel/uapi/drm/ane_accel.h"
#include "libane/runtime/device.hpp"

#include <map>

namespace ane::selftest {

struct System {
    std::string kernel_release;
    std::string architecture;
    long page_bytes = 0;
    std::vector<std::string> compatible; ///< The board and the SoC, from the device tree.
    std::string driver_version;
    std::string driver_source; ///< The checksum of the module's sources, if it has one.
    drm_ane_device_info capabilities = {};
};

/// By name, as text. The state is empty unless debugfs can be read.
struct DriverFacts {
    std::map<std::string, std::string> parameters;
    std::map<std::string, std::string> state;
};

bool is_mock(const runtime::Device& device);
DriverFacts driver_facts(const runtime::Device& device);
drm_ane_device_info query(const runtime::Device& device);
System describe_system(const runtime::Device& device);

} // namespace ane::selftest
