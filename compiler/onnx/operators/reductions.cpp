// SPDX-License-Identifier: MIT
// Operators that reduce whole axes.
#include "compiler/onnx/operators/operators.hpp"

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
    return apply_keepdims(node, node.reduce(kind, x, axes), axes);
}

ValueId square(Conversion& node, ValueId x) {
    return node.apply(Binary::Kind::Mul, x, x);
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

} // namespace ane::importer::operators
