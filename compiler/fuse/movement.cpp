// SPDX-License-Identifier: MIT
// Removes operations that move nothing, and moves the rest out of fusion's way.
#include "compiler/fuse/rules.hpp"

#include <algorithm>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;

namespace {

/// Whether the value is a Conv's or a MatMul's result, only rearranged.
bool comes_from_linear(const Rewriter& graph, ValueId value) {
    // Hoisting recurses once for each rearrangement, and looks back again each time.
    constexpr int most_steps = 16;
    std::optional<Node> node = graph.sole_producer(value);
    for (int step = 0; step < most_steps && node && is_any<Reshape, Transpose>(*node); ++step)
        node = graph.sole_producer(node->inputs[0]);
    return node && graph.has_weights(*node) && !node->activation;
}

/// The constant that acts before `movement` as `constant` does after it.
Replacement constant_before(Rewriter& graph, const Node& movement, ValueId constant) {
    const Shape before = graph.shape(movement.inputs[0]);
    const Shape after = graph.shape(movement.output);
    const auto* transpose = as<Transpose>(movement);
    for (int64_t axis = 0; axis < std::ssize(after); ++axis) {
        const std::optional values = values_along(*graph.constant(constant), after, axis);
        const std::optional source =
            transpose ? transpose->order[axis] : axis_after_reshape(after, axis, before);
        if (values && graph.constant(constant)->floats.size() == 1)
            return graph.reshape(constant, {});
        if (values && source)
            return graph.reshape(constant, vector_shape(before.size(), *source, after[axis]));
    }
    return std::nullopt;
}

} // namespace

Replacement drop_idle_movement(Rewriter& graph, const Node& node) {
    const auto* transpose = as<Transpose>(node);
    const bool idle = transpose ? std::ranges::is_sorted(transpose->order)
                                : is_any<Reshape, Expand, Slice, Pad, Concat, Reduce>(node) &&
                                      graph.shape(node.inputs[0]) == graph.shape(node.output);
    return idle ? Replacement(node.inputs[0]) : std::nullopt;
}

Replacement merge_transposes(Rewriter& graph, const Node& node) {
    const auto* second = as<Transpose>(node);
    const std::optional earlier = graph.producer(node.inputs[0]);
    if (!second || !earlier || !as<Transpose>(earlier))
        return std::nullopt;
    std::vector<int64_t> order = second->order;
    for (int64_t& axis : order)
        axis = as<Transpose>(earlier)->order[axis];
    return graph.transpose(earlier->inputs[0], order);
}

Replacement merge_reshapes(Rewriter& graph, const Node& node) {
    const std::optional earlier = graph.producer(node.inputs[0]);
    if (!as<Reshape>(node) || !earlier || !as<Reshape>(earlier))
        return std::nullopt;
    return graph.reshape(earlier->inputs[0], graph.shape(node.output));
}

Replacement hoist_over_movement(Rewriter& graph, const Node& node) {
    const bool affine =
        (is_binary(node, Binary::Kind::Add) || is_binary(node, Binary::Kind::Mul)) &&
        graph.constant(node.inputs[1]);
    if (!affine && !as<Unary>(node))
        return std::nullopt;
    std::optional movement = graph.sole_producer(node.inputs[0]);
    if (!movement || !is_any<Reshape, Transpose>(*movement) ||
        !comes_from_linear(graph, movement->inputs[0]))
        return std::nullopt;

    Node hoisted = node;
    hoisted.inputs[0] = movement->inputs[0];
    if (affine) {
        const Replacement constant = constant_before(graph, *movement, node.inputs[1]);
        if (!constant)
            return std::nullopt;
        hoisted.inputs[1] = *constant;
    }
    movement->inputs[0] = graph.add(hoisted);
    return graph.add(*movement);
}

} // namespace ane::fuse
