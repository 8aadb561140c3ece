// SPDX-License-Identifier: MIT
// The accumulator rounds each product to 2^-16 and overflows at 32768. Its error is absolute, so
// small sums suffer, and long ones most.
#include "compiler/graph/summary.hpp"
#include "compiler/precision/precision.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/half.hpp"
#include "compiler/support/parallel.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <numbers>

namespace ane::precision {

using namespace graph;
using namespace rewrite;

namespace {

/// Where boosted sums peak: far above the accumulator's step, and 256 times below its limit.
constexpr double boosted_peak = 128;
/// Sums that peak above this are scaled down to it, which also leaves room for partial sums.
constexpr double highest_peak = target::accumulator_limit / 4;

/// What calibration saw of a product of two computed tensors.
struct ProductRanges {
    std::array<float, 2> sides = {};
    float result = 0;
};

/// Against inputs of about 1, the accumulator's step costs such weights more than fp16 itself does.
bool has_small_weights(const Tensor& weights) {
    return weights.floats.summary().root_mean_square() < 0x1p-7;
}

/// How many times the size of its inputs a layer's results may be made, where that is worth the
/// risk: in a long product, whose error grows with its length, and for small weights with a bias,
/// if the layer does enough work to pay for the extra task. 0 for any other layer.
double daring_gain(const Tensor& weights, bool biased) {
    const int64_t length = std::ssize(weights.floats) / weights.shape[0];
    const bool is_long = length == weights.shape[1] && length >= (biased ? 2048 : 1024);
    return std::max(is_long ? std::min(double(length) / 256, 16.0) : 0,
                    biased && length >= 64 && has_small_weights(weights) ? 8.0 : 0);
}

struct FilterSums {
    double squares = 0;
    double magnitudes = 0;
    double sum = 0;
};

constexpr int64_t filters_together = 64;

/// For at most `filters_together` rows, which are summed side by side.
std::vector<FilterSums> sums_of(const FloatView& filters) {
    constexpr int64_t piece_terms = 64;
    std::array<float, piece_terms* filters_together> piece = {};
    std::array<double, filters_together> squares = {};
    std::array<double, filters_together> magnitudes = {};
    std::array<double, filters_together> sums = {};
    const FloatView by_term = filters.transposed();
    for (int64_t first = 0; first < filters.columns; first += piece_terms) {
        const int64_t terms = std::min(piece_terms, filters.columns - first);
        by_term.copy_to({first, terms, 0, filters.rows}, piece.data(), filters_together);
        for (int64_t term = 0; term < terms; ++term) {
            for (int64_t filter = 0; filter < filters.rows; ++filter) {
                const double weight = piece[term * filters_together + filter];
                squares[filter] += weight * weight;
                magnitudes[filter] += std::abs(weight);
                sums[filter] += weight;
            }
        }
    }
    std::vector<FilterSums> result(filters.rows);
    for (int64_t filter = 0; filter < filters.rows; ++filter)
        result[filter] = {squares[filter], magnitudes[filter], sums[filter]};
    return result;
}

/// Without samples, only the weights bound the sums. Uncorrelated inputs may normally come out as
/// large as they went in, and the worst case, all signs agreeing, 8 times as large.
double boost_from_weights(const Rewriter& graph, const Node& conv) {
    const Tensor& weights = *graph.constant(conv.inputs[1]);
    const bool biased = conv.inputs.size() > 2;
    const double daring = daring_gain(weights, biased);
    // A post-scale that is set was chosen with its weights.
    if ((biased && daring == 0) || std::get<Conv>(conv.op).scale != 1)
        return 1;
    const double allowed = std::max(daring * std::numbers::sqrt2, 1.0); // to round to nearest
    const FloatView filters = as_matrix(weights.floats, weights.shape[0]);
    std::vector<double> gains(ceil_div(filters.rows, filters_together));
    std::atomic<bool> has_room = true;
    parallel_for(std::ssize(gains), threads_for(filters.size()), [&](int64_t part) {
        if (!has_room)
            return;
        const int64_t first = part * filters_together;
        const int64_t count = std::min(filters_together, filters.rows - first);
        for (const auto& [squares, magnitudes, sum] :
             sums_of(filters.block(first, count, 0, filters.columns))) {
            const bool signs_may_agree = daring == 0 || std::abs(sum) > magnitudes / 2;
            gains[part] = std::max({gains[part], std::sqrt(squares), std::abs(sum) / 4,
                                    signs_may_agree ? allowed * magnitudes / 8 : 0});
        }
        if (gains[part] >= allowed)
            has_room = false;
    });
    double gain = std::ranges::max(gains);
    if (biased)
        gain =
            std::max<double>(gain, largest_magnitude(graph.constant(conv.inputs[2])->floats) / 128);
    return std::max(1.0, allowed / gain);
}

/// Whether rounding each of so many products costs a sum of this size more than fp16 itself does.
bool loses_digits(double peak, double terms) {
    return peak <= std::sqrt(terms) / 32;
}

double boost_from_range(const Rewriter& graph, const Node& conv, float range) {
    const Tensor& weights = *graph.constant(conv.inputs[1]);
    double peak = range / std::get<Conv>(conv.op).scale;
    if (peak == 0)
        return 1;
    if (peak > highest_peak)
        return highest_peak / peak;
    if (conv.inputs.size() > 2) {
        // Pay for the extra task only where it helps.
        const double terms = double(weights.floats.size()) / double(weights.shape[0]);
        if (!loses_digits(peak, terms) && !has_small_weights(weights))
            return 1;
        peak += largest_magnitude(graph.constant(conv.inputs[2])->floats);
    }
    return std::max(
        1.0, std::min<double>(boosted_peak / peak, half_max / weights.floats.summary().largest));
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
    std::optional node = graph.producer(graph.before_reshapes(value));
    if (!node || !is_binary(*node, Binary::Kind::Mul))
        return std::nullopt;
    const std::optional sum = graph.producer(node->inputs[1]);
    const bool normalizes = sum && as<Reduce>(sum) &&
                            sum->activation == Unary{Unary::Kind::Reciprocal} &&
                            graph.shape(sum->output).back() == 1 &&
                            graph.shape(node->output).back() == graph.shape(value).back();
    return normalizes ? node : std::nullopt;
}

Replacement scale_product(Rewriter& graph, const Node& node, std::optional<ProductRanges> ranges) {
    const auto terms = double(graph.shape(node.inputs[0]).back());
    std::optional softmax = normalization_behind(graph, node.inputs[0]);
    const auto size = [&](size_t side) { return element_count(graph.shape(node.inputs[side])); };
    const size_t side = !softmax && size(1) < size(0) ? 1 : 0;
    double wanted = 1;
    if (ranges && ranges->result > highest_peak)
        wanted = highest_peak / ranges->result;
    else if (ranges && ranges->result > 0 && loses_digits(ranges->result, terms))
        wanted = std::clamp(
            std::min(boosted_peak / ranges->result, boosted_peak * 16 / ranges->sides.at(side)),
            1.0, 1.0 / half_min_normal);
    else if (!ranges && softmax) // its rows add up to 1, so values below 1024 cannot overflow
        wanted = std::clamp(terms / 32, 1.0, 32.0);
    if (wanted >= 1 && wanted < 4)
        return std::nullopt;
    const float boost = std::ldexp(1.0F, std::ilogb(wanted));
    Node product = node;
    ValueId& factor = softmax ? softmax->inputs[1] : product.inputs[side];
    factor = graph.by_scalar(Binary::Kind::Mul, factor, boost);
    if (softmax)
        product.inputs[0] = graph.reshape(graph.add(*softmax), graph.shape(node.inputs[0]));
    return graph.by_scalar(Binary::Kind::Mul, graph.add(product), 1 / boost);
}

Replacement scale_convolution(Rewriter& graph, const Node& node, std::span<const float> ranges) {
    const auto* conv = as<Conv>(node);
    if (!conv)
        return std::nullopt;
    const double wanted = ranges.empty() ? boost_from_weights(graph, node)
                                         : boost_from_range(graph, node, ranges[node.output]);
    const double possible = std::min<double>(wanted, conv->scale / half_min_normal);
    if (!std::isfinite(wanted) || (wanted >= 1 && possible < 2))
        return std::nullopt;
    return boosted(graph, node, std::ldexp(1.0F, std::ilogb(possible)));
}

} // namespace

void scale_sums(Graph& graph, const NodeFilter& on_engine, std::span<const float> ranges) {
    const auto range_of = [&](ValueId id) {
        const auto& constant = graph[id].constant;
        return constant ? largest_magnitude(constant->floats) : ranges[id];
    };
    std::map<ValueId, ProductRanges> products;
    for (const Node& node : graph.nodes)
        if (as<MatMul>(node) && !ranges.empty())
            products[node.output] = {{range_of(node.inputs[0]), range_of(node.inputs[1])},
                                     ranges[node.output]};
    const Rule rule = [&](Rewriter& rewriter, const Node& node) -> Replacement {
        if (as<MatMul>(node))
            return scale_product(rewriter, node,
                                 ranges.empty() ? std::nullopt
                                                : std::optional(products.at(node.output)));
        return scale_convolution(rewriter, node, ranges);
    };
    apply(graph, {&rule, 1}, on_engine, Added::Kept);
}

} // namespace ane::precision
