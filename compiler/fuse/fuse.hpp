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

/// Follows run(). Gains may go `into_weights` unless those will be quantized, which they would
/// spoil.
void absorb_norm_gains(graph::Graph& graph, const rewrite::NodeFilter& on_engine,
                       bool into_weights);

/// Comes last, and removes the work that legalization and rescaling have added needlessly.
/// `shares_weights` keeps factors that depend on a length out of weights that serve several.
void tidy(graph::Graph& graph, const rewrite::NodeFilter& on_engine, bool shares_weights);

} // namespace ane::fuse
