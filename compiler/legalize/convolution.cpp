// SPDX-License-Identifier: MIT
// Brings convolutions within the windows and memories of the hardware.
#include "compiler/legalize/rules.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/cost.hpp"
#include "compiler/target/evidence.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;

namespace {

/// The largest square window that is attested with and without a bias and a stride.
constexpr int64_t attested_taps = 3;

const Sweep& sweep_of(const Node& conv, int64_t axis) {
    return std::get<Conv>(conv.op).sweep.at(axis - row_axis);
}

/// The hardware has no dilation, so its window spans the gaps between the taps.
target::Window window_of(const Rewriter& graph, const Node& conv, int64_t axis) {
    const Sweep& sweep = sweep_of(conv, axis);
    return {reach(graph.shape(conv.inputs[1])[axis], sweep), sweep.stride, sweep.pad_before};
}

/// Whether the hardware can slide a window along this axis itself.
bool can_slide(const target::Window& window, int64_t axis, const Shape& source, const Shape& result,
               int64_t widest = target::max_kernel_width) {
    const auto [taps, stride, pad] = window;
    if (taps == 1 && stride == 1 && pad == 0 && source[axis] == result[axis])
        return true; // scheduling can cut such an axis anywhere
    const int64_t pad_after = (result[axis] - 1) * stride + taps - pad - source[axis];
    return taps <= (axis == row_axis ? target::max_kernel_height : widest) &&
           stride <= target::max_stride && pad < taps && pad_after < taps &&
           std::max(source[axis], result[axis]) <= target::max_extent;
}

/// The hardware's form of the node, without the stages that a later task can take over.
target::Convolution bare_form(const Rewriter& graph, const Node& conv) {
    target::Convolution form = target::convolution_over(
        window_of(graph, conv, row_axis), window_of(graph, conv, column_axis),
        is_depthwise(std::get<Conv>(conv.op), graph.shape(conv.inputs[1])));
    if (conv.inputs.size() > 2)
        form.bias = std::make_shared<Tensor>();
    return form;
}

bool is_native(const Rewriter& graph, const Node& conv, int64_t axis) {
    const target::Convolution form = bare_form(graph, conv);
    return can_slide(window_of(graph, conv, axis), axis, graph.shape(conv.inputs[0]),
                     graph.shape(conv.output),
                     form.paired ? form.columns.taps : target::max_kernel_width);
}

bool is_attested_window(const Rewriter& graph, const Node& conv) {
    return is_native(graph, conv, row_axis) && is_native(graph, conv, column_axis) &&
           target::is_attested({.work = bare_form(graph, conv)});
}

/// Zero taps cost nothing where the layer waits for memory anyway, unless their weights add to
/// that.
bool growing_costs_little(const Rewriter& graph, const Node& conv, int64_t taps) {
    const Shape kernel = graph.shape(conv.inputs[1]);
    const auto seconds = [&](int64_t window) {
        const int64_t terms = kernel[channel_axis] * window;
        const auto results = double(element_count(graph.shape(conv.output)));
        const auto read = double(element_count(graph.shape(conv.inputs[0])) + kernel[0] * terms);
        return target::modelled_seconds(results * double(terms),
                                        (read + results) * target::element_bytes);
    };
    return seconds(taps * taps) <=
           (1 + target::affordable_share) * seconds(kernel[row_axis] * kernel[column_axis]);
}

/// Leaves a window of one tap along `axis`. This serves any size, stride, dilation and padding, at
/// the price of a copy for each tap.
ValueId unfold(Rewriter& graph, Node conv, int64_t axis) {
    Sweep& sweep = std::get<Conv>(conv.op).sweep.at(axis - row_axis);
    Shape kernel = graph.shape(conv.inputs[1]);
    const int64_t taps = kernel[axis];
    conv.inputs[0] =
        taps_as_channels(graph, conv.inputs[0], axis, taps, sweep, graph.shape(conv.output)[axis]);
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

Replacement grow_window(Rewriter& graph, const Node& node, bool attested_only) {
    if (!as<Conv>(node) || is_attested_window(graph, node))
        return std::nullopt;
    Node grown = node;
    std::array<Sweep, 2>& sweeps = std::get<Conv>(grown.op).sweep;
    const Shape kernel = graph.shape(node.inputs[1]);
    const Shape source = graph.shape(node.inputs[0]);
    const Shape result = graph.shape(node.output);
    for (size_t i = 0; i < 2; ++i) // a window with one position can have any stride
        if (result[row_axis + i] == 1)
            sweeps.at(i).stride = sweeps.at(1 - i).stride;
    const bool pointwise = kernel[row_axis] == 1 && kernel[column_axis] == 1 &&
                           sweeps[0].pad_before == 0 && sweeps[1].pad_before == 0;
    const int64_t taps = pointwise ? 1 : attested_taps;
    if (sweeps[0].stride != sweeps[1].stride)
        return std::nullopt;

    std::array<int64_t, 2> before = {};
    for (const int64_t axis : {row_axis, column_axis}) {
        Sweep& sweep = sweeps.at(axis - row_axis);
        const int64_t added = taps - kernel[axis];
        const int64_t ahead = before.at(axis - row_axis) = added > 0 && sweep.pad_before == 0;
        sweep.pad_before += ahead;
        sweep.pad_after += added - ahead;
        const int64_t padded = source[axis] + sweep.pad_before + sweep.pad_after;
        if (added < 0 || (kernel[axis] > 1 && sweep.dilation > 1) ||
            (padded - taps) / sweep.stride + 1 != result[axis] ||
            !can_slide({taps, sweep.stride, sweep.pad_before}, axis, source, result))
            return std::nullopt;
        sweep.dilation = 1;
    }
    if (!attested_only && !growing_costs_little(graph, node, taps))
        return std::nullopt;
    for (const int64_t axis : {row_axis, column_axis}) {
        const int64_t ahead = before.at(axis - row_axis);
        grown.inputs[1] = graph.pad(grown.inputs[1], axis, ahead, taps - kernel[axis] - ahead, 0);
    }
    return graph.add(grown);
}

Replacement unfold_window(Rewriter& graph, const Node& node, bool attested_only) {
    if (!as<Conv>(node) || is_attested_window(graph, node))
        return std::nullopt;
    // Columns first: their copies transpose, so they should see the smaller tensor.
    for (const int64_t axis : {column_axis, row_axis})
        if (!is_native(graph, node, axis))
            return unfold(graph, node, axis);
    if (!attested_only)
        return std::nullopt;
    // Rows are cheaper to unfold, and what remains may then grow to an attested window.
    const target::Window columns = window_of(graph, node, column_axis);
    const bool columns_can_stay = columns.taps <= attested_taps && columns.stride == 1;
    const bool rows_are_plain = window_of(graph, node, row_axis) == target::Window{};
    return unfold(graph, node, columns_can_stay && !rows_are_plain ? row_axis : column_axis);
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
