// SPDX-License-Identifier: MIT
// The rewrites that fuse.cpp puts in order.
#pragma once

#include "compiler/rewrite/patterns.hpp"
#include "compiler/rewrite/rewriter.hpp"

namespace ane::fuse {

using rewrite::Node;
using rewrite::Replacement;
using rewrite::Rewriter;
using rewrite::ValueId;

// movement.cpp
Replacement drop_idle_movement(Rewriter& graph, const Node& node);
Replacement merge_transposes(Rewriter& graph, const Node& node);
Replacement merge_reshapes(Rewriter& graph, const Node& node);
Replacement hoist_over_movement(Rewriter& graph, const Node& node);

// concatenations.cpp
/// The most parts, through all levels of a concatenation, that are worked on one by one.
constexpr int64_t most_parts = 256;
/// How many more nodes a pass may make by repeating work for parts. A program's tasks are limited.
class PartBudget {
public:
    explicit PartBudget(const graph::Graph& graph);
    /// Takes nothing unless there is enough for all.
    bool take(int64_t parts);

private:
    int64_t left_;
};
/// Slices an operand along an axis that counts from the end, unless it is broadcast along that.
ValueId slice_operand(Rewriter& graph, ValueId operand, int64_t axis, int64_t start, int64_t size);
Replacement work_on_parts(Rewriter& graph, const Node& node, PartBudget& budget);

// enlargement.cpp
Replacement convolve_before_enlarging(Rewriter& graph, const Node& node);

// arithmetic.cpp
Replacement move_constant_right(Rewriter& graph, const Node& node);
Replacement divide_by_multiplying(Rewriter& graph, const Node& node);
Replacement subtract_by_adding(Rewriter& graph, const Node& node);
Replacement shrink_uniform_constant(Rewriter& graph, const Node& node);
Replacement simplify_scalar_operand(Rewriter& graph, const Node& node);
Replacement merge_factors(Rewriter& graph, const Node& node);
Replacement broadcast_in_place(Rewriter& graph, const Node& node);
Replacement clip_to_relu(Rewriter& graph, const Node& node);

// gates.cpp
Replacement recognize_gate(Rewriter& graph, const Node& node);

// norms.cpp
Replacement recognize_rsqrt(Rewriter& graph, const Node& node);
Replacement recognize_inverse_rms(Rewriter& graph, const Node& node);
Replacement recognize_rms(Rewriter& graph, const Node& node);
Replacement center_variance(Rewriter& graph, const Node& node);
Replacement recognize_mean(Rewriter& graph, const Node& node);

// exponentials.cpp
Replacement recognize_softmax(Rewriter& graph, const Node& node);
Replacement recognize_sigmoid(Rewriter& graph, const Node& node);
Replacement recognize_logarithm(Rewriter& graph, const Node& node);

// attention.cpp
Replacement scale_before_product(Rewriter& graph, const Node& node);
Replacement scale_smaller_side(Rewriter& graph, const Node& node);
Replacement transpose_matrices_first(Rewriter& graph, const Node& node);
Replacement stack_sharing_heads(Rewriter& graph, const Node& node);

// linear_forms.cpp
Replacement put_matrix_on_right(Rewriter& graph, const Node& node);
Replacement pool_whole_plane(Rewriter& graph, const Node& node);
Replacement average_by_convolving(Rewriter& graph, const Node& node);
Replacement normalize_by_convolving(Rewriter& graph, const Node& node);

// fold.cpp
/// Whether scaling has left weights in the range in which the engine uses them well.
bool suit_the_engine(const graph::Summary& before, const graph::Summary& after);
Replacement fold_restoring_factor(Rewriter& graph, const Node& node);
Replacement fold_padding(Rewriter& graph, const Node& node);
Replacement fold_input_scale(Rewriter& graph, const Node& node);
Replacement fold_scale(Rewriter& graph, const Node& node);
Replacement fold_bias(Rewriter& graph, const Node& node);
Replacement fold_activation(Rewriter& graph, const Node& node);

// These are passes of their own, as they need to know more than a node's neighbours.
void dissolve_concatenations(graph::Graph& graph, const rewrite::NodeFilter& on_engine);
/// Returns whether there were any.
bool shorten_rotations(graph::Graph& graph, const rewrite::NodeFilter& on_engine);
void separate_large_heads(graph::Graph& graph, const rewrite::NodeFilter& on_engine);
void merge_duplicates(graph::Graph& graph, const rewrite::NodeFilter& on_engine);

} // namespace ane::fuse
