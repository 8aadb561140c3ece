// SPDX-License-Identifier: MIT
// The host evaluator: it folds constants, runs what the engine cannot, and is the fp32 reference.
#pragma once

#include "compiler/graph/graph.hpp"

namespace ane::graph {

/// Applies the node's operation and activation. The inputs must obey its shape rule. Throws
/// InputError for values that have no result, such as an index out of range.
Tensor evaluate(const Node& node, std::span<const Tensor* const> inputs, unsigned threads = 1);

float evaluate(const Unary& function, float x);

} // namespace ane::graph
