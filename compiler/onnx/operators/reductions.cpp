// SPDX-License-Identifier: MIT
// Operators that reduce whole axes.
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ane::importer::operators {
namespace {

constexpr int64_t axes_input_opset = 18;

Integers reduced_axes(Conversion& node, int64_t moved_in = axes_input_opset) {
    const int64_t rank = node.rank(node.input(0));
    const Integers axes = node.list("axes", 1, moved_in).value_or(Integers());
    const bool empty_means_none = node.flag("noop_with_empty_axes", false, moved_in);
    return axes.empty() && !empty_means_none ? sequence(0, rank) : resolve_axes(axes, rank);
}

ValueId apply_keepdims(Conversion& node, ValueId reduced, const Integers& axes) {
    return node.flag("keepdims", true) ? reduced : drop_axes(node, reduced, axes);
}

ValueId reduce_along(Conversion& node, Reduce::Kind kind, ValueId x, const Integers& axes) {
    // What lies past a run-time length becomes the result for no elements, which changes nothing.
    if (const auto length = node.length(x);
        length && kind != Reduce::Kind::Mean && std::ranges::count(axes, length->axis) > 0) {
        const ValueId none = node.constant(Tensor::zeros(node.type(x), {0}));
        x = node.padded(x, node.reduce(kind, none, {0}));
    }
    return apply_keepdims(node, node.reduce(kind, x, axes), axes);
}

ValueId square(Conversion& node, ValueId x) {
    return node.apply(Binary::Kind::Mul, x, x);
}

/// As a product with a triangle of ones, which the engine can compute.
ValueId running_sum(Conversion& node, ValueId x, int64_t axis, bool exclusive, bool reverse) {
    const int64_t size = node.shape(x)[axis];
    const ValueId term = node.iota(size, reverse ? 1 : 0, 2);
    const ValueId total = node.iota(size, reverse ? 0 : 1, 2);
    const ValueId ones =
        node.apply(exclusive ? Binary::Kind::Less : Binary::Kind::LessOrEqual, term, total);
    return transform_axis(node, x, axis, node.cast(ones, ElementType::Float32));
}

} // namespace

ValueId reduce(Conversion& node, Reduce::Kind kind) {
    return reduce_along(node, kind, node.input(0), reduced_axes(node));
}

ValueId reduce_sum(Conversion& node) {
    return reduce_along(node, Reduce::Kind::Sum, node.input(0), reduced_axes(node, 13));
}

ValueId reduce_l1(Conversion& node) {
    return reduce_along(node, Reduce::Kind::Sum, node.apply(Unary::Kind::Abs, node.input(0)),
                        reduced_axes(node));
}

ValueId reduce_sum_square(Conversion& node) {
    return reduce_along(node, Reduce::Kind::Sum, square(node, node.input(0)), reduced_axes(node));
}

/// The squares are of values relative to the largest, so fp16 holds them whenever it holds the
/// norm.
ValueId reduce_l2(Conversion& node) {
    const ValueId x = node.input(0);
    if (!node.is_float(x))
        node.unsupported(type_name(node.type(x)));
    const Integers axes = reduced_axes(node);
    const ValueId largest = node.reduce(Reduce::Kind::Max, node.apply(Unary::Kind::Abs, x), axes);
    const ValueId unit = node.apply(Unary::Kind::Clip, largest, 0x1p-10F, 0x1p10F);
    const ValueId squares = square(node, node.apply(Binary::Kind::Div, x, unit));
    const ValueId root =
        node.apply(Unary::Kind::Sqrt, node.reduce(Reduce::Kind::Sum, squares, axes));
    return apply_keepdims(node, node.apply(Binary::Kind::Mul, root, unit), axes);
}

ValueId arg_extreme(Conversion& node, bool largest) {
    const ValueId x = node.input(0);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", 0), node.rank(x));
    const graph::ArgExtreme op{axis, largest, node.flag("select_last_index", false, 12)};
    return apply_keepdims(node, node.add(op, {x}), {axis});
}

ValueId reduce_log_sum(Conversion& node) {
    const ValueId sum = reduce_along(node, Reduce::Kind::Sum, node.input(0), reduced_axes(node));
    return node.cast(node.apply(Unary::Kind::Log, node.cast(sum, ElementType::Float32)),
                     node.type(sum));
}

ValueId log_sum_exp(Conversion& node, ValueId x, const Integers& axes) {
    // Each term may be 1, so many terms are made smaller, to keep their sum within fp16.
    constexpr float largest_sum = 16384;
    float terms = 1;
    for (const int64_t axis : axes)
        terms *= static_cast<float>(node.shape(x)[axis]);
    const float room = std::exp2(std::ceil(std::log2(std::max(terms / largest_sum, 1.0F))));
    const ValueId powers = node.scale(node.apply(Unary::Kind::Exp, x), 1 / room);
    return node.offset(node.apply(Unary::Kind::Log, node.reduce(Reduce::Kind::Sum, powers, axes)),
                       std::log(room));
}

ValueId reduce_log_sum_exp(Conversion& node) {
    const ValueId x = node.cast(node.input(0), ElementType::Float32);
    const Integers axes = reduced_axes(node);
    // An infinite maximum must not be subtracted from itself.
    constexpr float most = std::numeric_limits<float>::max();
    const ValueId shift =
        node.apply(Unary::Kind::Clip, node.reduce(Reduce::Kind::Max, x, axes), -most, most);
    const ValueId log = log_sum_exp(node, node.apply(Binary::Kind::Sub, x, shift), axes);
    const ValueId y = apply_keepdims(node, node.apply(Binary::Kind::Add, log, shift), axes);
    return node.cast(y, node.type(node.input(0)));
}

ValueId cumulative(Conversion& node, graph::Cumulative::Kind kind) {
    constexpr int64_t longest_triangle = 2048;
    ValueId x = node.input(0);
    const int64_t axis = resolve_axis(node.single_integer_input(1, "axis"), node.rank(x));
    const int64_t size = node.shape(x)[axis];
    const bool exclusive = node.flag("exclusive");
    const bool reverse = node.flag("reverse");
    const bool adds = kind == graph::Cumulative::Kind::Sum;
    if (size == 0)
        return x;
    if (adds && node.is_float(x) && !node.known(x) && size <= longest_triangle)
        return running_sum(node, x, axis, exclusive, reverse);
    const auto ordered = [&](ValueId y) {
        return reverse ? node.slice(y, axis, size - 1, size, -1) : y;
    };
    x = ordered(x);
    if (exclusive)
        x = node.slice(node.pad(x, axis, 1, 0, adds ? 0 : 1), axis, 0, size);
    return ordered(node.add(graph::Cumulative{kind, axis}, {x}));
}

/// Each pass doubles how far back a total reaches.
ValueId log_cumulative_sum_exp(Conversion& node) {
    node.keep_exact();
    using enum Binary::Kind;
    ValueId x = node.input(0);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", 0), node.rank(x));
    const int64_t size = node.shape(x)[axis];
    for (int64_t reach = 1; reach < size; reach *= 2) {
        const ValueId a = node.slice(x, axis, 0, size - reach);
        const ValueId b = node.slice(x, axis, reach, size - reach);
        const ValueId larger = node.apply(Max, a, b);
        const ValueId below = node.apply(Sub, node.apply(Min, a, b), larger);
        const ValueId gap = node.where(node.apply(Equal, a, b), node.number(0, x), below);
        const ValueId sum = node.apply(Add, larger, node.apply(Unary::Kind::Softplus, gap));
        x = node.concat({node.slice(x, axis, 0, reach), sum}, axis);
    }
    return x;
}

} // namespace ane::importer::operators
