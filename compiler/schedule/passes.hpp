// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// Removes the plain copies whose result has been placed where their source is.
void drop_idle_copies(target::Chain& chain);

/// Replaces each task with tiled passes that fit the hardware's extents and its room in L2.
/// It stops once there are more than a job can have.
void cut_into_passes(target::Chain& chain);

} // namespace ane::schedule
