// SPDX-License-Identifier: MIT
// Moves to the host what calibration shows that no scale can make safe.
#pragma once

#include "compiler/partition/placement.hpp"
#include "compiler/precision/ranges.hpp"

namespace ane::precision {

/// Adds to `evicted` the engine nodes of a legal graph that overflow, and says whether there were
/// any. `ranges` is from measure_ranges(), and may be empty.
bool evict_overflows(const graph::Graph& legal, std::span<const float> ranges,
                     const partition::Placement& placement, bool sums_get_scaled,
                     partition::Placement& evicted);

} // namespace ane::precision
