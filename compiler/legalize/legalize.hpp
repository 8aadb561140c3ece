// SPDX-License-Identifier: MIT
// Legalization: restates what the hardware has no form for.
#pragma once

#include "compiler/rewrite/rewriter.hpp"

namespace ane::legalize {

/// Comes before fusion, which then sees only floats, constant kernels and plain arithmetic.
void restate(graph::Graph& graph, const rewrite::NodeFilter& on_engine);

/// Builds the functions that no single table can hold out of those that one can.
void expand_functions(graph::Graph& graph, const rewrite::NodeFilter& on_engine);

/// Leaves on the engine only operations that can be lowered.
void run(graph::Graph& graph, const rewrite::NodeFilter& on_engine, bool attested_only);

} // namespace ane::legalize
