// SPDX-License-Identifier: MIT
#include "compiler/lower/lanes.hpp"

#include "compiler/lower/kernel_side.hpp"
#include "compiler/rewrite/patterns.hpp"

#include <set>

namespace ane::lower {
namespace {

using namespace graph;
using namespace rewrite;

/// The same axis, or one that is split or merged where rows may start.
std::optional<Lane> lane_before_reshape(const Shape& input, const Shape& output, Lane lane) {
    if (const std::optional whole = axis_after_reshape(output, lane, input))
        return whole;
    const std::optional view = reshaped(packed(output, lane), input);
    return view ? std::optional(view->lane()) : std::nullopt;
}

Lane lane_kept_by_reshape(const Shape& input, const Shape& output) {
    return best_lane(input,
                     [&](Lane axis) { return bool(axis_after_reshape(input, axis, output)); });
}

/// The lane of `input` from which the node gives a result with `lane` at no extra cost.
std::optional<Lane> lane_before(const Node& node, const Shape& input, const Shape& output,
                                Lane lane) {
    const bool is_view = is_any<Reshape, Transpose, Cast>(node);
    if (lane == no_lane) // not worth slowing down arithmetic for
        return is_view ? std::optional(no_lane) : std::nullopt;
    if (const auto* transpose = as<Transpose>(node))
        return transpose->order[lane];
    if (as<Reshape>(node))
        return lane_before_reshape(input, output, lane);
    if (const auto* slice = as<Slice>(node); slice && !can_slice(*slice, lane))
        return std::nullopt;
    return input.size() == output.size() && input[lane] > 1 ? std::optional(lane) : std::nullopt;
}

void want_for_product(const Graph& graph, const Node& product, std::map<ValueId, Lane>& wanted) {
    const Shape& left = graph[product.inputs[0]].shape;
    const Shape& right = graph[product.inputs[1]].shape;
    // A wish for the rows of the left side would turn a softmax across its lane.
    if (is_better_transposed(left, right, graph[product.output].shape))
        return;
    wanted[product.inputs[1]] = lane_along(right, std::ssize(right) - 1);
    // The kernel is copied from either lane, but rows that do not alternate need no copy.
    if (left.end()[-2] <= ANE_CORE_COUNT && left.back() >= target::column_alignment)
        wanted.emplace(product.inputs[0], std::ssize(left) - 1);
}

} // namespace

std::map<ValueId, Lane> wanted_lanes(const Graph& graph, std::span<const Node> nodes,
                                     std::map<ValueId, Lane> wanted) {
    std::set<ValueId> repetitions;
    for (const Node& node : nodes)
        if (as<Concat>(node) && std::ranges::count(node.inputs, node.inputs[0]) > 1)
            repetitions.insert(node.output);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
        if (as<Conv>(*node)) {
            wanted[node->inputs[0]] = lane_along(graph[node->inputs[0]].shape, column_axis);
        } else if (as<MatMul>(*node)) {
            want_for_product(graph, *node, wanted);
        } else if (const auto after = wanted.find(node->output); after != wanted.end()) {
            if (as<Concat>(*node) && !can_concatenate(graph, *node, after->second))
                continue;
            for (const ValueId input : node->inputs)
                if (const std::optional lane = lane_before(
                        *node, graph[input].shape, graph[node->output].shape, after->second))
                    wanted.emplace(input, *lane);
            // Its parts are copied anyway, so they may as well get a lane that stays whole.
            if (const ValueId input = node->inputs[0];
                as<Reshape>(*node) && repetitions.contains(input))
                wanted.emplace(input,
                               lane_kept_by_reshape(graph[input].shape, graph[node->output].shape));
        }
    }
    return wanted;
}

} // namespace ane::lower
