// SPDX-License-Identifier: MIT
// What computing a graph would take, judged from its shapes before anything is computed.
#pragma once

#include "compiler/graph/graph.hpp"

namespace ane::graph {

/// The bounds on one run of a model.
constexpr int64_t most_run_bytes = int64_t{16} << 30;
constexpr int64_t most_run_steps = int64_t{1} << 40;

/// What a Tensor of this type and shape holds.
int64_t host_bytes(ElementType type, const Shape& shape);

/// Roughly, and in the steps of allowance.hpp. It stops counting just above `most_run_steps`.
int64_t steps_of(const Node& node, std::span<const Value> values, const Shape& result);

/// Adds the node's steps to a run's. Throws InputError, naming the node, if they are too many.
void add_run_steps(const Node& node, std::span<const Value> values, int64_t& total);

/// Throws InputError if a run would pass its bounds, or if so many nodes share large constants that
/// compiling each of them would take too long.
void check_demand(const Graph& graph);

} // namespace ane::graph
