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
Replacement stack_left_matrices(Rewriter& graph, const Node& node);
Replacement split_long_product(Rewriter& graph, const Node& node);

// convolution.cpp
Replacement grow_window(Rewriter& graph, const Node& node, bool attested_only);
Replacement unfold_window(Rewriter& graph, const Node& node, bool attested_only);
Replacement fill_dilation(Rewriter& graph, const Node& node);
Replacement split_input_channels(Rewriter& graph, const Node& node);

// windows.cpp
/// For each tap of a window along `axis`, the `positions` elements that it sees as the window
/// slides.
std::vector<ValueId> window_taps(Rewriter& graph, ValueId value, int64_t axis, int64_t taps,
                                 const graph::Sweep& sweep, int64_t positions, float filler);
Replacement pool_by_maxima(Rewriter& graph, const Node& node);
Replacement pad_by_concatenating(Rewriter& graph, const Node& node);

// reduction.cpp
Replacement expand_softmax(Rewriter& graph, const Node& node);
Replacement reduce_plane_by_plane(Rewriter& graph, const Node& node);
Replacement split_long_reduction(Rewriter& graph, const Node& node);

// precision.cpp
/// `range` is the largest result that calibration saw, if there was any.
Replacement boost_small_sums(Rewriter& graph, const Node& node, std::optional<float> range);
/// What calibration saw of a product of two computed tensors.
struct ProductRanges {
    float left = 0;
    float result = 0;
};
Replacement boost_small_product(Rewriter& graph, const Node& node,
                                std::optional<ProductRanges> ranges);
Replacement split_gate(Rewriter& graph, const Node& node, std::optional<float> range);
Replacement split_subnormal_factor(Rewriter& graph, const Node& node);

} // namespace ane::legalize
