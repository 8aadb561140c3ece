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

ValueId log_probabilities(Conversion& node, ValueId x, int64_t axis) {
    const ValueId shifted = node.apply(Sub, x, node.reduce(Reduce::Kind::Max, x, {axis}));
    const ValueId sum =
        node.reduce(Reduce::Kind::Sum, node.apply(Unary::Kind::Exp, shifted), {axis});
    return node.apply(Sub, shifted, node.apply(Unary::Kind::Log, sum));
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
    return along_softmax_axis(
        node, [&](ValueId x, int64_t axis) { return log_probabilities(node, x, axis); });
}

ValueId hardmax(Conversion& node) {
    node.keep_exact();
    return along_softmax_axis(node, [&](ValueId x, int64_t axis) {
        const ValueId best = node.add(graph::ArgExtreme{axis}, {x});
        const ValueId positions = node.iota(node.shape(x)[axis], axis, node.rank(x));
        return node.cast(node.apply(Equal, best, positions), node.type(x));
    });
}

ValueId negative_log_likelihood(Conversion& node) {
    node.keep_exact();
    return loss(node, node.input(0));
}

ValueId softmax_cross_entropy(Conversion& node) {
    node.keep_exact();
    const ValueId logs =
        log_probabilities(node, node.input(0), resolve_axis(1, node.rank(node.input(0))));
    node.set_output(1, logs);
    return loss(node, logs);
}

} // namespace ane::importer::operators
