// SPDX-License-Identifier: MIT
// Legalization: restates what the hardware has no form for in terms of what it has.
#pragma once

#include "compiler/rewrite/rewriter.hpp"

namespace ane::legalize {

struct Options {
    bool attested_only = false;
    bool rescale = true;
};

/// Takes a fused graph. Afterwards the engine's nodes are Conv, Binary, Unary, Reduce, Concat,
/// Slice, Transpose, Reshape and Cast, each in a form that scheduling can cut into passes.
void run(graph::Graph& graph, const rewrite::NodeFilter& on_engine, const Options& options);

} // namespace ane::legalize
