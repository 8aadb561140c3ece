// SPDX-License-Identifier: MIT
#include "compiler/graph/summary.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/parallel.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace ane::graph {
namespace {

/// Few enough to stay in the cache, and to be summed as floats.
constexpr int64_t piece_elements = 4096;

Summary merged(const Summary& a, const Summary& b) {
    return {a.count + b.count, a.vanishing + b.vanishing, std::max(a.largest, b.largest),
            a.finite && b.finite, a.squares + b.squares};
}

double sum_of_squares(std::span<const float> values) {
    constexpr size_t lanes = 32;
    std::array<float, lanes> sums = {};
    for (; values.size() >= lanes; values = values.subspan(lanes))
        for (size_t lane = 0; lane < lanes; ++lane)
            sums[lane] += values[lane] * values[lane];
    return std::inner_product(values.begin(), values.end(), values.begin(),
                              std::accumulate(sums.begin(), sums.end(), 0.0));
}

Summary summarize_piece(std::span<const float> values) {
    // Magnitudes order as their bits do, with NaN on top, and integer loops become vector code.
    int32_t highest = 0;
    int32_t kept = 0;
    for (const float value : values) {
        const int32_t bits = std::bit_cast<int32_t>(value) & INT32_MAX;
        highest = std::max(highest, bits);
        kept += bits > std::bit_cast<int32_t>(vanishing_magnitude);
    }
    auto largest = std::bit_cast<float>(highest);
    const bool finite = std::isfinite(largest);
    if (!finite) {
        largest = 0;
        for (const float value : values)
            largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
    }
    return {std::ssize(values), std::ssize(values) - kept, largest, finite, sum_of_squares(values)};
}

/// For a view whose columns are adjacent.
Summary summarize_rows(const FloatView& view) {
    if (const float* first = view.in_place())
        return summarize({first, first + view.size()});
    std::array<float, piece_elements> piece;
    const int64_t widest = std::min(view.columns, piece_elements);
    const int64_t tallest = piece_elements / widest;
    Summary summary;
    for (int64_t top = 0; top < view.rows; top += tallest) {
        for (int64_t left = 0; left < view.columns; left += widest) {
            const FloatView block = view.block(top, std::min(tallest, view.rows - top), left,
                                               std::min(widest, view.columns - left));
            block.copy_to(piece.data(), block.columns);
            summary = merged(summary, summarize_piece(std::span(piece).first(block.size())));
        }
    }
    return summary;
}

} // namespace

Summary summarize(std::span<const float> values) {
    Summary summary;
    while (!values.empty()) {
        const size_t count = std::min<size_t>(values.size(), piece_elements);
        summary = merged(summary, summarize_piece(values.first(count)));
        values = values.subspan(count);
    }
    return summary;
}

Summary summarize(const FloatView& view) {
    if (view.size() == 0)
        return {};
    constexpr int64_t share = 16 * piece_elements;
    const FloatView stored = view.steps.column == 1 ? view : view.transposed();
    const int64_t width = std::min(stored.columns, share);
    const int64_t height = share / width;
    const int64_t across = ceil_div(stored.columns, width);
    std::vector<Summary> parts(ceil_div(stored.rows, height) * across);
    parallel_for(std::ssize(parts), threads_for(view.size()), [&](int64_t part) {
        const int64_t top = part / across * height;
        const int64_t left = part % across * width;
        parts[part] = summarize_rows(stored.block(top, std::min(height, stored.rows - top), left,
                                                  std::min(width, stored.columns - left)));
    });
    return std::accumulate(parts.begin(), parts.end(), Summary(), merged);
}

} // namespace ane::graph
