// SPDX-License-Identifier: MIT
// Recognises the functions that exporters write out as several operations.
#include "compiler/fuse/rules.hpp"
#include "compiler/target/limits.hpp"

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

std::optional<Node> binary_behind(const Rewriter& graph, ValueId value, Binary::Kind kind) {
    const std::optional node = graph.producer(value);
    return node && is_binary(*node, kind) ? node : std::nullopt;
}

/// A value as a number times other values, however its multiplications are bracketed.
struct Product {
    float coefficient = 1;
    std::vector<ValueId> factors;
};

/// Does not look inside `opaque`.
void add_factors(const Rewriter& graph, ValueId value, std::optional<ValueId> opaque, int depth,
                 Product& product) {
    const std::optional node = binary_behind(graph, value, Binary::Kind::Mul);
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
    const std::optional node = binary_behind(graph, value, Binary::Kind::Mul);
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
        inner ? binary_behind(graph, *inner, Binary::Kind::Add) : std::nullopt;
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
    const std::optional sum = binary_behind(graph, value, Binary::Kind::Add);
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

Replacement recognize_rsqrt(Rewriter& graph, const Node& node) {
    const std::optional root = graph.producer(node.inputs[0]);
    if (!is_unary(node, Unary::Kind::Reciprocal) || !root || !is_unary(root, Unary::Kind::Sqrt))
        return std::nullopt;
    return graph.add(Unary{Unary::Kind::Rsqrt}, root->inputs);
}

// The heart of layer and RMS normalisation, which the planar engine does in one task.
Replacement recognize_inverse_rms(Rewriter& graph, const Node& node) {
    if (!is_unary(node, Unary::Kind::Rsqrt))
        return std::nullopt;
    const std::optional sum = binary_behind(graph, node.inputs[0], Binary::Kind::Add);
    const std::optional epsilon = sum ? graph.scalar(sum->inputs[1]) : 0.0F;
    std::optional mean = graph.producer(sum ? sum->inputs[0] : node.inputs[0]);
    const auto* reduce = as<Reduce>(mean);
    if (!epsilon || !mean || !reduce || reduce->kind != Reduce::Kind::Mean)
        return std::nullopt;
    const std::optional square = binary_behind(graph, mean->inputs[0], Binary::Kind::Mul);
    const Shape shape = graph.shape(mean->inputs[0]);
    std::vector<int64_t> axes = reduce->axes;
    std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
    if (!square || square->inputs[0] != square->inputs[1] || axes.size() != 1 ||
        shape[axes[0]] > target::max_extent)
        return std::nullopt;
    mean->op = Reduce{Reduce::Kind::MeanSquare, axes};
    mean->inputs = {square->inputs[0]};
    mean->activation = Unary{Unary::Kind::Rsqrt, *epsilon};
    return graph.add(*mean);
}

} // namespace ane::fuse
