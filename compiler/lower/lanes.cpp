// SPDX-License-Identifier: MIT
#include "compiler/lower/lanes.hpp"

#include "compiler/lower/kernel_side.hpp"
#include "compiler/rewrite/patterns.hpp"

namespace ane::lower {
namespace {

using namespace graph;
using namespace rewrite;

/// The lane of `input` from which the node gives a result with `lane` at no extra cost.
std::optional<Lane> lane_before(const Node& node, const Shape& input, const Shape& output,
                                Lane lane) {
    const bool is_view = is_any<Reshape, Transpose, Cast>(node);
    if (lane == no_lane) // not worth slowing down arithmetic for
        return is_view ? std::optional(no_lane) : std::nullopt;
    if (const auto* transpose = as<Transpose>(node))
        return transpose->order[lane];
    if (as<Reshape>(node))
        return axis_after_reshape(output, lane, input);
    if (const auto* slice = as<Slice>(node); slice && !can_slice(*slice, lane))
        return std::nullopt;
    return input.size() == output.size() && input[lane] > 1 ? std::optional(lane) : std::nullopt;
}

} // namespace

std::map<ValueId, Lane> wanted_lanes(const Graph& graph, std::span<const Node> nodes,
                                     std::map<ValueId, Lane> wanted) {
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
        if (as<Conv>(*node)) {
            wanted[node->inputs[0]] = lane_along(graph[node->inputs[0]].shape, column_axis);
        } else if (as<MatMul>(*node)) { // the kernel is copied anyway, from either lane
            const Shape& right = graph[node->inputs[1]].shape;
            // A wish for the rows of the left side would turn a softmax across its lane.
            if (!is_better_transposed(graph[node->inputs[0]].shape, right,
                                      graph[node->output].shape))
                wanted[node->inputs[1]] = lane_along(right, std::ssize(right) - 1);
        } else if (const auto after = wanted.find(node->output); after != wanted.end()) {
            for (const ValueId input : node->inputs)
                if (const std::optional lane = lane_before(
                        *node, graph[input].shape, graph[node->output].shape, after->second))
                    wanted.emplace(input, *lane);
        }
    }
    return wanted;
}

} // namespace ane::lower
