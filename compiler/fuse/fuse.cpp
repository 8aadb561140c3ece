// SPDX-License-Identifier: MIT
#include "compiler/fuse/fuse.hpp"

#include "compiler/fuse/rules.hpp"

namespace ane::fuse {

void run(graph::Graph& graph, const rewrite::NodeFilter& on_engine) {
    // A pass of their own, as the folds would take these patterns apart.
    const std::vector<rewrite::Rule> functions = {move_constant_right,     divide_by_multiplying,
                                                  shrink_uniform_constant, recognize_gate,
                                                  recognize_rsqrt,         recognize_inverse_rms};
    rewrite::apply(graph, functions, on_engine);

    const std::vector<rewrite::Rule> rules = {
        drop_idle_movement, merge_transposes, merge_reshapes,
        // These leave the folds only `x + constant` and `x * constant` to look for.
        move_constant_right, divide_by_multiplying, subtract_by_adding, shrink_uniform_constant,
        simplify_scalar_operand, clip_to_relu, put_matrix_on_right,
        pool_whole_plane, // before a large window can become a large kernel
        average_by_convolving, fold_padding, fold_input_scale, fold_scale, fold_bias,
        fold_activation, hoist_over_movement,
        normalize_by_convolving, // only if there was no convolution to fold into
    };
    rewrite::apply(graph, rules, on_engine);
}

} // namespace ane::fuse
