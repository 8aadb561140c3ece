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

// arithmetic.cpp
Replacement move_constant_right(Rewriter& graph, const Node& node);
Replacement divide_by_multiplying(Rewriter& graph, const Node& node);
Replacement subtract_by_adding(Rewriter& graph, const Node& node);
Replacement shrink_uniform_constant(Rewriter& graph, const Node& node);
Replacement simplify_scalar_operand(Rewriter& graph, const Node& node);
Replacement clip_to_relu(Rewriter& graph, const Node& node);

// functions.cpp
Replacement recognize_gate(Rewriter& graph, const Node& node);
Replacement recognize_rsqrt(Rewriter& graph, const Node& node);
Replacement recognize_inverse_rms(Rewriter& graph, const Node& node);

// linear_forms.cpp
Replacement put_matrix_on_right(Rewriter& graph, const Node& node);
Replacement pool_whole_plane(Rewriter& graph, const Node& node);
Replacement average_by_convolving(Rewriter& graph, const Node& node);
Replacement normalize_by_convolving(Rewriter& graph, const Node& node);

// fold.cpp
Replacement fold_padding(Rewriter& graph, const Node& node);
Replacement fold_input_scale(Rewriter& graph, const Node& node);
Replacement fold_scale(Rewriter& graph, const Node& node);
Replacement fold_bias(Rewriter& graph, const Node& node);
Replacement fold_activation(Rewriter& graph, const Node& node);

} // namespace ane::fuse
