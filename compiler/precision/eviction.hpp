// SPDX-License-Identifier: MIT
// Moves to the host what calibration shows that no scale can make safe.
#pragma once

#include "compiler/partition/placement.hpp"
#include "compiler/precision/ranges.hpp"

namespace ane::precision {

/// Evicts the nodes of an imported graph that take small differences of large inputs, with what
/// leads up to them, and those that depend on a NaN or on a sum beyond fp16. Only nodes before any
/// convolution or product are looked at, which is cheap. Behind one it would be too late.
void evict_for_inputs(const graph::Graph& graph, std::span<const Sample> samples,
                      partition::Placement& placement);

/// Adds to `evicted` the engine nodes of a legal graph that overflow, and says whether there were
/// any. `ranges` is from measure_ranges(), and may be empty.
bool evict_overflows(const graph::Graph& legal, std::span<const float> ranges,
                     const partition::Placement& placement, bool sums_get_scaled,
                     partition::Placement& evicted);

} // namespace ane::precision
