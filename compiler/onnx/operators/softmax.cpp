// SPDX-License-Identifier: MIT
// Softmax, its relatives, and the losses that follow it.
#include "compiler/onnx/operators/operators.hpp"

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

/// Calls `normalize(x, axis)`. Before opset 13, the axes from the given one on count as one.
template <typename Normalize>
ValueId along_softmax_axis(Conversion& node, const Normalize& normalize) {
    const ValueId x = node.input(0);
    const Shape shape = node.shape(x);
    const int64_t rank = node.rank(x);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", node.opset < 13 ? 1 : -1), rank);
    const int64_t merged = product(shape, axis, rank);
    if (node.opset >= 13 || merged == shape[axis])
        return normalize(x, axis);
    const ValueId rows = node.reshape(x, {product(shape, 0, axis), merged});
    return node.reshape(normalize(rows, 1), shape);
}

ValueId less_maximum(Conversion& node, ValueId x, int64_t axis) {
    return node.apply(Sub, x, node.reduce(Reduce::Kind::Max, x, {axis}));
}

/// Whether each element is the first of the largest.
ValueId is_best(Conversion& node, ValueId x, int64_t axis) {
    const ValueId best = node.add(graph::ArgExtreme{axis}, {x});
    return node.apply(Equal, best, node.iota(node.shape(x)[axis], axis, node.rank(x)));
}

/// Of log probabilities along axis 1, with the labels and the weights of inputs 1 and 2.
ValueId loss(Conversion& node, ValueId logs) {
    Shape shape = node.shape(logs);
    const int64_t classes = shape[resolve_axis(1, std::ssize(shape))];
    shape.erase(shape.begin() + 1);
    ValueId labels = node.cast(node.input(1), ElementType::Int64);
    check_shape_is("target", node.shape(labels), shape);
    const auto* ignored = node.find<int64_t>("ignore_index");
    const ValueId skips = ignored ? node.apply(Equal, labels, node.integer(*ignored))
                                  : node.constant(Tensor::zeros(ElementType::Bool, {}));
    labels = node.where(skips, node.integer(0), labels);
    const ValueId table =
        node.has_input(2) ? node.input(2) : node.expand(node.number(1, logs), {classes});
    check_shape_is("weight", node.shape(table), {classes});
    const ValueId zero = node.number(0, logs);
    const ValueId weights = node.where(skips, zero, node.gather(table, 0, labels));
    const ValueId chosen =
        node.reshape(take_along(node, logs, 1, node.insert_axis(labels, 1)), shape);
    const ValueId each = node.where(skips, zero, node.apply(Mul, node.scale(chosen, -1), weights));
    const auto reduction = node.choice("reduction", {"mean", "sum", "none"});
    if (reduction == "none")
        return each;
    const auto total = [&](ValueId x) {
        return node.reshape(node.reduce(Reduce::Kind::Sum, x, sequence(0, node.rank(x))), {});
    };
    const ValueId sum = total(each);
    return reduction == "sum" ? sum : node.apply(Div, sum, total(weights));
}

} // namespace

ValueId softmax(Conversion& node) {
    return along_softmax_axis(
        node, [&](ValueId x, int64_t axis) { return node.add(graph::Softmax{axis}, {x}); });
}

ValueId log_softmax(Conversion& node) {
    return along_softmax_axis(node, [&](ValueId x, int64_t axis) {
        const ValueId shifted = less_maximum(node, x, axis);
        return node.apply(Sub, shifted, log_sum_exp(node, shifted, {axis}));
    });
}

ValueId hardmax(Conversion& node) {
    node.keep_exact();
    return along_softmax_axis(node, [&](ValueId x, int64_t axis) {
        return node.cast(is_best(node, x, axis), node.type(x));
    });
}

ValueId negative_log_likelihood(Conversion& node) {
    node.keep_exact();
    return loss(node, node.input(0));
}

ValueId softmax_cross_entropy(Conversion& node) {
    node.keep_exact();
    const ValueId shifted = less_maximum(node, node.input(0), 1);
    // The best class's term of 1 is left out of the sum, where it would swamp a small loss.
    const ValueId powers = node.apply(Unary::Kind::Exp, shifted);
    const ValueId others = node.where(is_best(node, shifted, 1), node.number(0, powers), powers);
    const ValueId logs = node.apply(
        Sub, shifted, log_of_one_plus(node, node.reduce(Reduce::Kind::Sum, others, {1})));
    node.set_output(1, logs);
    return loss(node, logs);
}

} // namespace ane::importer::operators
