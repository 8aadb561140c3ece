// SPDX-License-Identifier: MIT
#include "compiler/emit/coefficients.hpp"

#include "compiler/emit/table.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/cores.hpp"

#include <algorithm>
#include <bit>

namespace ane::emit {

using namespace target;

static_assert(std::endian::native == std::endian::little, "the streams are little-endian");

namespace {

using Stream = std::vector<std::byte>;

template <typename Element>
void append(Stream& stream, std::span<const Element> elements) {
    const auto bytes = std::as_bytes(elements);
    stream.insert(stream.end(), bytes.begin(), bytes.end());
}

void append_table(Stream& stream, const graph::Unary& function) {
    const ane_table table = make_table(function);
    std::array<uint32_t, ANE_TABLE_WORDS> words = {};
    ensure(!ane_table_pack(&table, words.data()), "a table's fields fit");
    append<uint32_t>(stream, words);
}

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

/// The weights of `run`, slot by slot, with `width` values for each slot.
std::vector<Half> interleave(const Convolution& conv, ChannelRun run, int64_t width) {
    const int64_t inputs = conv.weights->shape[1];
    const int64_t taps = conv.rows.taps * conv.columns.taps;
    const int64_t results = conv.results_per_position();
    std::vector<Half> values(inputs * conv.rows.padded_taps() * conv.columns.padded_taps() * width);
    std::vector<Half> kernel(inputs * taps);
    for (int64_t result = 0; result < results; ++result) {
        const std::vector<int64_t> order = tap_order(conv.rows, conv.columns, result);
        for (int64_t channel = 0; channel < run.count; ++channel) {
            to_half(std::span(conv.weights->floats)
                        .subspan((run.first + channel) * kernel.size(), kernel.size()),
                    kernel.data());
            int64_t position = channel * results + result;
            for (int64_t input = 0; input < inputs; ++input) {
                for (const int64_t tap : order) {
                    if (tap != added_tap)
                        values[position] = kernel[input * taps + tap];
                    position += width;
                }
            }
        }
    }
    return values;
}

/// A 3-byte length, then for every eight values a mask and those of them that are not zero.
void append_sparse(Stream& stream, std::span<const Half> values) {
    constexpr Half magnitude = 0x7fff;
    Stream body;
    for (size_t first = 0; first < values.size(); first += 8) {
        const size_t mask = body.size();
        body.emplace_back();
        for (size_t bit = 0; bit < 8 && first + bit < values.size(); ++bit) {
            if ((values[first + bit] & magnitude) != 0) {
                body[mask] |= std::byte{1} << bit;
                append(body, values.subspan(first + bit, 1));
            }
        }
    }
    for (const int shift : {0, 8, 16})
        stream.push_back(static_cast<std::byte>(body.size() >> shift));
    append<std::byte>(stream, body);
}

void append_run(Stream& stream, const Convolution& conv, const Deal& deal, ChannelRun run) {
    const int64_t results = run.count * conv.results_per_position();
    if (conv.bias) {
        std::vector<Half> bias(results);
        for (int64_t i = 0; i < results; ++i)
            bias[i] = to_half(conv.bias->floats[run.first + i / conv.results_per_position()]);
        append<Half>(stream, bias);
    }
    if (deal.sparse)
        append_sparse(stream, interleave(conv, run, deal.padded_run(results)));
    else
        append<Half>(stream, interleave(conv, run, results));
}

} // namespace

std::vector<std::byte> coefficient_stream(const Task& pass, int core) {
    const Deal deal = deal_channels(pass);
    const std::vector<ChannelRun> runs = deal.runs(core);
    Stream stream;
    if (!runs.empty() && pass.activation && pass.uses_table())
        append_table(stream, *pass.activation);
    const Convolution* conv = pass.convolution();
    for (int64_t group = 0; conv && group < pass.result.sizes[Group]; ++group) {
        const int64_t first = conv->first_channel + group * deal.channels;
        for (const ChannelRun& run : runs)
            append_run(stream, *conv, deal, {first + run.first, run.count});
        stream.resize(align_up(std::ssize(stream), ANE_DMA_ALIGNMENT));
    }
    ensure(std::ssize(stream) <= stream_limit(pass), "scheduling bounds the streams");
    return stream;
}

} // namespace ane::emit
