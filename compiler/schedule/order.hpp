// SPDX-License-Identifier: MIT
// Orders the tasks so that little is alive at once.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// Keeps the model's order except where another overfills L2 less.
void order_by_live_memory(target::Chain& chain);

} // namespace ane::schedule
