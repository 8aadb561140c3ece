// SPDX-License-Identifier: MIT
// Brings elementwise arithmetic into a few standard forms.
#include "compiler/fuse/rules.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;
using enum Binary::Kind;

Replacement move_constant_right(Rewriter& graph, const Node& node) {
    const auto* binary = as<Binary>(node);
    if (!binary || binary->kind == Sub || binary->kind == Div || !graph.constant(node.inputs[0]))
        return std::nullopt;
    return graph.binary(binary->kind, node.inputs[1], node.inputs[0]);
}

Replacement divide_by_multiplying(Rewriter& graph, const Node& node) {
    if (!is_binary(node, Div))
        return std::nullopt;
    const ValueId reciprocal = graph.add(Unary{Unary::Kind::Reciprocal}, {node.inputs[1]});
    return graph.binary(Mul, node.inputs[0], reciprocal);
}

Replacement subtract_by_adding(Rewriter& graph, const Node& node) {
    if (!is_binary(node, Sub) ||
        !(graph.constant(node.inputs[0]) || graph.constant(node.inputs[1])))
        return std::nullopt;
    return graph.binary(Add, node.inputs[0], graph.by_scalar(Mul, node.inputs[1], -1));
}

Replacement shrink_uniform_constant(Rewriter& graph, const Node& node) {
    const auto* binary = as<Binary>(node);
    const Tensor* constant = binary ? graph.constant(node.inputs[1]) : nullptr;
    if (!constant || constant->shape.empty())
        return std::nullopt;
    const Shape result = graph.shape(node.output);
    const float first = constant->floats[0];
    if (element_count(graph.shape(node.inputs[0])) != element_count(result) ||
        !std::ranges::all_of(constant->floats, [&](float x) { return x == first; }))
        return std::nullopt;
    return graph.by_scalar(binary->kind, graph.reshape(node.inputs[0], result), first);
}

Replacement simplify_scalar_operand(Rewriter& graph, const Node& node) {
    const auto* binary = as<Binary>(node);
    const Tensor* constant = binary ? graph.constant(node.inputs[1]) : nullptr;
    if (!constant || !constant->shape.empty())
        return std::nullopt;
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const float scalar = constant->floats[0];
    if (binary->kind == Max)
        return graph.add(Unary{Unary::Kind::Clip, scalar, infinity}, {node.inputs[0]});
    if (binary->kind == Min)
        return graph.add(Unary{Unary::Kind::Clip, -infinity, scalar}, {node.inputs[0]});
    if (scalar == (binary->kind == Mul ? 1.0F : 0.0F))
        return node.inputs[0];
    return std::nullopt;
}

Replacement merge_factors(Rewriter& graph, const Node& node) {
    const std::optional earlier = graph.sole_producer(node.inputs[0]);
    if (!is_binary(node, Mul) || !earlier || !is_binary(*earlier, Mul) || node.activation ||
        earlier->activation)
        return std::nullopt;
    const float both =
        graph.scalar(node.inputs[1]).value_or(0) * graph.scalar(earlier->inputs[1]).value_or(0);
    if (!(std::abs(both) >= half_min_normal && std::abs(both) <= half_max))
        return std::nullopt;
    return graph.by_scalar(Mul, earlier->inputs[0], both);
}

Replacement broadcast_in_place(Rewriter& graph, const Node& node) {
    for (size_t side = 0; side < 2 && as<Binary>(node); ++side) {
        const std::optional expansion = graph.producer(node.inputs[side]);
        if (!expansion || !as<Expand>(expansion) ||
            graph.shape(node.inputs[1 - side]) != graph.shape(node.output))
            continue;
        Node direct = node;
        direct.inputs[side] = expansion->inputs[0];
        return graph.add(direct);
    }
    return std::nullopt;
}

Replacement clip_to_relu(Rewriter& graph, const Node& node) {
    const auto* unary = as<Unary>(node);
    if (!unary || unary->kind != Unary::Kind::Clip || unary->alpha != 0 || unary->beta < half_max)
        return std::nullopt;
    return graph.add(Unary{Unary::Kind::Relu}, node.inputs);
}

} // namespace ane::fuse
