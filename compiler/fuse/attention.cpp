// SPDX-License-Identifier: MIT
// Keeps work off the large side of a product of two computed tensors: its scores, keys and values.
#include "compiler/fuse/rules.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;
using enum Binary::Kind;

namespace {

bool is_computed_product(const Rewriter& graph, const Node& node) {
    return as<MatMul>(node) && !graph.constant(node.inputs[0]) && !graph.constant(node.inputs[1]);
}

/// The factor, if the node multiplies by one that is too mild to make small products vanish.
std::optional<float> mild_factor(const Rewriter& graph, const Node& node) {
    const std::optional factor =
        is_binary(node, Mul) && !node.activation ? graph.scalar(node.inputs[1]) : std::nullopt;
    return factor && std::abs(*factor) >= 0x1p-5F && std::abs(*factor) < 1 ? factor : std::nullopt;
}

/// The smaller side, unless that holds the shares of a softmax, which are small enough already.
size_t side_to_scale(const Rewriter& graph, const Node& product) {
    const auto size = [&](size_t side) { return element_count(graph.shape(product.inputs[side])); };
    const auto is_shares = [&](size_t side) {
        return as<Softmax>(graph.producer(graph.before_reshapes(product.inputs[side]))) != nullptr;
    };
    return is_shares(0) || (size(1) < size(0) && !is_shares(1)) ? 1 : 0;
}

bool keeps_matrices(const Rewriter& graph, const Node& node) {
    const Shape before = graph.shape(node.inputs[0]);
    const Shape after = graph.shape(node.output);
    return before.size() >= 2 && after.size() >= 2 &&
           std::equal(before.end() - 2, before.end(), after.end() - 2);
}

} // namespace

// Unscaled scores are the first thing to overflow the accumulator.
Replacement scale_before_product(Rewriter& graph, const Node& node) {
    const std::optional factor = mild_factor(graph, node);
    std::optional product = graph.sole_producer(node.inputs[0]);
    if (!factor || !product || !is_computed_product(graph, *product))
        return std::nullopt;
    ValueId& operand = product->inputs[side_to_scale(graph, *product)];
    operand = graph.by_scalar(Mul, operand, *factor);
    return graph.add(*product);
}

Replacement scale_smaller_side(Rewriter& graph, const Node& node) {
    if (!is_computed_product(graph, node))
        return std::nullopt;
    const size_t side = side_to_scale(graph, node);
    const std::optional scaling = graph.sole_producer(node.inputs[1 - side]);
    const std::optional factor = scaling ? mild_factor(graph, *scaling) : std::nullopt;
    if (!scaling || !factor)
        return std::nullopt;
    Node product = node;
    product.inputs[1 - side] = scaling->inputs[0];
    product.inputs[side] = graph.by_scalar(Mul, node.inputs[side], *factor);
    return graph.add(product);
}

// This brings the reshapes together, and an expansion next to its product.
Replacement transpose_matrices_first(Rewriter& graph, const Node& node) {
    const auto* transpose = as<Transpose>(node);
    const std::optional earlier = graph.producer(node.inputs[0]);
    if (!transpose || !earlier || !is_any<Reshape, Expand>(*earlier) ||
        !keeps_matrices(graph, *earlier) ||
        transpose->order != last_axes_swapped(transpose->order.size()))
        return std::nullopt;
    const ValueId x = earlier->inputs[0];
    const ValueId swapped = graph.transpose(x, last_axes_swapped(graph.shape(x).size()));
    const Shape shape = graph.shape(node.output);
    return as<Expand>(earlier) ? graph.add(Expand{shape}, {swapped})
                               : graph.reshape(swapped, shape);
}

// Where several heads share their keys and values, exporters repeat those. It is cheaper to take
// the heads' queries as the rows of one matrix.
Replacement stack_sharing_heads(Rewriter& graph, const Node& node) {
    if (!is_computed_product(graph, node))
        return std::nullopt;
    const Shape left = graph.shape(node.inputs[0]);
    const Shape right = graph.shape(node.inputs[1]);
    const std::optional expansion = graph.producer(graph.before_reshapes(node.inputs[1]));
    if (!expansion || !as<Expand>(expansion) ||
        !std::equal(left.begin(), left.end() - 2, right.begin(), right.end() - 2))
        return std::nullopt;
    Shape shared = graph.shape(expansion->output);
    if (shared.size() < 3 || !std::equal(right.end() - 2, right.end(), shared.end() - 2))
        return std::nullopt;
    const int64_t repeats = std::exchange(shared.end()[-3], 1);
    if (shared != graph.shape(expansion->inputs[0]))
        return std::nullopt;
    const int64_t groups = element_count({shared.begin(), shared.end() - 2});
    const ValueId stacked =
        graph.reshape(node.inputs[0], {groups, repeats * left.end()[-2], left.back()});
    const ValueId once = graph.reshape(expansion->inputs[0], {groups, left.back(), right.back()});
    return graph.reshape(graph.add(MatMul{}, {stacked, once}), graph.shape(node.output));
}

} // namespace ane::fuse
