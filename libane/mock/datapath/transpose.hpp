// SPDX-License-Identifier: MIT
// Transposition, of tensors as the hardware does it and of plain matrices.
#pragma once

#include "libane/mock/datapath/tensor.hpp"
#include "libane/mock/datapath/workers.hpp"

namespace ane::mock {

/// `rows` x `columns` fp16 values. Strides count values.
struct Matrix {
    const Half* values;
    size_t rows, columns, row_stride;
};

/// Writes column i of `from` as a row at `to + i * to_stride`.
void transpose(Matrix from, Half* to, size_t to_stride);

/// Element (c, y, x) of each group goes to (x, y, c).
void transpose(const Tensor& from, Workers& workers, Tensor& to);

} // namespace ane::mock
