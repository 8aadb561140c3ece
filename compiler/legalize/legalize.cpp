// SPDX-License-Identifier: MIT
#include "compiler/legalize/legalize.hpp"

#include "compiler/fuse/rules.hpp"
#include "compiler/legalize/rules.hpp"

namespace ane::legalize {

void restate(graph::Graph& graph, const rewrite::NodeFilter& on_engine) {
    const std::vector<rewrite::Rule> rules = {
        skip_truth_cast,    compare_by_subtracting, select_by_bounding,      gather_by_slicing,
        compute_in_floats, // after those, which choose what to convert
        reverse_by_slicing, mirror_by_slicing,      convolve_by_multiplying, expand_power,
        minimum_by_maximum,
    };
    rewrite::apply(graph, rules, on_engine);
}

void expand_functions(graph::Graph& graph, const rewrite::NodeFilter& on_engine) {
    const rewrite::Rule rule = expand_function;
    rewrite::apply(graph, {&rule, 1}, on_engine, rewrite::Added::Kept);
}

void run(graph::Graph& graph, const rewrite::NodeFilter& on_engine, bool attested_only) {
    const std::vector<rewrite::Rule> rules = {
        // These tidy up after the others.
        fuse::drop_idle_movement,
        fuse::merge_reshapes,
        fuse::merge_transposes,
        multiply_by_convolving,
        stack_left_matrices, // only products of two computed tensors are left
        split_long_product,
        [&](Rewriter& rewriter, const Node& node) {
            return grow_window(rewriter, node, attested_only);
        },
        [&](Rewriter& rewriter, const Node& node) {
            return unfold_window(rewriter, node, attested_only);
        },
        fill_dilation,        // only where the window is small enough not to be unfolded
        split_input_channels, // after those two, which make the kernel larger
        pool_by_maxima,
        pad_by_concatenating,
        expand_by_adding,
        expand_softmax,
        reduce_plane_by_plane,
        split_long_reduction,
        split_subnormal_factor,
    };
    rewrite::apply(graph, rules, on_engine);
}

} // namespace ane::legalize
