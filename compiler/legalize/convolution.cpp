// SPDX-License-Identifier: MIT
// Brings products and convolutions within the windows and memories of the hardware.
#include "compiler/legalize/rules.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/evidence.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;

namespace {

const Sweep& sweep_of(const Node& conv, int64_t axis) {
    return std::get<Conv>(conv.op).sweep.at(axis - row_axis);
}

/// The hardware has no dilation, so its window spans the gaps between the taps.
target::Window window_of(const Rewriter& graph, const Node& conv, int64_t axis) {
    const Sweep& sweep = sweep_of(conv, axis);
    return {reach(graph.shape(conv.inputs[1])[axis], sweep), sweep.stride, sweep.pad_before};
}

/// Whether the hardware can slide the window along this axis itself.
bool is_native(const Rewriter& graph, const Node& conv, int64_t axis) {
    const auto [taps, stride, pad] = window_of(graph, conv, axis);
    const int64_t input = graph.shape(conv.inputs[0])[axis];
    const int64_t output = graph.shape(conv.output)[axis];
    if (taps == 1 && stride == 1 && input == output)
        return true; // scheduling can cut such an axis anywhere
    const int64_t pad_after = (output - 1) * stride + taps - pad - input;
    return taps <= (axis == row_axis ? target::max_kernel_height : target::max_kernel_width) &&
           stride <= target::max_stride && pad < taps && pad_after < taps &&
           std::max(input, output) <= target::max_extent;
}

/// Copies what each tap sees along `axis` into a channel of its own, leaving a window of one tap.
/// This serves any size, stride, dilation and padding, at the price of those copies.
ValueId unfold(Rewriter& graph, Node conv, int64_t axis) {
    Sweep& sweep = std::get<Conv>(conv.op).sweep.at(axis - row_axis);
    Shape kernel = graph.shape(conv.inputs[1]);
    const int64_t taps = kernel[axis];
    Shape unfolded = graph.shape(conv.inputs[0]);
    unfolded[axis] = graph.shape(conv.output)[axis];

    std::vector<ValueId> seen =
        window_taps(graph, conv.inputs[0], axis, taps, sweep, unfolded[axis], 0);
    // Each channel's taps go together, so that groups stay consecutive.
    for (ValueId& tap : seen)
        tap = graph.reshape(tap, {unfolded[0], unfolded[1], 1, unfolded[2], unfolded[3]});
    unfolded[channel_axis] *= taps;
    conv.inputs[0] = graph.reshape(graph.add(Concat{channel_axis + 1}, seen), unfolded);

    if (axis == column_axis)
        conv.inputs[1] = graph.transpose(conv.inputs[1], {0, 1, 3, 2});
    kernel[channel_axis] *= taps;
    kernel[axis] = 1;
    conv.inputs[1] = graph.reshape(conv.inputs[1], kernel);
    sweep = {};
    return graph.add(conv);
}

int64_t input_channel_limit(const Rewriter& graph, const Node& node) {
    const target::Window rows = window_of(graph, node, row_axis);
    const target::Window columns = window_of(graph, node, column_axis);
    const auto plane = [&](ValueId value) {
        return target::Plane{graph.shape(value)[row_axis], graph.shape(value)[column_axis]};
    };
    return std::min(target::kernel_memory_channels(rows, columns),
                    target::l2_channels(rows, columns, plane(node.inputs[0]), plane(node.output)));
}

} // namespace

Replacement multiply_by_convolving(Rewriter& graph, const Node& node) {
    if (!as<MatMul>(node))
        return std::nullopt;
    const Shape left = graph.shape(node.inputs[0]);
    const int64_t depth = left.back();
    const int64_t outputs = graph.shape(node.output).back();
    // The matrix's rows become the pixels of an image, and its columns that image's channels.
    const int64_t pixels = element_count(left) / depth;
    const int64_t width = left.end()[-2] > 1 ? left.end()[-2] : pixels;
    const int64_t height = pixels / width;

    std::vector<ValueId> inputs = node.inputs;
    inputs[0] = graph.transpose(graph.reshape(inputs[0], {1, height, width, depth}), {0, 3, 1, 2});
    inputs[1] = graph.reshape(graph.transpose(inputs[1], {1, 0}), {outputs, depth, 1, 1});
    const ValueId image = graph.add(Conv{}, inputs, node.activation);
    return graph.reshape(graph.transpose(image, {0, 2, 3, 1}), graph.shape(node.output));
}

Replacement unfold_window(Rewriter& graph, const Node& node, bool attested_only) {
    if (!as<Conv>(node))
        return std::nullopt;
    const target::Window rows = window_of(graph, node, row_axis);
    const target::Window columns = window_of(graph, node, column_axis);
    // Columns first: their copies transpose, so they should see the smaller tensor.
    if (!is_native(graph, node, column_axis) ||
        (attested_only && !target::guess_about_columns(columns).empty()))
        return unfold(graph, node, column_axis);
    if (!is_native(graph, node, row_axis) ||
        (attested_only && !target::guess_about_rows(rows, columns).empty()))
        return unfold(graph, node, row_axis);
    return std::nullopt;
}

Replacement fill_dilation(Rewriter& graph, const Node& node) {
    if (!as<Conv>(node))
        return std::nullopt;
    for (const int64_t axis : {row_axis, column_axis}) {
        Shape kernel = graph.shape(node.inputs[1]);
        const int64_t span = window_of(graph, node, axis).taps;
        if (span == kernel[axis])
            continue;
        // Follow every tap with zeros, then drop those after the last.
        const int64_t dilation = sweep_of(node, axis).dilation;
        Shape split = kernel;
        split.insert(split.begin() + axis + 1, 1);
        const ValueId spaced =
            graph.pad(graph.reshape(node.inputs[1], split), axis + 1, 0, dilation - 1, 0);
        kernel[axis] *= dilation;
        Node dense = node;
        dense.inputs[1] = graph.slice(graph.reshape(spaced, kernel), axis, 0, span);
        std::get<Conv>(dense.op).sweep.at(axis - row_axis).dilation = 1;
        return graph.add(dense);
    }
    return std::nullopt;
}

Replacement split_input_channels(Rewriter& graph, const Node& node) {
    const auto* conv = as<Conv>(node);
    if (!conv)
        return std::nullopt;
    const int64_t channels = graph.shape(node.inputs[1])[channel_axis];
    const int64_t parts = ceil_div(channels, input_channel_limit(graph, node));
    if (parts == 1)
        return std::nullopt;

    const Shape x = graph.shape(node.inputs[0]);
    const ValueId grouped =
        graph.reshape(node.inputs[0], {x[0], conv->groups, channels, x[2], x[3]});
    const auto partial_sum = [&](int64_t part) {
        const int64_t first = channels * part / parts;
        const int64_t count = channels * (part + 1) / parts - first;
        std::vector<ValueId> inputs = node.inputs;
        inputs[0] = graph.reshape(graph.slice(grouped, channel_axis + 1, first, count),
                                  {x[0], conv->groups * count, x[2], x[3]});
        inputs[1] = graph.slice(inputs[1], channel_axis, first, count);
        if (part != 0)
            inputs.resize(2); // the bias counts once
        return graph.add(*conv, inputs);
    };
    ValueId sum = partial_sum(0);
    for (int64_t part = 1; part < parts; ++part)
        sum = graph.binary(Binary::Kind::Add, sum, partial_sum(part));
    return node.activation ? graph.add(*node.activation, {sum}) : sum;
}

} // namespace ane::legalize
