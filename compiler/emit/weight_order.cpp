// SPDX-License-Identifier: MIT
#include "compiler/emit/weight_order.hpp"

#include <algorithm>

namespace ane::emit {

using namespace target;

namespace {

/// So many inputs of every channel are taken together, to stay in the cache.
constexpr int64_t block_inputs = 64;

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

} // namespace

std::vector<float> in_stream_order(const Convolution& conv, ChannelRun run, int64_t width) {
    const int64_t inputs = conv.weights->shape[1];
    const int64_t taps = conv.rows.taps * conv.columns.taps;
    const int64_t slots = conv.rows.padded_taps() * conv.columns.padded_taps();
    const int64_t results = conv.results_per_position();
    std::vector<float> values(inputs * slots * width);
    for (int64_t result = 0; result < results; ++result) {
        const std::vector<int64_t> order = tap_order(conv.rows, conv.columns, result);
        for (int64_t first = 0; first < inputs; first += block_inputs) {
            const int64_t end = std::min(inputs, first + block_inputs);
            for (int64_t channel = 0; channel < run.count; ++channel) {
                const float* from = &conv.weights->floats[(run.first + channel) * inputs * taps];
                const float factor = conv.channel_scales
                                         ? 1 / conv.channel_scales->divisors[run.first + channel]
                                         : 1;
                for (int64_t slot = 0; slot < slots; ++slot) {
                    float* to = &values[slot * width + channel * results + result];
                    const int64_t tap = order[slot];
                    for (int64_t input = first; input < end && tap != added_tap; ++input)
                        to[input * slots * width] = from[input * taps + tap] * factor;
                }
            }
        }
    }
    return values;
}

} // namespace ane::emit
