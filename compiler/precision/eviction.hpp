// SPDX-License-Identifier: MIT
// Moves to the host what calibration shows that no scale can make safe.
#pragma once

#include "compiler/partition/placement.hpp"
#include "compiler/precision/ranges.hpp"

namespace ane::precision {

/// Evicts the nodes of an imported graph that take small differences of large inputs, and whatever
/// leads up to them. Behind a convolution or product it would be too late: those have rounded.
void evict_cancellations(const graph::Graph& graph, std::span<const Sample> samples,
                         partition::Placement& placement);

/// Adds to `evicted` the engine nodes of a legal graph that overflow, and says whether there were
/// any. `ranges` is from measure_ranges(), and may be empty.
bool evict_overflows(const graph::Graph& legal, std::span<const float> ranges,
                     const partition::Placement& placement, bool sums_get_scaled,
                     partition::Placement& evicted);

} // namespace ane::precision
