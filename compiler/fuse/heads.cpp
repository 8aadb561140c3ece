// SPDX-License-Identifier: MIT
// Takes attention one head at a time where even one head's scores are too large for L2. Scheduling
// can then cut the queries into bands, beside which only that head's keys and values have to lie.
#include "compiler/fuse/rules.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/limits.hpp"

#include <set>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;

namespace {

/// A softmax keeps two such matrices at a time.
constexpr int64_t large_matrix_elements = ANE_L2_BYTES / 2 / target::element_bytes;
/// A band has at least the rows of one pass of a computed kernel, and about so many tasks.
constexpr int64_t band_rows = ANE_CORE_COUNT * target::max_kernel_interleave;
constexpr int64_t tasks_per_band = 10;

/// The products whose large results go into a softmax. None if their bands might be too many.
std::set<ValueId> large_scores(const Graph& graph) {
    std::set<ValueId> before_softmax;
    std::set<ValueId> scores;
    int64_t tasks = 0;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        const bool leads_there = before_softmax.contains(node->output);
        if (as<Softmax>(*node) || (leads_there && is_any<Binary, Unary, Reshape>(*node)))
            before_softmax.insert(node->inputs[0]);
        const Shape& shape = graph[node->output].shape;
        if (leads_there && as<MatMul>(*node) && !graph[node->inputs[1]].constant &&
            shape.end()[-2] * shape.back() >= large_matrix_elements) {
            scores.insert(node->output);
            tasks += ceil_div(element_count(shape) / shape.back(), band_rows) * tasks_per_band;
        }
    }
    return tasks <= target::max_tasks / 4 ? scores : std::set<ValueId>();
}

/// The product of each pair of matrices, concatenated along the leading axes from `axis` on.
ValueId multiply_singly(Rewriter& graph, const Node& product, const Shape& result, int64_t axis) {
    if (axis == std::ssize(result) - 2)
        return graph.add(product);
    std::vector<ValueId> parts;
    for (int64_t index = 0; index < result[axis]; ++index) {
        Node part = product;
        for (ValueId& side : part.inputs)
            side = slice_operand(graph, side, axis - std::ssize(result), index, 1);
        parts.push_back(multiply_singly(graph, part, result, axis + 1));
    }
    return graph.add(Concat{axis}, parts);
}

} // namespace

void separate_large_heads(Graph& graph, const NodeFilter& on_engine) {
    const std::set scores = large_scores(graph);
    if (scores.empty())
        return;
    PartBudget budget(graph);
    const auto separate = [&](Rewriter& rewriter, const Node& node) -> Replacement {
        if (!scores.contains(node.output))
            return work_on_parts(rewriter, node, budget);
        const Shape shape = rewriter.shape(node.output);
        const int64_t heads = element_count(shape) / (shape.end()[-2] * shape.back());
        if (heads == 1 || heads > most_parts || !budget.take(heads))
            return std::nullopt;
        return multiply_singly(rewriter, node, shape, 0);
    };
    const std::vector<Rule> rules = {drop_idle_movement, separate};
    apply(graph, rules, on_engine);
}

} // namespace ane::fuse
