// SPDX-License-Identifier: MIT
// The normalizations.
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

/// Scales and shifts by inputs 1 and 2, which hold a number for each channel of `x`.
ValueId per_channel_affine(Conversion& node, ValueId x) {
    for (const size_t index : {1, 2}) {
        check_shape_is("scale or bias", node.shape(node.input(index)), {node.shape(x)[1]});
        x = node.apply(index == 1 ? Mul : Add, x,
                       align_at(node, node.input(index), 1, node.rank(x)));
    }
    return x;
}

Shape with_channels(Conversion& node, ValueId x) {
    if (node.rank(x) < 2)
        throw InputError("shape {} has no channel axis", graph::to_string(node.shape(x)));
    return node.shape(x);
}

Integers trailing_axes(Conversion& node) {
    // It only chooses among float types, which all compute alike.
    node.irrelevant("stash_type");
    const int64_t rank = node.rank(node.input(0));
    return sequence(resolve_axis(node.get<int64_t>("axis", -1), rank), rank);
}

} // namespace

ValueId batch_normalization(Conversion& node) {
    const ValueId x = node.input(0);
    const Shape shape = node.shape(x);
    // In opset 6, it is only the statistics of training that may be per element.
    const bool per_channel =
        node.opset >= 9 || node.flag("spatial", true) || node.rank(node.input(1)) == 1;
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

/// The steps are those that exporters wrote before the operators existed, so one pattern finds all.
Normalized normalize(Conversion& node, ValueId x, const Integers& axes, float epsilon,
                     bool centres) {
    if (!node.is_float(x))
        throw InputError("the input must be float, not {}", type_name(node.type(x)));
    const ValueId mean = centres ? node.reduce(Reduce::Kind::Mean, x, axes) : node.number(0, x);
    const ValueId centred = centres ? node.apply(Sub, x, mean) : x;
    const ValueId variance =
        node.reduce(Reduce::Kind::Mean, node.apply(Mul, centred, centred), axes);
    const ValueId deviation = node.apply(Unary::Kind::Sqrt, node.offset(variance, epsilon));
    return {node.apply(Div, centred, deviation), mean, deviation};
}

ValueId affine(Conversion& node, ValueId x, ValueId gain, std::optional<ValueId> bias) {
    check_broadcasts_to(node.shape(gain), node.shape(x));
    x = node.apply(Mul, x, gain);
    if (!bias)
        return x;
    check_broadcasts_to(node.shape(*bias), node.shape(x));
    return node.apply(Add, x, *bias);
}

ValueId layer_normalization(Conversion& node) {
    const auto [y, mean, deviation] = normalize(node, node.input(0), trailing_axes(node),
                                                node.get<float>("epsilon", 1e-5F), true);
    node.set_output(1, mean);
    if (node.wants_output(2))
        node.set_output(2, node.apply(Unary::Kind::Reciprocal, deviation));
    return affine(node, y, node.input(1), node.optional_input(2));
}

ValueId rms_normalization(Conversion& node, bool shows_deviation) {
    const auto [y, mean, deviation] = normalize(node, node.input(0), trailing_axes(node),
                                                node.get<float>("epsilon", 1e-5F), false);
    if (shows_deviation && node.wants_output(1))
        node.set_output(1, node.apply(Unary::Kind::Reciprocal, deviation));
    return affine(node, y, node.input(1), std::nullopt);
}

ValueId instance_normalization(Conversion& node) {
    const ValueId x = node.input(0);
    const Integers axes = sequence(2, std::ssize(with_channels(node, x)));
    return per_channel_affine(
        node, normalize(node, x, axes, node.get<float>("epsilon", 1e-5F), true).value);
}

ValueId group_normalization(Conversion& node) {
    const Shape shape = with_channels(node, node.input(0));
    const auto groups = node.required<int64_t>("num_groups");
    if (groups < 1 || shape[1] % groups != 0)
        throw InputError("{} channels do not make {} groups", shape[1], groups);
    node.irrelevant("stash_type", 21);
    const ValueId grouped = node.reshape(
        node.input(0), {shape[0], groups, shape[1] / groups, product(shape, 2, std::ssize(shape))});
    const ValueId y =
        normalize(node, grouped, {2, 3}, node.get<float>("epsilon", 1e-5F), true).value;
    // Before opset 21, the scale and the bias are per group.
    return node.opset < 21 ? node.reshape(per_channel_affine(node, y), shape)
                           : per_channel_affine(node, node.reshape(y, shape));
}

ValueId mean_variance_normalization(Conversion& node) {
    const ValueId x = node.input(0);
    const auto given = node.get<Integers>("axes", {0, 2, 3});
    const Integers axes =
        given.empty() ? sequence(0, node.rank(x)) : resolve_axes(given, node.rank(x));
    // The epsilon belongs outside the root. The default is too small for its place to matter.
    constexpr float negligible = 1e-9F;
    const auto epsilon = node.get<float>("epsilon", negligible, 29);
    if (epsilon == negligible)
        return normalize(node, x, axes, epsilon * epsilon, true).value;
    const auto [y, mean, deviation] = normalize(node, x, axes, 0, true);
    return node.apply(Div, node.apply(Sub, x, mean), node.offset(deviation, epsilon));
}

ValueId lp_normalization(Conversion& node) {
    // Only keeps a vector of zeros from becoming NaN.
    constexpr float tiny = 1e-30F;
    const ValueId x = node.input(0);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", -1), node.rank(x));
    const auto count = static_cast<float>(node.shape(x)[axis]);
    const auto p = node.get<int64_t>("p", 2);
    if (p == 2)
        return node.scale(normalize(node, x, {axis}, tiny, false).value, 1 / std::sqrt(count));
    if (p != 1)
        throw InputError("'p' is {}; it must be 1 or 2", p);
    const ValueId mean = node.reduce(Reduce::Kind::Mean, node.apply(Unary::Kind::Abs, x), {axis});
    return node.scale(node.apply(Div, x, node.offset(mean, tiny)), 1 / count);
}

ValueId lrn(Conversion& node) {
    const ValueId x = node.input(0);
    const Shape shape = with_channels(node, x);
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

} // namespace ane::importer::operators
