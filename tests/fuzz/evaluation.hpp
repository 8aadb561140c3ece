// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/graph/graph.hpp"

namespace ane::fuzz {

/// Runs the nodes on the host, as a node that a reader accepts must be safe to run. It passes over
/// those with large tensors, and makes up any operand that it has not computed.
void evaluate_small_nodes(std::span<const graph::Value> values, std::span<const graph::Node> nodes);

} // namespace ane::fuzz
