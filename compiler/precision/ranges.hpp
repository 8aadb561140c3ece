// SPDX-License-Identifier: MIT
// Calibration: how large each value gets on sample inputs.
#pragma once

#include "compiler/graph/graph.hpp"

#include <functional>
#include <map>

namespace ane::precision {

using Sample = std::map<std::string, graph::Tensor>;

/// Sees a node, its inputs, and its result before any fused activation.
using Observer = std::function<void(const graph::Node&, std::span<const graph::Tensor* const>,
                                    const graph::Tensor&)>;

/// Evaluates the graph in fp32. Throws InputError if the sample does not match the inputs.
void evaluate_on(const graph::Graph& graph, const Sample& sample, const Observer& observe);

/// The largest magnitude of each value before any fused activation, by ValueId, leaving out
/// infinities and masks. Empty if there are no samples.
std::vector<float> measure_ranges(const graph::Graph& graph, std::span<const Sample> samples);

} // namespace ane::precision
