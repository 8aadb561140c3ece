// SPDX-License-Identifier: MIT
// Batch, layer and local response normalization, and softmax.
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>
#include <cmath>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

struct Statistics {
    ValueId mean = 0;
    ValueId variance = 0;
};

/// The statistics of this batch. The running ones, updated by them, become the further outputs.
Statistics train(Conversion& node, ValueId x, const Statistics& running) {
    Integers axes = sequence(2, node.rank(x));
    axes.push_back(0);
    const ValueId mean = node.reduce(Reduce::Kind::Mean, x, axes);
    const ValueId squares = node.power(node.apply(Sub, x, mean), 2);
    const ValueId variance = node.reduce(Reduce::Kind::Mean, squares, axes);
    const auto momentum = node.get<float>("momentum", 0.9F);
    const auto update = [&](size_t output, ValueId old, ValueId current) {
        const ValueId flat = node.reshape(current, node.shape(old));
        const ValueId kept = node.scale(old, momentum);
        if (node.wants_output(output))
            node.set_output(output, node.apply(Add, kept, node.scale(flat, 1 - momentum)));
        return flat;
    };
    return {update(1, running.mean, mean), update(2, running.variance, variance)};
}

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

} // namespace

ValueId batch_normalization(Conversion& node) {
    const ValueId x = node.input(0);
    const Shape shape = node.shape(x);
    const bool per_channel = node.opset >= 9 || node.flag("spatial", true);
    const int64_t axes = per_channel ? 1 : node.rank(x) - 1;
    const Shape expected =
        shape.size() < 2 ? Shape{1} : Shape(shape.begin() + 1, shape.begin() + 1 + axes);
    for (size_t index = 1; index <= 4; ++index)
        if (node.shape(node.input(index)) != expected)
            throw InputError("input {} has shape {}; for data of shape {} it must be {}", index,
                             graph::to_string(node.shape(node.input(index))),
                             graph::to_string(shape), graph::to_string(expected));
    // Until opset 14, runtimes tell training from inference by the outputs alone.
    if (node.opset < 7)
        node.irrelevant("is_test");
    if (node.opset < 14 && node.output_count() > 1)
        node.unsupported("a node with the outputs of training mode");
    Statistics statistics{node.input(3), node.input(4)};
    if (node.flag("training_mode", false, 14))
        statistics = train(node, x, statistics);
    else
        node.irrelevant("momentum");
    const ValueId spread = node.offset(statistics.variance, node.get<float>("epsilon", 1e-5F));
    const ValueId gain = node.apply(Div, node.input(1), node.apply(Unary::Kind::Sqrt, spread));
    const ValueId shift = node.apply(Sub, node.input(2), node.apply(Mul, statistics.mean, gain));
    const ValueId scaled = node.apply(Mul, x, align_at(node, gain, 1, node.rank(x)));
    return node.apply(Add, scaled, align_at(node, shift, 1, node.rank(x)));
}

/// The steps are those that exporters wrote before the operator existed, so one pattern finds both.
ValueId layer_normalization(Conversion& node) {
    const ValueId x = node.input(0);
    if (!node.is_float(x))
        throw InputError("the input must be float, not {}", type_name(node.type(x)));
    const auto parameter = [&](size_t index) {
        check_broadcasts_to(node.shape(node.input(index)), node.shape(x));
        return node.input(index);
    };
    // It only chooses among float types, which all compute alike.
    node.irrelevant("stash_type");
    const int64_t rank = node.rank(x);
    const Integers axes = sequence(resolve_axis(node.get<int64_t>("axis", -1), rank), rank);
    const ValueId mean = node.reduce(Reduce::Kind::Mean, x, axes);
    const ValueId centred = node.apply(Sub, x, mean);
    const ValueId squares = node.apply(Mul, centred, centred);
    const ValueId variance = node.reduce(Reduce::Kind::Mean, squares, axes);
    const ValueId spread = node.offset(variance, node.get<float>("epsilon", 1e-5F));
    const ValueId deviation = node.apply(Unary::Kind::Sqrt, spread);
    if (node.wants_output(1))
        node.set_output(1, mean);
    if (node.wants_output(2))
        node.set_output(2, node.apply(Unary::Kind::Reciprocal, deviation));
    const ValueId scaled = node.apply(Mul, node.apply(Div, centred, deviation), parameter(1));
    return node.has_input(2) ? node.apply(Add, scaled, parameter(2)) : scaled;
}

ValueId lrn(Conversion& node) {
    const ValueId x = node.input(0);
    const Shape shape = node.shape(x);
    if (shape.size() < 2)
        throw InputError("shape {} has no channel axis", graph::to_string(shape));
    const auto size = node.required<int64_t>("size");
    check_bounds("size", {size}, 1);
    const auto alpha = node.get<float>("alpha", 1e-4F);
    if (alpha < 0)
        node.unsupported("a negative alpha");
    // Applying alpha before squaring keeps large activations within fp16.
    const ValueId squares = node.power(node.scale(x, std::sqrt(alpha)), 2);
    const ValueId rows =
        node.reshape(squares, {shape[0], 1, shape[1], product(shape, 2, node.rank(x))});
    graph::Pool across{
        .kind = graph::Pool::Kind::Average, .window = {size, 1}, .padding_counts = true};
    across.sweep[0] = {.pad_before = (size - 1) / 2, .pad_after = size / 2};
    const ValueId energy = node.reshape(node.add(across, {rows}), shape);
    const ValueId base = node.offset(energy, node.get<float>("bias", 1));
    return node.apply(Mul, x, node.power(base, -node.get<float>("beta", 0.75F)));
}

ValueId softmax(Conversion& node) {
    return along_softmax_axis(
        node, [&](ValueId x, int64_t axis) { return node.add(graph::Softmax{axis}, {x}); });
}

ValueId log_softmax(Conversion& node) {
    return along_softmax_axis(node, [&](ValueId x, int64_t axis) {
        const ValueId shifted = node.apply(Sub, x, node.reduce(Reduce::Kind::Max, x, {axis}));
        const ValueId sum =
            node.reduce(Reduce::Kind::Sum, node.apply(Unary::Kind::Exp, shifted), {axis});
        return node.apply(Sub, shifted, node.apply(Unary::Kind::Log, sum));
    });
}

} // namespace ane::importer::operators
