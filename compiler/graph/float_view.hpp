// SPDX-License-Identifier: MIT
// Weights stay as the model stores them. Transposing, slicing and scaling only change a view.
#pragma once

#include "compiler/graph/float_array.hpp"
#include "compiler/support/byte_buffer.hpp"

#include <cstdint>
#include <optional>

namespace ane::graph {

enum class Encoding { Float32, Float16, BFloat16 };

/// A smaller constant costs less as a copy.
constexpr size_t least_viewed_elements = 1024;

struct Region {
    int64_t top, height, left, width;
};

/// A matrix of floats that are computed when they are read.
struct FloatView {
    /// Where an element lies in an array, counted in elements.
    struct Steps {
        int64_t first = 0;
        int64_t row = 0;
        int64_t column = 0;

        int64_t at(int64_t y, int64_t x) const { return first + y * row + x * column; }
    };
    /// One number for all elements, for each row or for each column.
    struct Factor {
        std::shared_ptr<const std::vector<float>> values;
        Steps steps;
    };

    SharedBytes stored; ///< Need not be aligned.
    Encoding encoding = Encoding::Float32;
    int64_t rows = 0;
    int64_t columns = 0;
    Steps steps;                 ///< That of a row or that of a column is 1.
    std::vector<Factor> factors; ///< Applied in turn, so that they round as eager products would.

    /// One row of all the elements.
    static FloatView of(SharedBytes stored, Encoding encoding);

    int64_t size() const { return rows * columns; }
    FloatView transposed() const;
    FloatView block(int64_t top, int64_t height, int64_t left, int64_t width) const;
    /// The same sequence of elements in so many rows, if a view can express that.
    std::optional<FloatView> reshaped(int64_t height) const;
    FloatView scaled(std::vector<float> values, Steps along) const;

    /// The elements, if they are stored as an array of floats. Otherwise null.
    const float* in_place() const;
    /// Rows start `pitch` elements apart.
    void copy_to(Region block, float* out, int64_t pitch) const;
    void copy_to(float* out, int64_t pitch) const { copy_to({0, rows, 0, columns}, out, pitch); }
};

/// The elements in so many rows. It is valid as long as the array.
FloatView as_matrix(const FloatArray& array, int64_t rows);

struct RowsOfFloats {
    const float* first;
    int64_t pitch;
};
/// A block of the array, taken as a matrix of so many rows. Only if the elements must be computed
/// does this use `room`, and then only for the block.
RowsOfFloats read_block(const FloatArray& array, int64_t rows, Region block,
                        std::vector<float>& room);

/// Whether the two hold the same bits. No copy of either is kept.
bool are_identical(const FloatArray& a, const FloatArray& b);

} // namespace ane::graph
