// SPDX-License-Identifier: MIT
#include "compiler/fuse/fuse.hpp"

#include "compiler/fuse/rules.hpp"

namespace ane::fuse {

void recognize(graph::Graph& graph, const rewrite::NodeFilter& on_engine) {
    const std::vector<rewrite::Rule> rules = {
        drop_idle_movement,      broadcast_in_place,    move_constant_right, divide_by_multiplying,
        shrink_uniform_constant, recognize_gate,        recognize_mean,      center_variance,
        recognize_rsqrt,         recognize_inverse_rms, recognize_softmax,   recognize_sigmoid,
        recognize_logarithm,
    };
    rewrite::apply(graph, rules, on_engine);
    // Only now is it known which roots are not divisors.
    const rewrite::Rule root = recognize_rms;
    rewrite::apply(graph, {&root, 1}, on_engine);
}

void run(graph::Graph& graph, const rewrite::NodeFilter& on_engine) {
    dissolve_concatenations(graph, on_engine); // first, so that the work can fold into the parts
    const std::vector<rewrite::Rule> rules = {
        drop_idle_movement, merge_transposes, merge_reshapes, transpose_matrices_first,
        // These leave the folds only `x + constant` and `x * constant` to look for.
        move_constant_right, divide_by_multiplying, subtract_by_adding, shrink_uniform_constant,
        simplify_scalar_operand, merge_factors, clip_to_relu, put_matrix_on_right,
        scale_before_product, scale_smaller_side, stack_sharing_heads,
        pool_whole_plane, // before a large window can become a large kernel
        average_by_convolving, fold_padding, fold_input_scale, fold_scale, fold_bias,
        fold_activation, hoist_over_movement,
        normalize_by_convolving, // only if there was no convolution to fold into
    };
    rewrite::apply(graph, rules, on_engine);
    if (shorten_rotations(graph, on_engine)) // after attention's factors have found their place
        rewrite::apply(graph, rules, on_engine);
    separate_large_heads(graph, on_engine); // likewise
    // After the folds, which would not reach through the enlargement.
    const rewrite::Rule rule = convolve_before_enlarging;
    rewrite::apply(graph, {&rule, 1}, on_engine, rewrite::Added::Kept);
}

void tidy(graph::Graph& graph, const rewrite::NodeFilter& on_engine, bool shares_weights) {
    if (const rewrite::Rule rule = fold_restoring_factor; !shares_weights)
        rewrite::apply(graph, {&rule, 1}, on_engine, rewrite::Added::Kept);
    merge_duplicates(graph, on_engine);
}

} // namespace ane::fuse
