// SPDX-License-Identifier: MIT
#include "compiler/graph/float_view.hpp"

#include "compiler/support/half.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace ane::graph {
namespace {

int64_t width_of(Encoding encoding) {
    return encoding == Encoding::Float32 ? sizeof(float) : sizeof(Half);
}

void widen(Encoding encoding, std::span<const Half> halves, float* out) {
    if (encoding == Encoding::Float16)
        from_half(halves, out);
    else
        std::ranges::transform(halves, out,
                               [](uint32_t high) { return std::bit_cast<float>(high << 16); });
}

void decode(Encoding encoding, const std::byte* stored, int64_t count, float* out) {
    if (encoding == Encoding::Float32) {
        std::memcpy(out, stored, count * sizeof(float));
        return;
    }
    std::array<Half, 1024> aligned;
    for (int64_t done = 0; done < count; done += std::ssize(aligned)) {
        const auto piece = std::span(aligned).first(std::min(std::ssize(aligned), count - done));
        std::memcpy(piece.data(), stored + done * sizeof(Half), piece.size_bytes());
        widen(encoding, piece, out + done);
    }
}

/// Reads `block` of the view, or of its transpose, in which columns must be adjacent.
void copy_rows(const FloatView& view, bool transposed, Region block, float* out, int64_t pitch) {
    const auto oriented = [&](FloatView::Steps steps) {
        return transposed ? FloatView::Steps{steps.first, steps.column, steps.row} : steps;
    };
    const FloatView::Steps place = oriented(view.steps);
    const int64_t bytes = width_of(view.encoding);
    const auto stored = [&](int64_t y) {
        return view.stored.bytes.data() + place.at(y, block.left) * bytes;
    };
    // The processor does not foresee the step from one short row to the next.
    constexpr int64_t cache_line = 64;
    constexpr int64_t rows_ahead = 8;
    const int64_t fetched = std::min<int64_t>(block.width * bytes, 1024);
    const int64_t rows = transposed ? view.columns : view.rows;
    for (int64_t y = block.top; y < block.top + block.height; ++y, out += pitch) {
        for (int64_t at = 0; y + rows_ahead < rows && at < fetched + cache_line; at += cache_line)
            __builtin_prefetch(stored(y + rows_ahead) + std::min(at, fetched - 1));
        decode(view.encoding, stored(y), block.width, out);
        for (const FloatView::Factor& factor : view.factors) {
            const FloatView::Steps steps = oriented(factor.steps);
            const float* factors = factor.values->data() + steps.at(y, block.left);
            if (steps.column == 0)
                std::transform(out, out + block.width, out,
                               [only = *factors](float x) { return x * only; });
            else
                std::transform(out, out + block.width, factors, out, std::multiplies());
        }
    }
}

constexpr int64_t lanes = 4;

void transpose_square(const float* from, int64_t from_pitch, float* to, int64_t to_pitch) {
    using Vector = float __attribute__((vector_size(lanes * sizeof(float))));
    const auto load = [&](int64_t row) {
        Vector vector;
        std::memcpy(&vector, from + row * from_pitch, sizeof vector);
        return vector;
    };
    const auto store = [&](int64_t row, Vector vector) {
        std::memcpy(to + row * to_pitch, &vector, sizeof vector);
    };
    const auto low = [](Vector a, Vector b) { return Vector{a[0], b[0], a[1], b[1]}; };
    const auto high = [](Vector a, Vector b) { return Vector{a[2], b[2], a[3], b[3]}; };
    const Vector even_low = low(load(0), load(2));
    const Vector even_high = high(load(0), load(2));
    const Vector odd_low = low(load(1), load(3));
    const Vector odd_high = high(load(1), load(3));
    store(0, low(even_low, odd_low));
    store(1, high(even_low, odd_low));
    store(2, low(even_high, odd_high));
    store(3, high(even_high, odd_high));
}

void transpose(const float* from, int64_t rows, int64_t columns, float* to, int64_t pitch) {
    const int64_t square_rows = rows / lanes * lanes;
    const int64_t square_columns = columns / lanes * lanes;
    for (int64_t x = 0; x < square_columns; x += lanes)
        for (int64_t y = 0; y < square_rows; y += lanes)
            transpose_square(from + y * columns + x, columns, to + x * pitch + y, pitch);
    for (int64_t y = 0; y < rows; ++y)
        for (int64_t x = y < square_rows ? square_columns : 0; x < columns; ++x)
            to[x * pitch + y] = from[y * columns + x];
}

/// For a view whose rows are adjacent. Goes by tiles that stay in the cache.
void copy_columns(const FloatView& view, Region block, float* out, int64_t pitch) {
    constexpr int64_t tile_elements = 4096;
    constexpr int64_t tallest_tile = 256;
    std::array<float, tile_elements> tile;
    for (int64_t y = 0; y < block.height; y += tallest_tile) {
        const int64_t height = std::min(tallest_tile, block.height - y);
        const int64_t widest = tile_elements / height / lanes * lanes;
        for (int64_t x = 0; x < block.width; x += widest) {
            const int64_t width = std::min(widest, block.width - x);
            copy_rows(view, true, {block.left + x, width, block.top + y, height}, tile.data(),
                      height);
            transpose(tile.data(), width, height, out + y * pitch + x, pitch);
        }
    }
}

bool is_dense(const FloatView& view) {
    return (view.columns == 1 || view.steps.column == 1) &&
           (view.rows == 1 || view.steps.row == view.columns);
}

template <typename Change>
FloatView with_steps(FloatView view, const Change& change) {
    change(view.steps);
    for (FloatView::Factor& factor : view.factors)
        change(factor.steps);
    return view;
}

} // namespace

FloatView FloatView::of(SharedBytes stored, Encoding encoding) {
    const int64_t count = std::ssize(stored.bytes) / width_of(encoding);
    return {std::move(stored), encoding, 1, count, {0, count, 1}};
}

FloatView FloatView::transposed() const {
    FloatView view = with_steps(*this, [](Steps& each) { std::swap(each.row, each.column); });
    std::swap(view.rows, view.columns);
    return view;
}

FloatView FloatView::block(int64_t top, int64_t height, int64_t left, int64_t width) const {
    FloatView view = with_steps(*this, [&](Steps& each) { each.first = each.at(top, left); });
    view.rows = height;
    view.columns = width;
    return view;
}

std::optional<FloatView> FloatView::reshaped(int64_t height) const {
    if (height == rows)
        return *this;
    const auto varies = [](const Factor& each) { return each.steps.row + each.steps.column > 0; };
    if (!is_dense(*this) || std::ranges::any_of(factors, varies))
        return std::nullopt;
    const int64_t width = size() / height;
    return FloatView{stored, encoding, height, width, {steps.first, width, 1}, factors};
}

FloatView FloatView::scaled(std::vector<float> values, Steps along) const {
    FloatView view = *this;
    view.factors.push_back({std::make_shared<const std::vector<float>>(std::move(values)), along});
    return view;
}

const float* FloatView::in_place() const {
    const bool aligned = reinterpret_cast<uintptr_t>(stored.bytes.data()) % alignof(float) == 0;
    return encoding == Encoding::Float32 && aligned && factors.empty() && is_dense(*this)
               ? reinterpret_cast<const float*>(stored.bytes.data()) + steps.first
               : nullptr;
}

void FloatView::copy_to(Region block, float* out, int64_t pitch) const {
    if (block.width == 0)
        return;
    if (steps.column == 1)
        copy_rows(*this, false, block, out, pitch);
    else
        copy_columns(*this, block, out, pitch);
}

FloatView as_matrix(const FloatArray& array, int64_t rows) {
    if (const FloatView* view = array.view())
        if (std::optional matrix = view->reshaped(rows))
            return std::move(*matrix);
    const int64_t columns = std::ssize(array) / rows;
    return {{nullptr, std::as_bytes(std::span(array))},
            Encoding::Float32,
            rows,
            columns,
            {0, columns, 1}};
}

RowsOfFloats read_block(const FloatArray& array, int64_t rows, Region block,
                        std::vector<float>& room) {
    const int64_t columns = std::ssize(array) / rows;
    const FloatView* view = array.view();
    const std::optional matrix = view && !view->in_place() ? view->reshaped(rows) : std::nullopt;
    if (!matrix)
        return {array.data() + block.top * columns + block.left, columns};
    room.resize(block.height * block.width);
    matrix->copy_to(block, room.data(), block.width);
    return {room.data(), block.width};
}

bool are_identical(const FloatArray& a, const FloatArray& b) {
    if (a.size() != b.size() || a.empty())
        return a.size() == b.size();
    constexpr int64_t piece = 4096;
    const int64_t rows = a.view() ? a.view()->rows : 1;
    const std::array views = {as_matrix(a, rows), as_matrix(b, rows)};
    const int64_t columns = views[0].columns;
    std::array<std::array<float, piece>, 2> pieces;
    for (int64_t y = 0; y < rows; ++y) {
        for (int64_t x = 0; x < columns; x += piece) {
            const int64_t width = std::min(piece, columns - x);
            for (size_t i = 0; i < views.size(); ++i)
                views.at(i).copy_to({y, 1, x, width}, pieces.at(i).data(), width);
            if (std::memcmp(pieces[0].data(), pieces[1].data(), width * sizeof(float)) != 0)
                return false;
        }
    }
    return true;
}

} // namespace ane::graph
