// SPDX-License-Identifier: MIT
// Arithmetic, comparisons and logic on tensors that broadcast.
#include "compiler/graph/shape_rules.hpp"
#include "compiler/onnx/operators/operators.hpp"

#include <limits>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

/// Before opset 7, the second operand broadcasts only on request, and from a chosen axis.
ValueId second_operand(Conversion& node) {
    ValueId b = node.input(1);
    if (node.opset >= 7)
        return b;
    const ValueId a = node.input(0);
    const auto* axis = node.find<int64_t>("axis");
    if (node.flag("broadcast")) {
        if (axis)
            b = align_at(node, b, resolve_axis(*axis, node.rank(a)), node.rank(a));
        check_broadcasts_to(node.shape(b), node.shape(a));
    } else if (node.shape(a) != node.shape(b)) {
        throw InputError("shapes {} and {} differ, and 'broadcast' is not set",
                         graph::to_string(node.shape(a)), graph::to_string(node.shape(b)));
    }
    return b;
}

} // namespace

ValueId align_at(Conversion& node, ValueId x, int64_t axis, int64_t rank) {
    Shape shape = node.shape(x);
    while (std::ssize(shape) < rank - axis)
        shape.push_back(1);
    return node.reshape(x, shape);
}

void check_broadcasts_to(const Shape& shape, const Shape& target) {
    if (graph::broadcast(shape, target) != target)
        throw InputError("shape {} does not broadcast to {}", graph::to_string(shape),
                         graph::to_string(target));
}

void check_shape_is(std::string_view role, const Shape& shape, const Shape& expected) {
    if (shape != expected)
        throw InputError("its {} has shape {}; it must be {}", role, graph::to_string(shape),
                         graph::to_string(expected));
}

ValueId binary(Conversion& node, Binary::Kind kind) {
    return node.apply(kind, node.input(0), second_operand(node));
}

ValueId mirrored(Conversion& node, Binary::Kind kind) {
    return node.apply(kind, second_operand(node), node.input(0));
}

ValueId variadic(Conversion& node, Binary::Kind kind) {
    ValueId result = node.input(0);
    for (size_t index = 1; index < node.input_count(); ++index)
        result = node.apply(kind, result, node.input(index));
    return result;
}

ValueId mean(Conversion& node) {
    return node.scale(variadic(node, Add), 1 / static_cast<float>(node.input_count()));
}

ValueId pow(Conversion& node) {
    const ValueId base = node.input(0);
    ValueId exponent = second_operand(node);
    if (node.is_float(base)) {
        exponent = node.cast(exponent, ElementType::Float32);
        const auto number = node.known_number(exponent);
        if (number && node.rank(exponent) <= node.rank(base))
            return node.power(base, *number);
        return node.apply(Pow, base, exponent);
    }
    if (node.is_float(exponent)) {
        const Tensor* given = node.known(exponent);
        if (!given || given->cast(ElementType::Int64).cast(given->type).floats != given->floats)
            node.unsupported("this float exponent");
    }
    const ValueId wide = node.cast(base, ElementType::Int64);
    return node.cast(node.apply(Pow, wide, node.cast(exponent, ElementType::Int64)),
                     node.type(base));
}

ValueId mod(Conversion& node) {
    node.keep_exact();
    const ValueId b = node.input(1);
    const ValueId remainder = node.apply(Mod, node.input(0), b);
    if (node.flag("fmod"))
        return remainder;
    if (node.is_float(b) && node.opset < 28)
        throw InputError("floats need 'fmod' to be 1 before opset 28");
    // The result takes the divisor's sign instead of the dividend's.
    const ValueId zero = node.number(0, b);
    const ValueId is_negative = node.apply(Less, remainder, zero);
    const ValueId signs_agree = node.apply(Equal, is_negative, node.apply(Less, b, zero));
    const ValueId stays = node.apply(Max, signs_agree, node.apply(Equal, remainder, zero));
    return node.add(graph::Where{}, {stays, remainder, node.apply(Add, remainder, b)});
}

ValueId logical_not(Conversion& node) {
    return node.logical_not(node.input(0));
}

ValueId logical_xor(Conversion& node) {
    return node.logical_not(binary(node, Equal));
}

ValueId where(Conversion& node) {
    return node.add(graph::Where{}, {node.input(0), node.input(1), node.input(2)});
}

ValueId bitwise_not(Conversion& node) {
    const ValueId x = node.input(0);
    return node.apply(BitXor, x, node.cast(node.integer(-1), node.type(x)));
}

ValueId bit_shift(Conversion& node) {
    if (node.required<std::string>("direction").empty())
        throw InputError("attribute 'direction' is empty; it must be 'LEFT' or 'RIGHT'");
    return binary(node,
                  node.choice("direction", {"LEFT", "RIGHT"}) == "LEFT" ? ShiftLeft : ShiftRight);
}

ValueId is_nan(Conversion& node) {
    return node.logical_not(node.apply(Equal, node.input(0), node.input(0)));
}

ValueId is_inf(Conversion& node) {
    node.keep_exact();
    const ValueId x = node.input(0);
    const auto equals = [&](std::string_view wanted, float bound) {
        // Nothing equals NaN.
        const float never = std::numeric_limits<float>::quiet_NaN();
        return node.apply(Equal, x, node.number(node.flag(wanted, true) ? bound : never, x));
    };
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const ValueId negative = equals("detect_negative", -infinity);
    return node.apply(Max, negative, equals("detect_positive", infinity));
}

} // namespace ane::importer::operators
