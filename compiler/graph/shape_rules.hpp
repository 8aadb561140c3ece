// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/graph/graph.hpp"

namespace ane::graph {

/// The type and shape of an operation's result. Throws InputError, with the cause, unless the
/// inputs and every attribute are valid, so that it also vets operations read from a file.
Value infer(const Operation& op, std::span<const Value* const> inputs);

/// The same, and checks that the node's activation applies to that result.
Value infer(const Node& node, std::span<const Value* const> inputs);

/// NumPy's rule. Throws InputError if the shapes do not broadcast.
Shape broadcast(const Shape& a, const Shape& b);

} // namespace ane::graph
