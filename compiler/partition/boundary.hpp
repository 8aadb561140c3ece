// SPDX-License-Identifier: MIT
// Options that bind a model's inputs and outputs to an engine segment.
#pragma once

#include "compiler/partition/segments.hpp"

namespace ane::partition {

/// An input that takes an output's value at the end of each run.
struct State {
    graph::ValueId input = 0;
    graph::ValueId output = 0;
};

/// Finds the pair, and checks that it can stay on the device: one engine segment must compute the
/// output and be the input's only reader. Throws InputError otherwise.
State resolve_state(const graph::Graph& graph, std::span<const Segment> segments,
                    const std::string& input, const std::string& output);

/// Finds a pair whose output is its input and one more step along `axis`, and checks that the two
/// can be one tensor on the device. Throws InputError otherwise.
State resolve_growing_state(const graph::Graph& graph, std::span<const Segment> segments,
                            const std::string& input, const std::string& output, int64_t axis);

/// The whole model as one engine segment with all its inputs and outputs, in the model's order,
/// even those that no node touches. Throws InputError if one cannot be an NCHW surface.
Segment whole_model_segment(const graph::Graph& graph);

} // namespace ane::partition
