// SPDX-License-Identifier: MIT
// Calibration: how large each value gets on sample inputs.
#pragma once

#include "compiler/graph/graph.hpp"

#include <map>

namespace ane::partition {

using Sample = std::map<std::string, graph::Tensor>;

/// The largest finite magnitude of each value before any fused activation, by ValueId, from
/// evaluating the graph in fp32. Empty if there are no samples. Throws InputError if a sample does
/// not match the inputs.
std::vector<float> measure_ranges(const graph::Graph& graph, std::span<const Sample> samples);

} // namespace ane::partition
