// SPDX-License-Identifier: MIT
// Folds the operations that weights usually go through, without touching their elements.
#pragma once

#include "compiler/graph/graph.hpp"

namespace ane::graph {

/// The elements of the node's result, if a view of its first input can express them.
std::optional<FloatArray> fold_as_view(const Node& node, std::span<const Tensor* const> inputs);

} // namespace ane::graph
