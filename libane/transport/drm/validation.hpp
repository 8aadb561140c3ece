// SPDX-License-Identifier: MIT
#pragma once

#include "kernel/userspace/ane_core.hpp"

#include <cstdint>
#include <vector>

namespace ane::transport {

/// The size of that which validated_image() returns. Throws Refusal.
size_t image_bytes(const drm_ane_program_create& args);

/// A copy of the descriptors, in whole pages, as the driver's validator leaves it. Throws Refusal.
std::vector<uint32_t> validated_image(const drm_ane_program_create& args, ane_program& facts);

} // namespace ane::transport
