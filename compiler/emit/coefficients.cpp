// SPDX-License-Identifier: MIT
#include "compiler/emit/coefficients.hpp"

#include "compiler/emit/dense_weights.hpp"
#include "compiler/emit/feedback.hpp"
#include "compiler/emit/palette.hpp"
#include "compiler/emit/table.hpp"
#include "compiler/emit/weight_order.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"
#include "compiler/support/parallel.hpp"
#include "compiler/target/cores.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

namespace ane::emit {

using namespace target;

static_assert(std::endian::native == std::endian::little, "the streams are little-endian");

namespace {

template <typename Element>
void append(Stream& stream, std::span<const Element> elements) {
    const auto bytes = std::as_bytes(elements);
    stream.insert(stream.end(), bytes.begin(), bytes.end());
}

void append_halves(std::vector<Half>& halves, std::span<const float> values) {
    halves.resize(halves.size() + values.size());
    to_half(values, halves.data() + halves.size() - values.size());
}

void pad(Stream& stream) {
    stream.resize(align_up(std::ssize(stream), ANE_DMA_ALIGNMENT));
}

void append_table(Stream& stream, const graph::Unary& function) {
    const ane_table table = make_table(function);
    std::array<uint32_t, ANE_TABLE_WORDS> words = {};
    ensure(!ane_table_pack(&table, words.data()), "a table's fields fit");
    append<uint32_t>(stream, words);
}

void append_halves(Stream& stream, std::span<const float> values) {
    std::array<Half, 2048> halves;
    for (size_t first = 0; first < values.size(); first += halves.size()) {
        const size_t count = std::min(halves.size(), values.size() - first);
        to_half(values.subspan(first, count), halves.data());
        append<Half>(stream, std::span(halves).first(count));
    }
}

/// That they are in two's complement is a guess.
void append_int8(Stream& stream, std::span<const float> values, size_t filters) {
    constexpr float offset = 128.5F; // makes truncation round to nearest
    std::vector<int8_t> whole(values.size());
    round_with_feedback(values, filters, [out = whole.data()](size_t at, float wanted) {
        const int32_t rounded = std::clamp(static_cast<int32_t>(wanted + offset), 0, 255) - 128;
        out[at] = static_cast<int8_t>(rounded);
        return float(rounded);
    });
    append<int8_t>(stream, whole);
}

/// The low half of a byte comes first. That a run's last byte is padded is a guess.
void append_indices(Stream& stream, std::vector<uint8_t> indices, int bits) {
    if (bits == 8)
        return append<uint8_t>(stream, indices);
    indices.resize(align_up(std::ssize(indices), 2));
    std::vector<uint8_t> pairs(indices.size() / 2);
    for (size_t i = 0; i < pairs.size(); ++i)
        pairs[i] = indices[2 * i] | indices[2 * i + 1] << bits;
    append<uint8_t>(stream, pairs);
}

/// A 3-byte length, then for every eight values a mask and those of them that are not zero.
void append_sparse(Stream& stream, std::span<const Half> values) {
    constexpr Half magnitude = 0x7fff;
    Stream body(values.size_bytes() + ceil_div(std::ssize(values), 8));
    std::byte* out = body.data();
    for (size_t first = 0; first < values.size(); first += 8) {
        std::byte* mask = out++;
        unsigned bits = 0;
        for (size_t bit = 0; bit < 8 && first + bit < values.size(); ++bit) {
            // Writing a zero and then over it is faster than a branch.
            const unsigned stored = (values[first + bit] & magnitude) != 0;
            std::memcpy(out, &values[first + bit], sizeof(Half));
            out += stored * sizeof(Half);
            bits |= stored << bit;
        }
        *mask = static_cast<std::byte>(bits);
    }
    body.resize(out - body.data());
    for (const int shift : {0, 8, 16})
        stream.push_back(static_cast<std::byte>(body.size() >> shift));
    append<std::byte>(stream, body);
}

/// Scales, then biases. That the two are laid out alike is a guess.
void append_channel_values(Stream& stream, const Convolution& conv, ChannelRun run) {
    std::vector<float> values;
    for (int64_t i = run.first; conv.channel_scales && i < run.first + run.count; ++i)
        values.push_back(conv.channel_scales->divisors[i] * conv.channel_scales->gain);
    for (int64_t i = run.first; conv.bias && i < run.first + run.count; ++i)
        values.insert(values.end(), conv.results_per_position(), conv.bias->floats[i]);
    append_halves(stream, values);
}

void append_weights(Stream& stream, const Convolution& conv, const Deal& deal, ChannelRun run) {
    const int64_t results = run.count * conv.results_per_position();
    if (deal.sparse) {
        std::vector<Half> halves;
        in_stream_order(conv, run, deal.padded_run(results),
                        [&](auto piece) { append_halves(halves, piece); });
        append_sparse(stream, halves);
    } else if (conv.format == WeightFormat::Int8) {
        std::vector<float> weights;
        in_stream_order(conv, run, results, [&](auto piece) {
            weights.insert(weights.end(), piece.begin(), piece.end());
        });
        append_int8(stream, weights, results);
    } else {
        in_stream_order(conv, run, results, [&](auto piece) { append_halves(stream, piece); });
    }
}

/// `runs` are those of every group in turn.
void append_groups(Stream& stream, const Convolution& conv, std::span<const ChannelRun> runs,
                   size_t runs_per_group, const std::function<void(ChannelRun)>& add_weights) {
    for (size_t i = 0; i < runs.size(); ++i) {
        append_channel_values(stream, conv, runs[i]);
        add_weights(runs[i]);
        if ((i + 1) % runs_per_group == 0)
            pad(stream);
    }
}

/// Each stream carries a palette. That those of one task may differ is a guess.
void append_with_palette(Stream& stream, const Convolution& conv, std::span<const ChannelRun> runs,
                         size_t runs_per_group) {
    std::vector<Half> weights;
    for (const ChannelRun& run : runs)
        in_stream_order(conv, run, run.count, [&](auto piece) { append_halves(weights, piece); });
    const int64_t slots = conv.rows.padded_taps() * conv.columns.padded_taps();
    const int bits = index_bits(conv.format);
    const Palette palette(weights, size_t{1} << bits, slots > conv.rows.taps * conv.columns.taps);
    append<Half>(stream, palette.entries());
    pad(stream);
    std::span<const Half> left = weights;
    append_groups(stream, conv, runs, runs_per_group, [&](ChannelRun run) {
        const size_t count = run.count * conv.weights->shape[1] * slots;
        append_indices(stream, palette.indices(left.first(count), run.count), bits);
        left = left.subspan(count);
    });
}

/// Dense weights get only their room, which is added to `places`. The stream has the capacity.
void append_core(Stream& stream, const Task& pass, const Deal& deal,
                 std::span<const ChannelRun> dealt, std::vector<RunPlace>& places) {
    const Convolution& conv = *pass.convolution();
    std::vector<ChannelRun> runs;
    for (int64_t group = 0; group < pass.result.sizes[Group]; ++group)
        for (const ChannelRun& run : dealt)
            runs.push_back({conv.first_channel + group * deal.channels + run.first, run.count});
    if (index_bits(conv.format) > 0)
        return append_with_palette(stream, conv, runs, dealt.size());
    const size_t filter_bytes = conv.weights->floats.size() / conv.weights->shape[0] * sizeof(Half);
    append_groups(stream, conv, runs, dealt.size(), [&](ChannelRun run) {
        if (!has_dense_weights(conv))
            return append_weights(stream, conv, deal, run);
        places.push_back({run, stream.data() + stream.size()});
        stream.resize(stream.size() + run.count * filter_bytes);
    });
}

} // namespace

std::array<Stream, ANE_CORE_COUNT> coefficient_streams(const Task& pass) {
    const Deal deal = deal_channels(pass);
    const Convolution* conv = pass.convolution();
    const bool dense = conv && has_dense_weights(*conv);
    const int64_t longest = longest_stream_bytes(pass);
    Stream table;
    if (pass.activation && pass.uses_table())
        append_table(table, *pass.activation);
    std::array<Stream, ANE_CORE_COUNT> streams;
    std::vector<RunPlace> places;
    parallel_for(
        ANE_CORE_COUNT, dense ? 1 : threads_for(longest * ANE_CORE_COUNT), [&](int64_t core) {
            const std::vector<ChannelRun> dealt = deal.runs(static_cast<int>(core));
            if (dealt.empty())
                return;
            Stream& stream = streams.at(core);
            stream.reserve(longest);
            append<std::byte>(stream, table);
            if (conv)
                append_core(stream, pass, deal, dealt, places);
            ensure(!dense || std::ssize(stream) <= longest, "a dense stream stays in its place");
            ensure(std::ssize(stream) <= stream_limit(pass), "scheduling bounds the streams");
        });
    if (dense)
        pack_dense_weights(*conv, std::move(places));
    return streams;
}

} // namespace ane::emit
