// SPDX-License-Identifier: MIT
#include "compiler/legalize/legalize.hpp"

#include "compiler/fuse/rules.hpp"
#include "compiler/legalize/rules.hpp"

namespace ane::legalize {

void run(graph::Graph& graph, const rewrite::NodeFilter& on_engine, const Options& options) {
    std::vector<rewrite::Rule> rules = {
        // These tidy up after the others.
        fuse::drop_idle_movement,
        fuse::merge_reshapes,
        fuse::merge_transposes,
        multiply_by_convolving,
        [&](Rewriter& rewriter, const Node& node) {
            return unfold_window(rewriter, node, options.attested_only);
        },
        split_input_channels, // after unfolding, which multiplies the channels
        pool_by_maxima,
        pad_by_concatenating,
        expand_softmax,
        reduce_plane_by_plane,
        split_long_reduction,
        split_subnormal_factor,
    };
    if (options.rescale)
        rules.emplace_back(enlarge_small_weights);
    rewrite::apply(graph, rules, on_engine);
}

} // namespace ane::legalize
