// SPDX-License-Identifier: MIT
// GET_CAPS, by which aurora's drivers say what engine they drive. Ours has no such call.
#pragma once

#include "kernel/uapi/drm/ane_accel.h"

#include <array>
#include <cstdint>

namespace ane::transport {

struct OldCaps {
    uint32_t flags;
    uint32_t size;
    uint32_t interface;    ///< As the driver's major version: 1 has the three blocking ioctls.
    uint32_t architecture; ///< 13 on the M1 family.
    std::array<uint32_t, 4> unused;
};

constexpr unsigned long get_old_caps = DRM_IOWR(DRM_COMMAND_BASE, OldCaps);

} // namespace ane::transport
