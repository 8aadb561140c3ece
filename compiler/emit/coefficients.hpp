// SPDX-License-Identifier: MIT
// Packs a pass's table, biases and weights into the stream that each core loads.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::emit {

using Stream = std::vector<std::byte>;

/// Each is padded to 64 bytes, and empty if its core has nothing to load.
std::array<Stream, ANE_CORE_COUNT> coefficient_streams(const target::Task& pass);

} // namespace ane::emit
