// SPDX-License-Identifier: MIT
#include "compiler/emit/weight_order.hpp"

#include "compiler/graph/float_view.hpp"

#include <algorithm>

namespace ane::emit {

using namespace target;

namespace {

constexpr int64_t added_tap = -1;

/// For each slot of one input channel, the index of its tap in the kernel, which lies `shift`
/// columns to the right. A stride sorts the taps into phases.
std::vector<int64_t> tap_order(const Window& rows, const Window& columns, int64_t shift) {
    std::vector<int64_t> order;
    for (int64_t phase_y = 0; phase_y < rows.stride; ++phase_y)
        for (int64_t phase_x = 0; phase_x < columns.stride; ++phase_x)
            for (int64_t y = phase_y; y < rows.padded_taps(); y += rows.stride)
                for (int64_t x = phase_x - shift; x < columns.padded_taps() - shift;
                     x += columns.stride)
                    order.push_back(y < rows.taps && x >= 0 && x < columns.taps
                                        ? y * columns.taps + x
                                        : added_tap);
    return order;
}

/// A row for each tap of each input, and a column for each channel.
graph::FloatView filters_of(const Convolution& conv, ChannelRun run) {
    const graph::FloatView all = as_matrix(conv.weights->floats, conv.weights->shape[0]);
    graph::FloatView filters = all.block(run.first, run.count, 0, all.columns).transposed();
    if (!conv.channel_scales)
        return filters;
    std::vector<float> factors(run.count);
    for (int64_t channel = 0; channel < run.count; ++channel)
        factors[channel] = 1 / conv.channel_scales->divisors[run.first + channel];
    return filters.scaled(std::move(factors), {.column = 1});
}

/// Takes the order of taps in the kernel to that of slots in the stream.
void spread_taps(const Convolution& conv, std::span<const float> by_tap, int64_t channels,
                 float* out, int64_t width) {
    const int64_t taps = conv.rows.taps * conv.columns.taps;
    const int64_t results = conv.results_per_position();
    for (int64_t result = 0; result < results; ++result) {
        const std::vector<int64_t> order = tap_order(conv.rows, conv.columns, result);
        float* slot = out + result;
        for (size_t first = 0; first < by_tap.size(); first += taps * channels) {
            for (const int64_t tap : order) {
                for (int64_t channel = 0; channel < channels && tap != added_tap; ++channel)
                    slot[channel * results] = by_tap[first + tap * channels + channel];
                slot += width;
            }
        }
    }
}

} // namespace

void in_stream_order(const Convolution& conv, ChannelRun run, int64_t width,
                     const std::function<void(std::span<const float>)>& take) {
    constexpr int64_t piece_values = 4096; // which stay in the cache
    const int64_t inputs = conv.weights->shape[1];
    const int64_t taps = conv.rows.taps * conv.columns.taps;
    const int64_t slots = conv.rows.padded_taps() * conv.columns.padded_taps();
    const int64_t step = std::clamp<int64_t>(piece_values / (slots * width), 1, inputs);
    const graph::FloatView filters = filters_of(conv, run);
    std::vector<float> values(step * slots * width);
    std::vector<float> by_tap;
    for (int64_t first = 0; first < inputs; first += step) {
        const int64_t count = std::min(step, inputs - first);
        const graph::FloatView piece = filters.block(first * taps, count * taps, 0, run.count);
        if (conv.rows.stride == 1 && conv.columns.stride == 1) {
            piece.copy_to(values.data(), width);
        } else {
            by_tap.resize(piece.size());
            piece.copy_to(by_tap.data(), run.count);
            spread_taps(conv, by_tap, run.count, values.data(), width);
        }
        take(std::span(values).first(count * slots * width));
    }
}

} // namespace ane::emit
