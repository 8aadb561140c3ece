// SPDX-License-Identifier: MIT
// Recognises SiLU and GELU, which exporters write out as several operations.
#include "compiler/fuse/rules.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;

namespace {

/// Exporters round their constants differently, some to fp16.
bool is_near(std::optional<float> value, float expected) {
    return value && std::abs(*value - expected) <= 1e-3F * std::abs(expected);
}

/// A value as a number times other values, however its multiplications are bracketed.
struct Product {
    float coefficient = 1;
    std::vector<ValueId> factors;
};

/// Does not look inside `opaque`.
void add_factors(const Rewriter& graph, ValueId value, std::optional<ValueId> opaque, int depth,
                 Product& product) {
    const std::optional node = graph.producer_of<Binary>(value, Binary::Kind::Mul);
    if (const std::optional scalar = graph.scalar(value))
        product.coefficient *= *scalar;
    else if (!node || value == opaque || depth == 0)
        product.factors.push_back(value);
    else
        for (const ValueId input : node->inputs)
            add_factors(graph, input, opaque, depth - 1, product);
}

Product product_of(const Rewriter& graph, ValueId value, std::optional<ValueId> opaque = {}) {
    constexpr int deepest_pattern = 3;
    Product product;
    add_factors(graph, value, opaque, deepest_pattern, product);
    return product;
}

bool is_term(const Rewriter& graph, ValueId value, float coefficient, ValueId x, size_t power) {
    const Product product = product_of(graph, value, x);
    return is_near(product.coefficient, coefficient) &&
           product.factors == std::vector<ValueId>(power, x);
}

/// The x of `x * scale`.
std::optional<ValueId> unscaled(const Rewriter& graph, ValueId value, float scale) {
    const std::optional node = graph.producer_of<Binary>(value, Binary::Kind::Mul);
    return node && is_near(graph.scalar(node->inputs[1]), scale) ? std::optional(node->inputs[0])
                                                                 : std::nullopt;
}

/// The x of `erf(x / sqrt 2)`, or of the usual approximation with tanh, which is closer to it than
/// any table.
std::optional<ValueId> normal_curve_of(const Rewriter& graph, ValueId value) {
    const std::optional curve = graph.producer(value);
    if (curve && is_unary(curve, Unary::Kind::Erf))
        return unscaled(graph, curve->inputs[0], 1 / std::numbers::sqrt2_v<float>);
    if (!curve || !is_unary(curve, Unary::Kind::Tanh))
        return std::nullopt;
    const std::optional inner =
        unscaled(graph, curve->inputs[0], std::sqrt(2 / std::numbers::pi_v<float>));
    const std::optional cubic =
        inner ? graph.producer_of<Binary>(*inner, Binary::Kind::Add) : std::nullopt;
    for (size_t i = 0; cubic && i < 2; ++i) {
        const ValueId x = cubic->inputs[i];
        if (!is_term(graph, cubic->inputs[1 - i], 0.044715F, x, 3))
            continue;
        // The importer bounds the cube, where the curve has long been level.
        const std::optional bound = graph.producer(x);
        const bool is_idle = bound && is_unary(bound, Unary::Kind::Clip) &&
                             std::min(-as<Unary>(bound)->alpha, as<Unary>(bound)->beta) >= 8;
        return is_idle ? bound->inputs[0] : x;
    }
    return std::nullopt;
}

/// A factor that turns x into `function(x) * height`.
struct Gate {
    Unary::Kind function;
    ValueId x;
    float height;
};

std::optional<Gate> gate_of(const Rewriter& graph, ValueId value) {
    if (const std::optional sigmoid = graph.sole_producer(value);
        sigmoid && is_unary(sigmoid, Unary::Kind::Sigmoid))
        return Gate{Unary::Kind::Silu, sigmoid->inputs[0], 1};
    const std::optional sum = graph.producer_of<Binary>(value, Binary::Kind::Add);
    if (!sum)
        return std::nullopt;
    const Product term = product_of(graph, sum->inputs[0]);
    if (term.factors.size() != 1 || graph.scalar(sum->inputs[1]) != term.coefficient)
        return std::nullopt;
    const std::optional x = normal_curve_of(graph, term.factors[0]);
    return x ? std::optional(Gate{Unary::Kind::Gelu, *x, 2 * term.coefficient}) : std::nullopt;
}

} // namespace

Replacement recognize_gate(Rewriter& graph, const Node& node) {
    if (!is_binary(node, Binary::Kind::Mul))
        return std::nullopt;
    for (const ValueId factor : product_of(graph, node.output).factors) {
        const std::optional gate = gate_of(graph, factor);
        if (!gate)
            continue;
        const Product product = product_of(graph, node.output, gate->x);
        if (product.coefficient * gate->height == 1 &&
            std::ranges::is_permutation(product.factors, std::array{gate->x, factor}))
            return graph.add(Unary{gate->function}, {gate->x});
    }
    return std::nullopt;
}

} // namespace ane::fuse
