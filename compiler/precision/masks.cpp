// SPDX-License-Identifier: MIT
#include "compiler/graph/summary.hpp"
#include "compiler/precision/precision.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace ane::precision {
namespace {

using namespace graph;
using namespace rewrite;

constexpr float infinity = std::numeric_limits<float>::infinity();
/// Far below any score, and yet subtracting it from one cannot overflow.
constexpr float lowest_score = -0x1p14F;

/// Whether a very negative input gives a very negative result, or none at all.
bool passes_masks(const Graph& graph, const Node& node) {
    using enum Binary::Kind;
    const auto* binary = as<Binary>(node);
    if (!binary)
        return only_moves_data(node) || as<Where>(node);
    const auto& second = graph[node.inputs[1]].constant;
    const auto is_mild = [](float factor) { return factor >= 0x1p-6F && factor <= 0x1p6F; };
    return is_one_of(binary->kind, {Add, Min, Max}) ||
           (is_one_of(binary->kind, {Mul, Div}) && second &&
            std::ranges::all_of(second->floats, is_mild));
}

/// Marks the values that a constant -inf may reach.
std::vector<bool> truly_masked(const Graph& graph) {
    std::vector<bool> masked(graph.values.size());
    for (const Node& node : graph.nodes)
        masked[node.output] =
            passes_masks(graph, node) && std::ranges::any_of(node.inputs, [&](ValueId id) {
                const auto& constant = graph[id].constant;
                return constant ? !constant->floats.summary().finite &&
                                      std::ranges::count(constant->floats, -infinity) > 0
                                : bool(masked[id]);
            });
    return masked;
}

/// The softmax of `Where(IsNaN(softmax), 0, softmax)`.
std::optional<Node> softmax_with_nan_zeroed(const Rewriter& graph, const Node& node) {
    const Tensor* filler = as<Where>(node) ? graph.constant(node.inputs[1]) : nullptr;
    if (!filler || filler->floats != std::vector{0.0F} ||
        graph.shape(node.output) != graph.shape(node.inputs[2]))
        return std::nullopt;
    const std::optional negation = graph.producer_of<Binary>(node.inputs[0], Binary::Kind::Equal);
    const std::optional test = negation ? graph.producer(negation->inputs[0]) : std::nullopt;
    const Tensor* other = negation ? graph.constant(negation->inputs[1]) : nullptr;
    const std::optional softmax = graph.producer(node.inputs[2]);
    const bool matches = test && is_nan_test(*test) && test->inputs[0] == node.inputs[2] && other &&
                         other->integers == std::vector<int64_t>{0} && as<Softmax>(softmax);
    return matches ? softmax : std::nullopt;
}

} // namespace

void zero_hidden_rows(Graph& graph, const NodeFilter& on_engine) {
    const std::vector masked = truly_masked(graph);
    const Rule rule = [&](Rewriter& rewriter, const Node& node) -> Replacement {
        const std::optional softmax = softmax_with_nan_zeroed(rewriter, node);
        if (!softmax)
            return std::nullopt;
        if (softmax->inputs[0] >= masked.size() || !masked[softmax->inputs[0]])
            return softmax->output; // the engine has no NaN
        const ValueId largest =
            rewriter.add(Reduce{Reduce::Kind::Max, {as<Softmax>(softmax)->axis}}, softmax->inputs);
        const ValueId visible = rewriter.binary(
            Binary::Kind::Less, rewriter.add_constant(largest, {}, {lowest_score}), largest);
        return rewriter.binary(Binary::Kind::Mul, softmax->output,
                               rewriter.add(Cast{rewriter.type(largest)}, {visible}));
    };
    apply(graph, {&rule, 1}, on_engine, Added::Kept);
}

void saturate_masks(Graph& graph, const NodeFilter& on_engine) {
    std::vector<bool> has_other_use(graph.values.size());
    for (const Port& output : graph.outputs)
        has_other_use[output.value] = true;
    const auto is_mask = [](float x) { return x <= -half_max; };
    const auto is_mild = [](const Summary& all) { return all.finite && all.largest < half_max; };
    std::map<ValueId, ValueId> saturated;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        const bool masks =
            on_engine(*node) &&
            (as<Softmax>(*node) || (passes_masks(graph, *node) && !has_other_use[node->output]));
        for (ValueId& input : node->inputs) {
            const std::shared_ptr constant = graph[input].constant;
            if (!constant)
                has_other_use[input] = has_other_use[input] || !masks;
            if (!masks || !constant || is_mild(constant->floats.summary()) ||
                std::ranges::none_of(constant->floats, is_mask))
                continue;
            if (!saturated.contains(input)) {
                Tensor mask = *constant;
                std::ranges::replace_if(mask.floats, is_mask, -infinity);
                saturated[input] = graph.add_constant(std::move(mask));
            }
            input = saturated[input];
        }
    }
}

} // namespace ane::precision
