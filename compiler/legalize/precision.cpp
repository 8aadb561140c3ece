// SPDX-License-Identifier: MIT
// Keeps small numbers out of the range in which fp16 and the accumulator lose them. The accumulator
// rounds each product to 2^-16, so its error is absolute, and small sums suffer.
#include "compiler/legalize/rules.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>
#include <cmath>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;

namespace {

/// Where boosted sums peak: far above the accumulator's step, and 256 times below its limit.
constexpr double boosted_peak = 128;
/// Below this, the error of one table for SiLU or GELU is more than about 1% of a typical result.
constexpr float small_gate_range = 3;
/// From here, an input and its gate would take half of L2, or else triple the traffic.
constexpr int64_t large_gate_bytes = ANE_L2_BYTES / 4;

/// Without samples, only the weights bound the sums. Uncorrelated inputs may come out as large as
/// they went in, and the worst case, all signs agreeing, 8 times as large.
double boost_from_weights(const Rewriter& graph, const Node& conv) {
    // A bias costs an extra task, and a post-scale that is set was chosen with its weights.
    if (conv.inputs.size() > 2 || std::get<Conv>(conv.op).scale != 1)
        return 1;
    const Tensor& weights = *graph.constant(conv.inputs[1]);
    const size_t length = weights.floats.size() / weights.shape[0];
    double gain = 0;
    for (size_t first = 0; first < weights.floats.size() && gain < 1; first += length) {
        double squares = 0;
        double magnitudes = 0;
        for (const double weight : std::span(weights.floats).subspan(first, length)) {
            squares += weight * weight;
            magnitudes += std::abs(weight);
        }
        gain = std::max({gain, std::sqrt(squares), magnitudes / 8});
    }
    return 1 / gain;
}

/// Whether rounding each of so many products costs a sum of this size more than fp16 itself does.
bool loses_digits(double peak, double terms) {
    return peak <= std::sqrt(terms) / 32;
}

double boost_from_range(const Rewriter& graph, const Node& conv, float range) {
    const Tensor& weights = *graph.constant(conv.inputs[1]);
    double peak = range / std::get<Conv>(conv.op).scale;
    if (conv.inputs.size() > 2) {
        // Pay for the extra task only where it helps.
        const double terms = double(weights.floats.size()) / double(weights.shape[0]);
        if (!loses_digits(peak, terms))
            return 1;
        peak += largest_magnitude(graph.constant(conv.inputs[2])->floats);
    }
    return std::min<double>(boosted_peak / peak, half_max / largest_magnitude(weights.floats));
}

/// Multiplies the sums by a power of two, and takes it out again exactly.
ValueId boosted(Rewriter& graph, Node conv, float boost) {
    for (ValueId& coefficients : std::span(conv.inputs).subspan(1))
        coefficients = graph.by_scalar(Binary::Kind::Mul, coefficients, boost);
    if (conv.inputs.size() == 2) {
        std::get<Conv>(conv.op).scale /= boost;
        return graph.add(conv);
    }
    // The order of bias and post-scale is unknown, so this takes a task of its own.
    std::optional<Unary> after;
    if (conv.activation && conv.activation->kind != Unary::Kind::Relu)
        std::swap(after, conv.activation);
    const ValueId restored = graph.by_scalar(Binary::Kind::Mul, graph.add(conv), 1 / boost);
    return after ? graph.add(*after, {restored}) : restored;
}

/// The last step of a softmax along the value's rows, which multiplies by one over their sums.
std::optional<Node> normalization_behind(const Rewriter& graph, ValueId value) {
    std::optional node = graph.producer(value);
    if (!node || !is_binary(*node, Binary::Kind::Mul))
        return std::nullopt;
    const std::optional sum = graph.producer(node->inputs[1]);
    const bool normalizes = sum && as<Reduce>(sum) &&
                            sum->activation == Unary{Unary::Kind::Reciprocal} &&
                            graph.shape(sum->output).back() == 1;
    return normalizes ? node : std::nullopt;
}

} // namespace

Replacement boost_small_product(Rewriter& graph, const Node& node,
                                std::optional<ProductRanges> ranges) {
    const auto terms = double(graph.shape(node.inputs[0]).back());
    std::optional softmax = normalization_behind(graph, node.inputs[0]);
    double wanted = 1;
    if (ranges && ranges->result > 0 && loses_digits(ranges->result, terms))
        wanted = std::min({boosted_peak / ranges->result, boosted_peak * 16 / ranges->left,
                           1.0 / half_min_normal});
    else if (!ranges && softmax) // its rows add up to 1, so values below 1024 cannot overflow
        wanted = std::min(terms / 32, 32.0);
    if (wanted < 4)
        return std::nullopt;
    const float boost = std::ldexp(1.0F, std::ilogb(wanted));
    Node product = node;
    ValueId& factor = softmax ? softmax->inputs[1] : product.inputs[0];
    factor = graph.by_scalar(Binary::Kind::Mul, factor, boost);
    if (softmax)
        product.inputs[0] = graph.add(*softmax);
    return graph.by_scalar(Binary::Kind::Mul, graph.add(product), 1 / boost);
}

Replacement boost_small_sums(Rewriter& graph, const Node& node, std::optional<float> range) {
    const auto* conv = as<Conv>(node);
    if (!conv)
        return std::nullopt;
    const double wanted =
        range ? boost_from_range(graph, node, *range) : boost_from_weights(graph, node);
    const double possible = std::min<double>(wanted, conv->scale / half_min_normal);
    if (!std::isfinite(wanted) || range == 0.0F || possible < 2)
        return std::nullopt;
    return boosted(graph, node, std::ldexp(1.0F, std::ilogb(possible)));
}

// Between knots a table follows a chord, so near zero these two functions get the wrong slope. In a
// factor of the input, the same error shrinks with the input.
Replacement split_gate(Rewriter& graph, const Node& node, std::optional<float> range) {
    using enum Unary::Kind;
    const auto* alone = as<Unary>(node);
    const std::optional function = alone ? *alone : node.activation;
    if (!function || (function->kind != Silu && function->kind != Gelu))
        return std::nullopt;
    const int64_t bytes = element_count(graph.shape(node.output)) * target::element_bytes;
    if (range ? *range >= small_gate_range : bytes >= large_gate_bytes)
        return std::nullopt;
    ValueId x = node.inputs[0];
    if (!alone) {
        Node bare = node;
        bare.activation.reset();
        const Replacement boosted_sums = boost_small_sums(graph, bare, range);
        x = boosted_sums ? *boosted_sums : graph.add(bare);
    }
    const Unary gate = {function->kind == Silu ? Sigmoid : NormalCdf};
    return graph.binary(Binary::Kind::Mul, x, graph.add(gate, {x}));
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
