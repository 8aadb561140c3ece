// SPDX-License-Identifier: MIT
// Tries plans for L2 against real placement, and keeps the one whose passes cost least.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// Orders and bands the layers, places their tensors, and replaces them with tiled passes. The
/// buffers keep their numbers, and more follow them.
target::Chain plan_memory(target::Chain layers, bool allow_rings);

} // namespace ane::schedule
