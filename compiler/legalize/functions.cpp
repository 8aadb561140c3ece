// SPDX-License-Identifier: MIT
// Functions that no single table can hold, built from those that one can.
#include "compiler/legalize/rules.hpp"
#include "compiler/support/half.hpp"

#include <cmath>
#include <limits>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;
using enum Binary::Kind;
using enum Unary::Kind;

namespace {

ValueId whole_power(Rewriter& graph, ValueId x, int exponent) {
    if (exponent == 1)
        return x;
    const ValueId root = whole_power(graph, x, exponent / 2);
    const ValueId square = graph.binary(Mul, root, root);
    return exponent % 2 != 0 ? graph.binary(Mul, square, x) : square;
}

/// No table mode takes a logarithm apart by its exponent, but the square root's does. Three roots
/// bring any input within the table's 0 to 4, and a step of Newton's method wins back the digits
/// that they cost: y + x / exp(y) - 1. Taken in halves, exp(y) stays within fp16.
ValueId logarithm(Rewriter& graph, ValueId x) {
    const ValueId root = graph.unary(Sqrt, graph.unary(Sqrt, graph.unary(Sqrt, x)));
    const ValueId eighth = graph.unary(Log, root);
    const ValueId half = graph.unary(Exp, graph.by_scalar(Mul, eighth, -4));
    const ValueId ratio = graph.binary(Mul, graph.binary(Mul, x, half), half);
    return graph.binary(Add, graph.by_scalar(Mul, eighth, 8), graph.by_scalar(Add, ratio, -1));
}

ValueId exponential_unit(Rewriter& graph, ValueId x, const Unary& elu) {
    const ValueId negative =
        graph.add(Unary{Clip, -std::numeric_limits<float>::infinity(), 0}, {x});
    const ValueId power = graph.unary(Exp, graph.by_scalar(Mul, negative, elu.beta));
    const ValueId below = graph.by_scalar(Mul, graph.by_scalar(Add, power, -1), elu.alpha);
    return graph.binary(Add, below, graph.unary(Relu, x));
}

/// Squaring last puts off overflow until the result itself is too large.
ValueId hyperbolic(Rewriter& graph, ValueId x, Binary::Kind combination) {
    const auto half_power = [&](float sign) {
        const ValueId root = graph.unary(Exp, graph.by_scalar(Mul, x, sign / 2));
        return graph.binary(Mul, root, graph.by_scalar(Mul, root, 0.5F));
    };
    const ValueId rising = half_power(1);
    return graph.binary(combination, rising, half_power(-1));
}

} // namespace

Replacement expand_power(Rewriter& graph, const Node& node) {
    if (!is_binary(node, Pow))
        return std::nullopt;
    const ValueId x = node.inputs[0];
    if (graph.constant(x))
        return graph.unary(Exp, graph.binary(Mul, node.inputs[1], graph.unary(Log, x)));
    const float exponent = graph.constant(node.inputs[1])->floats[0];
    ValueId power = graph.add_constant(x, {}, {1});
    if (exponent != std::floor(exponent))
        power = graph.unary(Exp, graph.by_scalar(Mul, graph.unary(Log, x), exponent));
    else if (exponent != 0)
        power = whole_power(graph, exponent < 0 ? graph.unary(Reciprocal, x) : x,
                            int(std::abs(exponent)));
    const Shape shape = graph.shape(node.output);
    return graph.shape(power) == shape ? power : graph.add(Expand{shape}, {power});
}

Replacement expand_function(Rewriter& graph, const Node& node) {
    const auto* function = as<Unary>(node);
    if (!function)
        return std::nullopt;
    const ValueId x = node.inputs[0];
    const auto gated = [&](ValueId gate) { return graph.binary(Mul, x, gate); };
    switch (function->kind) {
    case Log:
        return logarithm(graph, x);
    case Elu:
        return exponential_unit(graph, x, *function);
    case Sinh:
        return hyperbolic(graph, x, Sub);
    case Cosh:
        return hyperbolic(graph, x, Add);
    case Mish:
        return gated(graph.unary(Tanh, graph.unary(Softplus, x)));
    case HardSwish:
        return gated(graph.add(Unary{HardSigmoid, 1.0F / 6, 0.5F}, {x}));
    case Softsign:
        return gated(graph.unary(Reciprocal, graph.by_scalar(Add, graph.unary(Abs, x), 1)));
    case GeluTanh: // it is closer to Gelu than any table
        return graph.unary(Gelu, x);
    default:
        return std::nullopt;
    }
}

Replacement split_subnormal_factor(Rewriter& graph, const Node& node) {
    if (!is_binary(node, Binary::Kind::Mul) || !graph.constant(node.inputs[1]))
        return std::nullopt;
    const float largest = largest_magnitude(graph.constant(node.inputs[1])->floats);
    if (largest == 0 || largest >= half_min_normal)
        return std::nullopt;
    Node enlarged = node;
    enlarged.inputs[1] = graph.by_scalar(Binary::Kind::Mul, node.inputs[1], 1 / half_min_normal);
    return graph.by_scalar(Binary::Kind::Mul, graph.add(enlarged), half_min_normal);
}

} // namespace ane::legalize
