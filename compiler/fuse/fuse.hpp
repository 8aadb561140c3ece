// SPDX-License-Identifier: MIT
// Fusion: which operations can be one hardware operation?
#pragma once

#include "compiler/rewrite/rewriter.hpp"

namespace ane::fuse {

/// Finds the functions that exporters write out as several operations. It comes before run(), whose
/// folds would take these patterns apart.
void recognize(graph::Graph& graph, const rewrite::NodeFilter& on_engine);

/// Afterwards no Sub of a constant, Div or average Pool is left among the engine's nodes, and a
/// MatMul by one constant matrix has it on its right.
void run(graph::Graph& graph, const rewrite::NodeFilter& on_engine);

} // namespace ane::fuse
