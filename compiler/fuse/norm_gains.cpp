// SPDX-License-Identifier: MIT
// Saves passes over a norm's result, where that goes into a product with weights.
#include "compiler/fuse/fuse.hpp"
#include "compiler/fuse/rules.hpp"
#include "compiler/graph/summary.hpp"
#include "compiler/rewrite/pixels.hpp"
#include "compiler/target/limits.hpp"

#include <cmath>
#include <set>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;
using enum Binary::Kind;

namespace {

/// From here, the accumulator's step of 2^-16 costs a product about what fp16's rounding does.
constexpr float smallest_gain = 0x1p-7F;

/// The constant of `x + constant` or `x * constant`, if it varies along the last axis alone.
std::optional<std::vector<float>> column_values(const Rewriter& graph, const Node& node) {
    const Shape shape = graph.shape(node.output);
    const Tensor* constant = graph.constant(node.inputs[1]);
    if (!constant || constant->floats.size() == 1 || graph.shape(node.inputs[0]) != shape)
        return std::nullopt;
    return values_along(*constant, shape, std::ssize(shape) - 1);
}

/// Rows that have been divided by their size, times a gain for each column.
struct Gained {
    ValueId rows;
    std::vector<float> gains;
    int64_t terms; ///< How many elements share a divisor. None of them exceeds the root of this.
};

// Other values may be so large or small that their products need the gain applied first.
std::optional<Gained> gained_rows(const Rewriter& graph, ValueId value) {
    const std::optional scaling = graph.producer_of<Binary>(value, Mul);
    const std::optional gains = scaling ? column_values(graph, *scaling) : std::nullopt;
    if (!scaling || !gains)
        return std::nullopt;
    const std::optional division = graph.producer_of<Binary>(scaling->inputs[0], Mul);
    if (!division)
        return std::nullopt;
    // precision::protect_squares() may have put a bound or a factor on the inverse size.
    std::optional inverse = graph.producer(graph.before_reshapes(division->inputs[1]));
    if (inverse && is_any<Unary, Binary>(*inverse))
        inverse = graph.producer(inverse->inputs[0]);
    if (!inverse || !is_mean_square(*inverse))
        return std::nullopt;
    return Gained{scaling->inputs[0], *gains,
                  element_count(graph.shape(inverse->inputs[0])) /
                      element_count(graph.shape(inverse->output))};
}

Replacement fold_gain(Rewriter& graph, const Node& node) {
    if (!as<MatMul>(node) || !graph.has_weights(node))
        return std::nullopt;
    const std::optional gained = gained_rows(graph, graph.before_reshapes(node.inputs[0]));
    const Shape left = graph.shape(node.inputs[0]);
    if (!gained || std::ssize(gained->gains) != left.back())
        return std::nullopt;
    const ValueId weights = node.inputs[1];
    Node product = node;
    product.inputs[0] = graph.reshape(gained->rows, left);
    product.inputs[1] =
        graph.binary(Mul, weights, graph.add_constant(weights, {left.back(), 1}, gained->gains));
    return suit_the_engine(graph.constant(weights)->floats.summary(),
                           graph.constant(product.inputs[1])->floats.summary())
               ? Replacement(graph.add(product))
               : std::nullopt;
}

/// Every column counts, as the next weights may make up for a small gain.
bool suit_the_accumulator(const Gained& gained, std::span<const float> offsets) {
    const double largest_element = std::sqrt(double(gained.terms));
    return std::ranges::equal(gained.gains, offsets, [&](float gain, float offset) {
        return std::abs(gain) >= smallest_gain &&
               std::abs(gain) * largest_element + std::abs(offset) < target::accumulator_limit / 2;
    });
}

/// A depthwise convolution of the image that the next product will read.
Replacement apply_gain_and_offset(Rewriter& graph, const Node& node) {
    if (!is_binary(node, Add) || node.activation || !graph.sole_producer(node.inputs[0]))
        return std::nullopt;
    const std::optional offsets = column_values(graph, node);
    const std::optional gained = gained_rows(graph, node.inputs[0]);
    const Shape shape = graph.shape(node.output);
    if (!offsets || !gained || shape.size() < 2 || !suit_the_accumulator(*gained, *offsets))
        return std::nullopt;
    const ValueId x = gained->rows;
    const int64_t channels = shape.back();
    const ValueId image = graph.add(Conv{.groups = channels},
                                    {rows_as_pixels(graph, x),
                                     graph.add_constant(x, {channels, 1, 1, 1}, gained->gains),
                                     graph.add_constant(x, {channels}, *offsets)});
    return pixels_as_rows(graph, image, shape);
}

/// The values that, perhaps reshaped, are multiplied by weights.
std::set<ValueId> values_before_weights(const Graph& graph) {
    std::set<ValueId> values;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
        if ((as<MatMul>(*node) && is_single_matrix(graph[node->inputs[1]].constant.get())) ||
            (as<Reshape>(*node) && values.contains(node->output)))
            values.insert(node->inputs[0]);
    return values;
}

} // namespace

void absorb_norm_gains(Graph& graph, const NodeFilter& on_engine, bool into_weights) {
    if (std::ranges::none_of(graph.nodes, is_mean_square))
        return;
    const std::set weighed = values_before_weights(graph);
    const Rule rule = [&](Rewriter& rewriter, const Node& node) -> Replacement {
        if (const Replacement folded = into_weights ? fold_gain(rewriter, node) : std::nullopt)
            return folded;
        return weighed.contains(node.output) ? apply_gain_and_offset(rewriter, node) : std::nullopt;
    };
    apply(graph, {&rule, 1}, on_engine, Added::Kept);
}

} // namespace ane::fuse
