// SPDX-License-Identifier: MIT
// The rewrites that legalize.cpp puts in order.
#pragma once

#include "compiler/rewrite/patterns.hpp"
#include "compiler/rewrite/rewriter.hpp"

namespace ane::legalize {

using rewrite::Node;
using rewrite::Replacement;
using rewrite::Rewriter;
using rewrite::ValueId;

// products.cpp
Replacement multiply_by_convolving(Rewriter& graph, const Node& node);
Replacement convolve_by_multiplying(Rewriter& graph, const Node& node);
Replacement stack_left_matrices(Rewriter& graph, const Node& node);
Replacement split_long_product(Rewriter& graph, const Node& node);

// convolution.cpp
Replacement grow_window(Rewriter& graph, const Node& node, bool attested_only);
Replacement unfold_window(Rewriter& graph, const Node& node, bool attested_only);
Replacement fill_dilation(Rewriter& graph, const Node& node);
Replacement split_input_channels(Rewriter& graph, const Node& node);

// windows.cpp
/// Copies what each tap of a window sees along `axis` of an image into a channel of its own. Each
/// channel's taps go together, so that groups stay consecutive.
ValueId taps_as_channels(Rewriter& graph, ValueId image, int64_t axis, int64_t taps,
                         const graph::Sweep& sweep, int64_t positions);
Replacement pool_by_maxima(Rewriter& graph, const Node& node);
Replacement pad_by_concatenating(Rewriter& graph, const Node& node);

// reduction.cpp
Replacement expand_softmax(Rewriter& graph, const Node& node);
Replacement minimum_by_maximum(Rewriter& graph, const Node& node);
Replacement reduce_plane_by_plane(Rewriter& graph, const Node& node);
Replacement split_long_reduction(Rewriter& graph, const Node& node);

// logic.cpp
Replacement skip_truth_cast(Rewriter& graph, const Node& node);
Replacement compare_by_subtracting(Rewriter& graph, const Node& node);
Replacement select_by_bounding(Rewriter& graph, const Node& node);
Replacement compute_in_floats(Rewriter& graph, const Node& node);

// indexing.cpp
Replacement gather_by_slicing(Rewriter& graph, const Node& node);
Replacement reverse_by_slicing(Rewriter& graph, const Node& node);
Replacement mirror_by_slicing(Rewriter& graph, const Node& node);
Replacement expand_by_adding(Rewriter& graph, const Node& node);

// functions.cpp
Replacement expand_power(Rewriter& graph, const Node& node);
Replacement expand_function(Rewriter& graph, const Node& node);
Replacement split_subnormal_factor(Rewriter& graph, const Node& node);

} // namespace ane::legalize
