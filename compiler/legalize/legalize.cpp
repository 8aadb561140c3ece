// SPDX-License-Identifier: MIT
#include "compiler/legalize/legalize.hpp"

#include "compiler/fuse/rules.hpp"
#include "compiler/legalize/rules.hpp"

#include <map>

namespace ane::legalize {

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
        expand_softmax,
        reduce_plane_by_plane,
        split_long_reduction,
        split_subnormal_factor,
    };
    rewrite::apply(graph, rules, on_engine);
}

void rescale(graph::Graph& graph, const rewrite::NodeFilter& on_engine,
             std::span<const float> ranges) {
    const size_t original_values = graph.values.size();
    std::map<ValueId, ProductRanges> products;
    for (const Node& node : graph.nodes)
        if (rewrite::as<graph::MatMul>(node) && !ranges.empty()) {
            const auto& constant = graph[node.inputs[0]].constant;
            products[node.output] = {constant ? rewrite::largest_magnitude(constant->floats)
                                              : ranges[node.inputs[0]],
                                     ranges[node.output]};
        }
    const rewrite::Rule rule = [&](Rewriter& rewriter, const Node& node) -> Replacement {
        if (node.output >= original_values) // already rescaled
            return std::nullopt;
        if (rewrite::as<graph::MatMul>(node))
            return boost_small_product(rewriter, node,
                                       ranges.empty() ? std::nullopt
                                                      : std::optional(products.at(node.output)));
        const auto range = ranges.empty() ? std::nullopt : std::optional(ranges[node.output]);
        const Replacement split = split_gate(rewriter, node, range);
        return split ? split : boost_small_sums(rewriter, node, range);
    };
    rewrite::apply(graph, {&rule, 1}, on_engine);
}

} // namespace ane::legalize
