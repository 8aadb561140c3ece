// SPDX-License-Identifier: MIT
// Divides a long chain into stints, between which L2 holds nothing, so that a job can end there.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// Replaces the layers with passes, planning each stint's memory by itself. Returns the first pass
/// of each stint but the first.
std::vector<uint32_t> plan_in_stints(target::Chain& chain, bool allow_rings);

} // namespace ane::schedule
