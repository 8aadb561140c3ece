// SPDX-License-Identifier: MIT
// Between knots a table follows a chord, so near zero SiLU and GELU get the wrong slope. In a
// factor of the input, the same error shrinks with the input.
#include "compiler/precision/precision.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/target/limits.hpp"

namespace ane::precision {
namespace {

using namespace graph;
using namespace rewrite;

/// Below this, the error of one table is more than about 1% of a typical result.
constexpr float small_range = 3;
/// From here, an input and its gate would take half of L2, or else triple the traffic.
constexpr int64_t large_bytes = ANE_L2_BYTES / 4;

/// Marks the values that go into a convolution or product, which would add up their errors.
std::vector<bool> summed_values(const Graph& graph) {
    std::vector<bool> summed(graph.values.size());
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
        if (summed[node->output] || is_any<Conv, MatMul>(*node))
            for (const ValueId input : node->inputs)
                summed[input] = true;
    return summed;
}

} // namespace

void split_gates(Graph& graph, const NodeFilter& on_engine, std::span<const float> ranges) {
    using enum Unary::Kind;
    const std::vector summed = summed_values(graph);
    const Rule rule = [&](Rewriter& rewriter, const Node& node) -> Replacement {
        if (!is_unary(node, Silu) && !is_unary(node, Gelu))
            return std::nullopt;
        const int64_t bytes = element_count(rewriter.shape(node.output)) * target::element_bytes;
        const bool is_small = node.output < ranges.size() && ranges[node.output] < small_range;
        if (!summed[node.output] && bytes >= large_bytes && !is_small)
            return std::nullopt;
        const ValueId gate =
            rewriter.unary(is_unary(node, Silu) ? Sigmoid : NormalCdf, node.inputs[0]);
        return rewriter.binary(Binary::Kind::Mul, node.inputs[0], gate);
    };
    apply(graph, {&rule, 1}, on_engine, Added::Kept);
}

} // namespace ane::precision
