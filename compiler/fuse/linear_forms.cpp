// SPDX-License-Identifier: MIT
// Restates operations as convolutions and products, which can then absorb their neighbours.
#include "compiler/fuse/rules.hpp"
#include "compiler/graph/allowance.hpp"
#include "compiler/graph/summary.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>
#include <cmath>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;

namespace {

ValueId swap_last_axes(Rewriter& graph, ValueId value) {
    return graph.transpose(value, last_axes_swapped(graph.shape(value).size()));
}

/// For each position of the window along one axis: its taps, over those that the average counts.
std::vector<float> edge_factors(const Pool& pool, size_t axis, int64_t input, int64_t output) {
    const Sweep& sweep = pool.sweep.at(axis);
    const int64_t low = pool.padding_counts ? -sweep.pad_before : 0;
    const int64_t high = pool.padding_counts ? input + sweep.pad_after : input;
    check_generated({output});
    spend(output * pool.window.at(axis));
    std::vector<float> factors(output);
    for (int64_t position = 0; position < output; ++position) {
        int64_t counted = 0;
        for (int64_t tap = 0; tap < pool.window.at(axis); ++tap) {
            const int64_t at = position * sweep.stride + tap * sweep.dilation - sweep.pad_before;
            counted += low <= at && at < high;
        }
        factors[position] = float(pool.window.at(axis)) / float(std::max<int64_t>(counted, 1));
    }
    return factors;
}

} // namespace

Replacement put_matrix_on_right(Rewriter& graph, const Node& node) {
    if (!as<MatMul>(node))
        return std::nullopt;
    const ValueId left = node.inputs[0];
    const ValueId right = node.inputs[1];
    if (!graph.has_weights(node) && !is_single_matrix(graph.constant(left)))
        return std::nullopt;
    if (!graph.has_weights(node))
        return swap_last_axes(graph, graph.add(MatMul{}, {swap_last_axes(graph, right),
                                                          swap_last_axes(graph, left)}));
    const Shape shape = graph.shape(right);
    if (shape.size() == 2)
        return std::nullopt;
    const ValueId matrix = graph.reshape(right, {shape.end() - 2, shape.end()});
    return graph.reshape(graph.add(MatMul{}, {left, matrix}), graph.shape(node.output));
}

Replacement pool_whole_plane(Rewriter& graph, const Node& node) {
    const auto* pool = as<Pool>(node);
    if (!pool)
        return std::nullopt;
    for (size_t i = 0; i < 2; ++i) {
        const Sweep& sweep = pool->sweep.at(i);
        if (pool->window.at(i) != graph.shape(node.inputs[0])[row_axis + i] ||
            graph.shape(node.output)[row_axis + i] != 1 || sweep.pad_before != 0 ||
            sweep.dilation != 1)
            return std::nullopt;
    }
    const auto kind = pool->kind == Pool::Kind::Max ? Reduce::Kind::Max : Reduce::Kind::Mean;
    return graph.add(Reduce{kind, {row_axis, column_axis}}, node.inputs);
}

Replacement average_by_convolving(Rewriter& graph, const Node& node) {
    const auto* pool = as<Pool>(node);
    if (!pool || pool->kind != Pool::Kind::Average)
        return std::nullopt;
    const ValueId x = node.inputs[0];
    const Shape input = graph.shape(x);
    const Shape output = graph.shape(node.output);

    // Weights of 1/n would lose small inputs to the accumulator's step, and weights of 1 would
    // overflow it with large ones. An exact power of two between them leaves room for both.
    check_generated({input[channel_axis], 1, pool->window[0], pool->window[1]});
    const int64_t taps = pool->window[0] * pool->window[1];
    const float weight = std::ldexp(1.0F, -ceil_log2(taps) / 2);
    Conv conv = {pool->sweep, input[channel_axis], 1 / (weight * float(taps))};
    for (size_t i = 0; i < 2; ++i)
        conv.sweep.at(i).pad_after += pool->overhang.at(i);
    const ValueId weights =
        graph.add_constant(x, {conv.groups, 1, pool->window[0], pool->window[1]},
                           std::vector<float>(conv.groups * taps, weight));

    const auto factors = [&](int64_t axis) {
        return graph.add_constant(x, vector_shape(output.size(), axis, output[axis]),
                                  edge_factors(*pool, axis - row_axis, input[axis], output[axis]));
    };
    const ValueId by_row = factors(row_axis);
    const ValueId correction = graph.binary(Binary::Kind::Mul, by_row, factors(column_axis));
    return graph.binary(Binary::Kind::Mul, graph.add(conv, {x, weights}), correction);
}

Replacement normalize_by_convolving(Rewriter& graph, const Node& node) {
    if (!is_binary(node, Binary::Kind::Add) || !graph.constant(node.inputs[1]))
        return std::nullopt;
    const Shape shape = graph.shape(node.output);
    const std::optional scaling = graph.sole_producer(node.inputs[0]);
    if (shape.size() != 4 || !scaling || !is_binary(*scaling, Binary::Kind::Mul) ||
        scaling->activation || node.activation || graph.shape(scaling->inputs[0]) != shape)
        return std::nullopt;
    const Tensor* gain = graph.constant(scaling->inputs[1]);
    if (!gain || gain->shape.empty()) // a scalar is cheap and exact on the planar engine
        return std::nullopt;
    const std::optional gains = values_along(*gain, shape, channel_axis);
    const std::optional offsets =
        values_along(*graph.constant(node.inputs[1]), shape, channel_axis);
    if (!gains || !offsets)
        return std::nullopt;
    // The accumulator would round small products away, and it overflows before fp16 does.
    if (summarize(*gains).root_mean_square() < 0x1p-10 ||
        largest_magnitude(*offsets) > target::accumulator_limit / 4)
        return std::nullopt;
    const ValueId x = scaling->inputs[0];
    const int64_t channels = shape[channel_axis];
    return graph.add(Conv{.groups = channels},
                     {x, graph.add_constant(x, {channels, 1, 1, 1}, *gains),
                      graph.add_constant(x, {channels}, *offsets)});
}

} // namespace ane::fuse
