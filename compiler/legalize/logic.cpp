// SPDX-License-Identifier: MIT
// The engine has no known comparison or selection. Truth values are the floats 0 and 1 there.
#include "compiler/legalize/rules.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;
using enum Binary::Kind;

namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

ValueId as_float(Rewriter& graph, ValueId value) {
    return is_float(graph.type(value)) ? value : graph.add(Cast{ElementType::Float32}, {value});
}

ValueId negation(Rewriter& graph, ValueId truth) {
    return graph.by_scalar(Add, graph.by_scalar(Mul, truth, -1), 1);
}

/// The one value that a constant has throughout.
std::optional<float> uniform_value(const Rewriter& graph, ValueId value) {
    const Tensor* constant = graph.constant(value);
    if (!constant ||
        std::ranges::adjacent_find(constant->floats, std::not_equal_to()) != constant->floats.end())
        return std::nullopt;
    return constant->floats[0];
}

ValueId broadcast(Rewriter& graph, ValueId value, const Shape& shape) {
    return graph.shape(value) == shape ? value : graph.add(Expand{shape}, {value});
}

/// A threshold that would round to zero becomes the next number instead.
ValueId apart_from_zero(Rewriter& graph, ValueId value) {
    const Tensor* constant = graph.constant(value);
    if (!constant)
        return value;
    std::vector<float> thresholds = constant->floats;
    for (float& x : thresholds)
        x = x != 0 && std::abs(x) < half_min ? std::copysign(half_min, x) : x;
    return graph.add_constant(value, constant->shape, std::move(thresholds));
}

ValueId truth_of(Rewriter& graph, const Node& comparison) {
    const ValueId a = apart_from_zero(graph, as_float(graph, comparison.inputs[0]));
    const ValueId b = apart_from_zero(graph, as_float(graph, comparison.inputs[1]));
    const auto sign = [&](ValueId x, ValueId y) {
        return graph.unary(Unary::Kind::Sign, graph.binary(Sub, x, y));
    };
    if (is_binary(comparison, Less))
        return graph.unary(Unary::Kind::Relu, sign(b, a));
    if (is_binary(comparison, LessOrEqual))
        return negation(graph, graph.unary(Unary::Kind::Relu, sign(a, b)));
    if (is_nan_test(comparison)) // the engine never produces one
        return broadcast(graph, graph.add_constant(a, {}, {1}), graph.shape(a));
    if (graph.type(comparison.inputs[0]) == ElementType::Bool && graph.scalar(b) == 0.0F)
        return negation(graph, a);
    return negation(graph, graph.unary(Unary::Kind::Abs, sign(a, b)));
}

/// Minima and maxima are exact, and let no infinity through from the side that is not chosen.
ValueId select(Rewriter& graph, ValueId truth, ValueId a, ValueId b) {
    if (const std::optional fixed = uniform_value(graph, truth))
        return *fixed != 0 ? a : b;
    const auto bounded = [&](ValueId value, float sign) {
        const ValueId bound =
            graph.by_scalar(Mul, graph.by_scalar(Add, truth, -0.5F), sign * infinity);
        return graph.binary(Min, value, bound);
    };
    if (uniform_value(graph, b) == -infinity)
        return bounded(a, 1);
    if (uniform_value(graph, a) == -infinity)
        return bounded(b, -1);
    return graph.binary(Max, bounded(a, 1), bounded(b, -1));
}

ValueId as_result(Rewriter& graph, ValueId value, const Node& node) {
    const ElementType type = graph.type(node.output);
    const ValueId whole = broadcast(graph, value, graph.shape(node.output));
    return is_float(type) ? whole : graph.add(Cast{type}, {whole});
}

} // namespace

// The only casts from floats that the engine has are those that as_result() adds.
Replacement skip_truth_cast(Rewriter& graph, const Node& node) {
    const std::optional earlier = graph.producer(node.inputs[0]);
    if (!as<Cast>(node) || !earlier || !as<Cast>(earlier) || is_float(graph.type(earlier->output)))
        return std::nullopt;
    return earlier->inputs[0];
}

Replacement compare_by_subtracting(Rewriter& graph, const Node& node) {
    return is_comparison(node) ? Replacement(as_result(graph, truth_of(graph, node), node))
                               : std::nullopt;
}

Replacement select_by_bounding(Rewriter& graph, const Node& node) {
    if (!as<Where>(node))
        return std::nullopt;
    const auto input = [&](size_t index) { return as_float(graph, node.inputs[index]); };
    const ValueId truth = input(0);
    const ValueId a = input(1);
    return as_result(graph, select(graph, truth, a, input(2)), node);
}

Replacement compute_in_floats(Rewriter& graph, const Node& node) {
    if (as<Cast>(node) || is_float(graph.type(node.output)))
        return std::nullopt;
    Node in_floats = node;
    for (ValueId& input : in_floats.inputs)
        input = as_float(graph, input);
    return as_result(graph, graph.add(in_floats), node);
}

} // namespace ane::legalize
