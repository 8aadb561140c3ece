// SPDX-License-Identifier: MIT
// Packs a pass's table, biases and weights into the stream that each core loads.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::emit {

/// Padded to 64 bytes. Empty if the core has nothing to load.
std::vector<std::byte> coefficient_stream(const target::Task& pass, int core);

} // namespace ane::emit
