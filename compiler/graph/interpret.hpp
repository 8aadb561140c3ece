// SPDX-License-Identifier: MIT
// Evaluates a whole graph on the host, freeing each value after its last use.
#pragma once

#include "compiler/graph/graph.hpp"

#include <functional>
#include <map>

namespace ane::graph {

using NamedTensors = std::map<std::string, Tensor>;

/// Sees a node, its inputs, and its result before any fused activation, which it may change.
using Observer = std::function<void(const Node&, std::span<const Tensor* const>, Tensor&)>;

/// `inputs` has every input, in its own type and shape.
NamedTensors interpret(const Graph& graph, NamedTensors inputs, const Observer& observe);

} // namespace ane::graph
