// SPDX-License-Identifier: MIT
// Near -10000, fp16 has steps of 8. A mask of that size leaves nothing of the scores of a row that
// it hides whole, though in fp32 they still decide the row's softmax.
#include "compiler/graph/summary.hpp"
#include "compiler/precision/precision.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

namespace ane::precision {
namespace {

using namespace graph;
using namespace rewrite;
using enum Binary::Kind;

/// From here, adding a mask costs a score more than 0.03.
constexpr float shallowest_mask = 64;
/// From here, a constant suggests that what is made with it is a mask.
constexpr float deep_number = 1024;
/// From here, a mask leaves nothing of a score in fp32 either.
constexpr float deepest_mask = 0x1p24F;
/// The attention operators make masks of this size, and deal with hidden rows themselves.
constexpr float deepest_computed_mask = 30000;

constexpr int64_t unread = -1;
constexpr int64_t no_axis = -2;

enum class Source {
    Unknown,
    FloatInput, ///< It may be a mask that the caller has made.
    DeepNumber, ///< It is made with a constant of a mask's size.
    Layer,
};

std::vector<Source> sources_of(const Graph& graph) {
    const auto is_deep = [](float x) {
        return std::abs(x) >= deep_number && std::abs(x) < deepest_computed_mask;
    };
    std::vector<Source> sources(graph.values.size());
    for (const Port& input : graph.inputs)
        if (is_float(graph[input.value].type))
            sources[input.value] = Source::FloatInput;
    for (const Node& node : graph.nodes) {
        Source source = is_any<Conv, MatMul>(node) ? Source::Layer : Source::Unknown;
        for (const ValueId input : node.inputs)
            source = std::max(source, sources[input]);
        for (const ValueId input : node.inputs)
            if (const auto& constant = graph[input].constant;
                source < Source::DeepNumber && constant &&
                std::ranges::any_of(constant->floats, is_deep))
                source = Source::DeepNumber;
        // What a layer decides can become a mask in turn.
        const auto is_large = [&](ValueId id) {
            return graph[id].constant &&
                   graph[id].constant->floats.summary().largest >= deep_number;
        };
        if (!is_float(graph[node.output].type))
            source = Source::Unknown;
        else if (is_binary(node, Mul) && std::ranges::any_of(node.inputs, is_large))
            source = std::min(source, Source::DeepNumber);
        sources[node.output] = source;
    }
    return sources;
}

/// The axis of an input along which it may be shifted, given that of the node's result.
int64_t free_axis_of_input(const Graph& graph, std::span<const Source> sources, const Node& node,
                           size_t input, int64_t axis) {
    if (const auto* softmax = as<Softmax>(node))
        return softmax->axis;
    const Shape& from = graph[node.inputs[input]].shape;
    const Shape& to = graph[node.output].shape;
    if (axis < 0)
        return no_axis;
    if (as<Reshape>(node))
        return axis_after_reshape(to, axis, from).value_or(no_axis);
    if (const auto* transpose = as<Transpose>(node))
        return transpose->order[axis];
    const bool scales = is_binary(node, Mul) || (is_binary(node, Div) && input == 0);
    // Only towards the scores: within a mask such as `m * 10000 - 10000`, the terms cancel.
    const bool adds_to_scores = (is_binary(node, Add) || is_binary(node, Sub)) &&
                                sources[node.inputs[input]] == Source::Layer;
    const bool passes =
        adds_to_scores || (scales && element_count(graph[node.inputs[1 - input]].shape) == 1);
    return passes && from == to ? axis : no_axis;
}

/// For each value, the axis along which adding the same number throughout changes no output.
std::vector<int64_t> free_axes(const Graph& graph, std::span<const Source> sources) {
    std::vector<int64_t> axes(graph.values.size(), unread);
    for (const Port& output : graph.outputs)
        axes[output.value] = no_axis;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
        for (size_t input = 0; input < node->inputs.size(); ++input) {
            const int64_t axis =
                free_axis_of_input(graph, sources, *node, input, axes[node->output]);
            int64_t& known = axes[node->inputs[input]];
            known = known == unread || known == axis ? axis : no_axis;
        }
    return axes;
}

bool is_computed_mask(std::span<const Source> sources, ValueId value, ValueId scores) {
    return sources[value] == Source::DeepNumber ||
           (sources[value] == Source::FloatInput && sources[scores] == Source::Layer);
}

/// Leaves each softmax's scores with one mask that is added. Two masks may hide a row between them
/// that neither hides alone.
void combine_masks(Graph& graph, const NodeFilter& on_engine) {
    const std::vector sources = sources_of(graph);
    const std::vector axes = free_axes(graph, sources);
    const auto is_mild = [&](ValueId value, ValueId scores) {
        const auto& constant = graph[value].constant;
        const float depth = constant ? constant->floats.summary().largest : 0;
        return (depth >= shallowest_mask && depth < deepest_computed_mask) ||
               is_computed_mask(sources, value, scores);
    };
    std::map<std::tuple<Binary::Kind, ValueId, ValueId>, ValueId> made;
    const auto once = [&](Binary::Kind kind, ValueId a, ValueId b, const Origin& origin) {
        if (!made.contains({kind, a, b}))
            made[{kind, a, b}] = graph.add(Binary{kind}, {a, b}, origin);
        return made.at({kind, a, b});
    };
    std::optional<ValueId> minus_one;
    std::map<ValueId, std::array<ValueId, 2>> masked; // its scores, and its mask
    for (Node& node : std::exchange(graph.nodes, {})) {
        const bool subtracts = is_binary(node, Sub);
        const bool may_mask =
            (subtracts || is_binary(node, Add)) && axes[node.output] >= 0 && on_engine(node);
        const size_t side =
            may_mask && !subtracts && sources[node.inputs[1]] == Source::Layer ? 0 : 1;
        if (may_mask && sources[node.inputs[1 - side]] == Source::Layer &&
            is_mild(node.inputs[side], node.inputs[1 - side])) {
            ValueId scores = node.inputs[1 - side];
            ValueId mask = node.inputs[side];
            if (subtracts && !minus_one)
                minus_one = graph.add_constant(Tensor::of_floats({}, {-1}));
            if (subtracts)
                mask = once(Mul, mask, *minus_one, node.origin);
            if (const auto inner = masked.find(scores); inner != masked.end()) {
                scores = inner->second[0];
                mask = once(Add, inner->second[1], mask, node.origin);
            }
            node.op = Binary{Add};
            node.inputs = {scores, mask};
            masked[node.output] = {scores, mask};
        }
        graph.nodes.push_back(std::move(node));
    }
    if (!made.empty())
        graph.prune();
}

/// `axis` is negative if the mask is broadcast along the row.
ValueId lifted(Graph& graph, ValueId mask, int64_t axis, const Origin& origin) {
    const ValueId largest = axis < 0 || graph[mask].shape[axis] == 1
                                ? mask
                                : graph.add(Reduce{Reduce::Kind::Max, {axis}}, {mask}, origin);
    if (!graph[mask].constant) {
        // A row of -inf stays so.
        const ValueId level = graph.add(Unary{Unary::Kind::Clip, -half_max, 0}, {largest}, origin);
        return graph.add(Binary{Sub}, {mask, level}, origin);
    }
    Tensor levels = *graph[largest].constant;
    const auto stays = [](float x) { return !(x <= -shallowest_mask && x > -deepest_mask); };
    if (std::ranges::all_of(levels.floats, stays))
        return mask;
    std::ranges::replace_if(levels.floats, stays, 0.0F);
    return graph.add(Binary{Sub}, {mask, graph.add_constant(std::move(levels))}, origin);
}

} // namespace

void lift_hidden_rows(Graph& graph, const NodeFilter& on_engine, Masks masks) {
    if (std::ranges::none_of(graph.nodes, is_any<Softmax>))
        return;
    if (masks == Masks::Constant)
        combine_masks(graph, on_engine);
    const std::vector sources = sources_of(graph);
    const std::vector axes = free_axes(graph, sources);
    const auto is_mask = [&](ValueId value, ValueId scores) {
        if (const auto& constant = graph[value].constant)
            return masks == Masks::Constant &&
                   constant->floats.summary().largest >= shallowest_mask;
        return masks == Masks::Computed && is_computed_mask(sources, value, scores);
    };
    // Every layer of a network adds the same mask.
    std::map<std::pair<ValueId, int64_t>, ValueId> done;
    for (Node& node : std::exchange(graph.nodes, {})) {
        const bool adds = is_binary(node, Add) && axes[node.output] >= 0 && on_engine(node);
        const std::vector operands = adds ? node.inputs : std::vector<ValueId>();
        for (size_t side = 0; side < operands.size(); ++side) {
            const ValueId mask = operands[side];
            if (!is_mask(mask, operands[1 - side]))
                continue;
            const int64_t axis = axes[node.output] + std::ssize(graph[mask].shape) -
                                 std::ssize(graph[node.output].shape);
            if (!done.contains({mask, axis}))
                done[{mask, axis}] = lifted(graph, mask, axis, node.origin);
            node.inputs[side] = done.at({mask, axis});
        }
        graph.nodes.push_back(std::move(node));
    }
}

} // namespace ane::precision
