// SPDX-License-Identifier: MIT
// Calibration: how large each value gets on sample inputs.
#pragma once

#include "compiler/graph/interpret.hpp"

namespace ane::precision {

using Sample = graph::NamedTensors;

/// Evaluates the graph in fp32. Throws InputError if the sample does not match the inputs.
void evaluate_on(const graph::Graph& graph, const Sample& sample, const graph::Observer& observe);

/// The largest magnitude of each value before any fused activation, by ValueId, leaving out
/// infinities and masks. Empty if there are no samples.
std::vector<float> measure_ranges(const graph::Graph& graph, std::span<const Sample> samples);

} // namespace ane::precision
