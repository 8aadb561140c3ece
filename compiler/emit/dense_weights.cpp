// SPDX-License-Identifier: MIT
#include "compiler/emit/dense_weights.hpp"

#include "compiler/graph/float_view.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/parallel.hpp"

#include <algorithm>
#include <cstring>

namespace ane::emit {

using namespace target;

namespace {

/// So many stay in the cache.
constexpr int64_t tile_weights = 4096;

int64_t channels_of(std::span<const RunPlace> places) {
    return places.back().run.first + places.back().run.count - places.front().run.first;
}

template <typename Count>
void copy_columns(const Half* from, int64_t pitch, int64_t rows, Count columns, std::byte* to) {
    for (int64_t row = 0; row < rows; ++row)
        std::memcpy(to + row * columns * element_bytes, from + row * pitch,
                    columns * element_bytes);
}

/// `weights` has a row for each tap of each input, and a column for each channel.
void pack_rows(const graph::FloatView& weights, int64_t first, int64_t end,
               std::span<const RunPlace> places) {
    std::array<float, tile_weights> tile;
    std::array<Half, tile_weights> halves;
    const int64_t left = places.front().run.first;
    const int64_t width = channels_of(places);
    const int64_t tallest = tile_weights / width;
    for (int64_t top = first; top < end; top += tallest) {
        const int64_t height = std::min(tallest, end - top);
        weights.copy_to({top, height, left, width}, tile.data(), width);
        to_half(std::span(tile).first(height * width), halves.data());
        for (const auto& [run, stream] : places) {
            const Half* from = &halves[run.first - left];
            std::byte* to = stream + top * run.count * element_bytes;
            if (constexpr std::integral_constant<int64_t, 16> usual; run.count == usual)
                copy_columns(from, width, height, usual, to);
            else if (run.count == width)
                std::memcpy(to, from, height * width * element_bytes);
            else
                copy_columns(from, width, height, run.count, to);
        }
    }
}

} // namespace

bool has_dense_weights(const Convolution& conv) {
    return conv.format == WeightFormat::Fp16 && !conv.is_sparse() && !conv.paired &&
           !conv.channel_scales;
}

void pack_dense_weights(const Convolution& conv, std::vector<RunPlace> places) {
    std::ranges::sort(places, {}, [](const RunPlace& place) { return place.run.first; });
    const graph::FloatView weights =
        as_matrix(conv.weights->floats, conv.weights->shape[0]).transposed();
    // Memory is fast only along its rows. In a product's matrix, those cross the runs.
    const int64_t widest = weights.steps.column == 1 ? 256 : 0;
    std::vector<std::span<const RunPlace>> strips;
    for (const RunPlace& place : places) {
        if (strips.empty() || channels_of(strips.back()) + place.run.count > widest)
            strips.emplace_back(&place, 1);
        else
            strips.back() = {strips.back().data(), &place + 1};
    }
    const int64_t share = widest > 0 ? 128 : weights.rows;
    const int64_t across = std::ssize(strips);
    const int64_t bytes = weights.rows * channels_of(places) * element_bytes;
    parallel_for(ceil_div(weights.rows, share) * across, threads_for(bytes), [&](int64_t task) {
        const int64_t first = task / across * share;
        pack_rows(weights, first, std::min(weights.rows, first + share), strips[task % across]);
    });
}

} // namespace ane::emit
