// SPDX-License-Identifier: MIT
// Brings matrix products to the forms that the NE cores compute.
#include "compiler/legalize/rules.hpp"
#include "compiler/rewrite/pixels.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;

Replacement multiply_by_convolving(Rewriter& graph, const Node& node) {
    if (!as<MatMul>(node) || !graph.has_weights(node))
        return std::nullopt;
    const int64_t depth = graph.shape(node.inputs[0]).back();
    const Shape result = graph.shape(node.output);
    std::vector<ValueId> inputs = node.inputs;
    inputs[0] = rows_as_pixels(graph, inputs[0]);
    inputs[1] = graph.reshape(graph.transpose(inputs[1], {1, 0}), {result.back(), depth, 1, 1});
    return pixels_as_rows(graph, graph.add(Conv{}, inputs, node.activation), result);
}

// The windows are copied out as the columns of a matrix.
Replacement convolve_by_multiplying(Rewriter& graph, const Node& node) {
    const auto* conv = as<Conv>(node);
    const bool biased = node.inputs.size() > 2;
    if (!conv || (graph.constant(node.inputs[1]) && (!biased || graph.constant(node.inputs[2]))))
        return std::nullopt;
    const Shape result = graph.shape(node.output);
    if (biased)
        return graph.binary(Binary::Kind::Add, graph.add(*conv, {node.inputs[0], node.inputs[1]}),
                            graph.reshape(node.inputs[2], {result[channel_axis], 1, 1}));
    const Shape kernel = graph.shape(node.inputs[1]);
    ValueId windows = node.inputs[0];
    for (const int64_t axis : {row_axis, column_axis})
        windows = taps_as_channels(graph, windows, axis, kernel[axis],
                                   conv->sweep.at(axis - row_axis), result[axis]);
    const int64_t terms = element_count(kernel) / kernel[0];
    const ValueId left =
        graph.reshape(node.inputs[1], {conv->groups, kernel[0] / conv->groups, terms});
    const ValueId right = graph.reshape(
        windows, {result[0], conv->groups, terms, result[row_axis] * result[column_axis]});
    return graph.reshape(graph.add(MatMul{}, {left, right}), result);
}

Replacement stack_left_matrices(Rewriter& graph, const Node& node) {
    if (!as<MatMul>(node))
        return std::nullopt;
    const Shape left = graph.shape(node.inputs[0]);
    const Shape right = graph.shape(node.inputs[1]);
    const int64_t rows = element_count(left) / left.back();
    if (rows == left.end()[-2] || element_count(right) != left.back() * right.back())
        return std::nullopt;
    const ValueId product =
        graph.add(MatMul{}, {graph.reshape(node.inputs[0], {rows, left.back()}),
                             graph.reshape(node.inputs[1], {left.back(), right.back()})});
    return graph.reshape(product, graph.shape(node.output));
}

Replacement split_long_product(Rewriter& graph, const Node& node) {
    if (!as<MatMul>(node))
        return std::nullopt;
    const int64_t terms = graph.shape(node.inputs[0]).back();
    if (terms <= target::max_pointwise_inputs)
        return std::nullopt;
    const auto partial_sum = [&](int64_t first) {
        const auto slice = [&](ValueId side, int64_t from_end) {
            return graph.slice(side, std::ssize(graph.shape(side)) - from_end, first,
                               std::min(target::max_pointwise_inputs, terms - first));
        };
        return graph.add(MatMul{}, {slice(node.inputs[0], 1), slice(node.inputs[1], 2)});
    };
    ValueId sum = partial_sum(0);
    for (int64_t part = 1; part < ceil_div(terms, target::max_pointwise_inputs); ++part)
        sum =
            graph.binary(Binary::Kind::Add, sum, partial_sum(part * target::max_pointwise_inputs));
    return sum;
}

} // namespace ane::legalize
