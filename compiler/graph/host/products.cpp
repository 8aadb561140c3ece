// SPDX-License-Identifier: MIT
// Matrix products, and convolution as one, in tiles whose size depends only on the shapes.
#include "compiler/graph/float_view.hpp"
#include "compiler/graph/host/elements.hpp"
#include "compiler/graph/host/kernels.hpp"
#include "compiler/support/arithmetic.hpp"

#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include <algorithm>

namespace ane::graph::host {
namespace {

/// A row-major matrix inside a larger one.
template <typename T>
struct Block {
    T* first;
    int64_t stride;
};

/// A part of one of a batch of results.
struct Tile {
    int64_t matrix, top, rows, left, columns;
};

void multiply(Block<const float> a, Block<const float> b, Block<float> out, const Tile& tile,
              int64_t depth) {
    using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Stride = Eigen::OuterStride<>;
    using Operand = Eigen::Map<const Matrix, Eigen::Unaligned, Stride>;
    Eigen::Map<Matrix, Eigen::Unaligned, Stride> result(out.first, tile.rows, tile.columns,
                                                        Stride(out.stride));
    result.noalias() += Operand(a.first, tile.rows, depth, Stride(a.stride)) *
                        Operand(b.first, depth, tile.columns, Stride(b.stride));
}

void multiply(Block<const uint64_t> a, Block<const uint64_t> b, Block<uint64_t> out,
              const Tile& tile, int64_t depth) {
    for (int64_t y = 0; y < tile.rows; ++y)
        for (int64_t k = 0; k < depth; ++k)
            for (int64_t x = 0; x < tile.columns; ++x)
                out.first[y * out.stride + x] +=
                    a.first[y * a.stride + k] * b.first[k * b.stride + x];
}

template <typename Visit>
void for_each_tile(int64_t matrices, int64_t rows, int64_t columns, int64_t tile_columns,
                   const Call& call, const Visit& visit) {
    constexpr int64_t tile_rows = 256;
    const int64_t down = ceil_div(rows, tile_rows);
    const int64_t across = ceil_div(columns, tile_columns);
    call.share(matrices * down * across, [&](int64_t task) {
        const int64_t top = task / across % down * tile_rows;
        const int64_t left = task % across * tile_columns;
        visit({task / across / down, top, std::min(tile_rows, rows - top), left,
               std::min(tile_columns, columns - left)});
    });
}

constexpr int64_t widest_tile = 256;

/// Which matrix of each operand every matrix of the result comes from.
Scratch<std::array<int64_t, 2>> operand_matrices(const Call& call) {
    const auto batch = [](const Tensor& t) { return Sizes(t.shape).first(t.shape.size() - 2); };
    const auto walk = broadcast_walk(batch(call.result), batch(call[0]), batch(call[1]));
    Scratch<std::array<int64_t, 2>> pairs;
    walk.for_each_row([&](const auto& at) {
        for (int64_t i = 0; i < walk.row.size; ++i)
            pairs.push_back({at[0] + i * walk.row.steps[0], at[1] + i * walk.row.steps[1]});
    });
    return pairs;
}

/// A block of a tensor that is taken as a matrix of so many rows.
template <typename T>
Block<const T> operand(const Tensor& tensor, int64_t rows, Region block, std::vector<float>& room) {
    if constexpr (std::is_same_v<T, float>) {
        const auto [first, pitch] = read_block(tensor.floats, rows, block, room);
        return {first, pitch};
    } else {
        const int64_t columns = std::ssize(tensor.integers) / rows;
        return {elements<T>(tensor) + block.top * columns + block.left, columns};
    }
}

template <typename T>
void matrix_product(const Call& call) {
    const int64_t rows = call.result.shape.end()[-2];
    const int64_t columns = call.result.shape.back();
    const int64_t depth = call[0].shape.back();
    const auto pairs = operand_matrices(call);
    for_each_tile(std::ssize(pairs), rows, columns, widest_tile, call, [&](const Tile& tile) {
        const auto [a, b] = pairs[tile.matrix];
        T* out = elements<T>(call.result) + (tile.matrix * rows + tile.top) * columns + tile.left;
        std::vector<float> room;
        if (depth > 0)
            multiply({elements<T>(call[0]) + (a * rows + tile.top) * depth, depth},
                     operand<T>(call[1], element_count(call[1].shape) / columns,
                                {b * depth, depth, tile.left, tile.columns}, room),
                     Block<T>{out, columns}, tile, depth);
        if (call.inputs.size() == 3)
            for (int64_t y = 0; y < tile.rows; ++y)
                for (int64_t x = 0; x < tile.columns; ++x)
                    out[y * columns + x] += elements<T>(call[2])[tile.left + x];
    });
}

/// A row for each weight of a filter, holding what that weight meets at each position of the tile.
Scratch<float> unfold(const Conv& op, const Call& call, const Tile& tile) {
    const int64_t height = call[0].shape[2];
    const int64_t width = call[0].shape[3];
    const Shape& filter = call[1].shape;
    const int64_t result_width = call.result.shape[3];
    const auto& [down, across] = op.sweep;
    Scratch<float> patches(filter[1] * filter[2] * filter[3] * tile.columns);
    float* out = patches.data();
    const float* image = call[0].floats.data();
    for (int64_t tap = 0; tap < filter[1] * filter[2] * filter[3]; ++tap) {
        const int64_t plane = tile.matrix * filter[1] + tap / filter[3] / filter[2];
        const int64_t top = tap / filter[3] % filter[2] * down.dilation - down.pad_before;
        const int64_t left = tap % filter[3] * across.dilation - across.pad_before;
        int64_t row = tile.left / result_width;
        int64_t column = tile.left % result_width;
        for (int64_t i = 0; i < tile.columns; ++i, ++out) {
            const int64_t y = top + row * down.stride;
            const int64_t x = left + column * across.stride;
            if (y >= 0 && y < height && x >= 0 && x < width)
                *out = image[(plane * height + y) * width + x];
            if (++column == result_width) {
                column = 0;
                ++row;
            }
        }
    }
    return patches;
}

} // namespace

void run(const MatMul&, const Call& call) {
    if (is_float(call.result.type))
        matrix_product<float>(call);
    else
        matrix_product<uint64_t>(call);
}

void run(const Conv& op, const Call& call) {
    constexpr int64_t most_unfolded = int64_t{1} << 22;
    const Shape& shape = call.result.shape;
    const int64_t filters = shape[1] / op.groups;
    const int64_t positions = shape[2] * shape[3];
    const int64_t depth = element_count(call[1].shape) / shape[1];
    const int64_t width = std::clamp<int64_t>(most_unfolded / (depth + 1), 1, widest_tile);
    const auto convolve = [&](const Tile& tile) {
        const int64_t channel = tile.matrix % op.groups * filters + tile.top;
        float* out =
            &call.result.floats[(tile.matrix * filters + tile.top) * positions + tile.left];
        if (depth > 0) {
            const Scratch<float> patches = unfold(op, call, tile);
            std::vector<float> room;
            multiply(operand<float>(call[1], shape[1], {channel, tile.rows, 0, depth}, room),
                     {patches.data(), tile.columns}, Block<float>{out, positions}, tile, depth);
        }
        for (int64_t y = 0; y < tile.rows; ++y, out += positions) {
            const float bias = call.inputs.size() == 3 ? call[2].floats[channel + y] : 0;
            std::transform(out, out + tile.columns, out,
                           [&](float sum) { return sum * op.scale + bias; });
        }
    };
    for_each_tile(shape[0] * op.groups, filters, positions, width, call, convolve);
}

} // namespace ane::graph::host
