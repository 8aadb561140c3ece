// SPDX-License-Identifier: MIT
#include "compiler/lower/cached_products.hpp"

#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>

namespace ane::lower {
namespace {

using namespace graph;
using namespace rewrite;

/// The copy that transposes a piece may need a tile as large again, and the scores need room too.
constexpr int64_t piece_bytes = ANE_L2_BYTES / 8 * 3;

Replacement split(Rewriter& graph, const Node& node, const std::set<ValueId>& cached) {
    if (!as<MatMul>(node))
        return std::nullopt;
    const std::optional source = graph.producer(graph.before_reshapes(node.inputs[1]));
    if (!source || !as<Transpose>(source) ||
        !cached.contains(graph.before_reshapes(source->inputs[0])))
        return std::nullopt;
    const Shape right = graph.shape(node.inputs[1]);
    const int64_t tokens = right.back();
    const int64_t token_bytes = element_count(right) / tokens * target::element_bytes;
    const int64_t run = align_down(piece_bytes / token_bytes, target::column_alignment);
    if (run == 0 || run >= tokens)
        return std::nullopt;
    std::vector<ValueId> pieces;
    for (int64_t first = 0; first < tokens; first += run) {
        Node product = node;
        product.inputs[1] = graph.slice(node.inputs[1], std::ssize(right) - 1, first,
                                        std::min(run, tokens - first));
        pieces.push_back(graph.add(product));
    }
    return graph.add(Concat{std::ssize(graph.shape(node.output)) - 1}, pieces);
}

} // namespace

void split_cached_products(Graph& graph, const std::set<ValueId>& cached,
                           const NodeFilter& on_engine) {
    const Rule rule = [&](Rewriter& rewriter, const Node& node) {
        return split(rewriter, node, cached);
    };
    apply(graph, {&rule, 1}, on_engine, Added::Kept);
}

} // namespace ane::lower
