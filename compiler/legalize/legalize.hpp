// SPDX-License-Identifier: MIT
// Legalization: restates what the hardware has no form for in terms of what it has.
#pragma once

#include "compiler/rewrite/rewriter.hpp"

namespace ane::legalize {

/// Takes a fused graph. Afterwards the engine's nodes are Conv, MatMul, Binary, Unary, Reduce,
/// Concat, Slice, Transpose, Reshape and Cast, each in a form that scheduling can cut into passes.
void run(graph::Graph& graph, const rewrite::NodeFilter& on_engine, bool attested_only);

/// Scales the weights of a legal graph by powers of two, where small products would be lost, and
/// splits SiLU and GELU where their inputs may be small.
/// `ranges` is from partition::measure_ranges(), and may be empty.
void rescale(graph::Graph& graph, const rewrite::NodeFilter& on_engine,
             std::span<const float> ranges);

} // namespace ane::legalize
