// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/transpose.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libane/mock/datapath/transpose.cpp"
#include <hwy/foreach_target.h> // Must precede the other Highway headers.

#include "libane/mock/datapath/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ane::mock::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR
size_t transpose_squares(Matrix /*from*/, Half* /*to*/, size_t /*to_stride*/) {
    return 0;
}
#else
constexpr size_t side = 8;
using RowTag = hn::FixedTag<Half, side>;
using Row = hn::Vec<RowTag>;

/// Replaces `a` and `b` by the two halves of their interleaving.
HWY_INLINE void zip(Row& a, Row& b) {
    const Row lower = hn::InterleaveLower(RowTag(), a, b);
    b = hn::InterleaveUpper(RowTag(), a, b);
    a = lower;
}

/// Reads a whole square, and writes its first `columns` columns.
HWY_INLINE void transpose_square(const Half* from, size_t from_stride, size_t columns, Half* to,
                                 size_t to_stride) {
    const auto load = [&](size_t row)
                          HWY_ATTR { return hn::LoadU(RowTag(), from + row * from_stride); };
    Row r0 = load(0), r1 = load(1), r2 = load(2), r3 = load(3);
    Row r4 = load(4), r5 = load(5), r6 = load(6), r7 = load(7);
    zip(r0, r4), zip(r1, r5), zip(r2, r6), zip(r3, r7);
    zip(r0, r2), zip(r1, r3), zip(r4, r6), zip(r5, r7);
    zip(r0, r1), zip(r2, r3), zip(r4, r5), zip(r6, r7);
    const auto store = [&](size_t column, Row values) HWY_ATTR {
        if (column < columns)
            hn::StoreU(values, RowTag(), to + column * to_stride);
    };
    store(0, r0), store(1, r1), store(2, r2), store(3, r3);
    store(4, r4), store(5, r5), store(6, r6), store(7, r7);
}

/// Transposes the leading rows that whole squares cover without reading past the matrix's last
/// value, and returns their number.
size_t transpose_squares(Matrix from, Half* to, size_t to_stride) {
    const size_t overrun = align_up(from.columns, side) - from.columns;
    const size_t unsafe_rows = std::min(from.rows, divide_up(overrun, from.row_stride));
    const size_t rows = (from.rows - unsafe_rows) / side * side;
    for (size_t row = 0; row < rows; row += side)
        for (size_t column = 0; column < from.columns; column += side)
            transpose_square(from.values + row * from.row_stride + column, from.row_stride,
                             from.columns - column, to + column * to_stride + row, to_stride);
    return rows;
}
#endif

} // namespace
} // namespace ane::mock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ane::mock {

HWY_EXPORT(transpose_squares);

void transpose(Matrix from, Half* to, size_t to_stride) {
    const size_t done = HWY_DYNAMIC_DISPATCH(transpose_squares)(from, to, to_stride);
    for (size_t row = done; row < from.rows; ++row)
        for (size_t column = 0; column < from.columns; ++column)
            std::memcpy(to + column * to_stride + row, from.values + row * from.row_stride + column,
                        sizeof(Half));
}

void transpose(const Tensor& from, Workers& workers, Tensor& to) {
    // Enough channels to fill whole cache lines of the result.
    constexpr size_t band = 128;
    const Shape shape = from.shape();
    to.reshape(shape.transposed());
    const size_t bands = divide_up(shape.channels, band);
    const size_t cost = std::min(band, shape.channels) * shape.width;
    workers.each(shape.groups * shape.height * bands, cost, [&](size_t index) {
        const size_t channel = index % bands * band;
        const size_t y = index / bands % shape.height, group = index / bands / shape.height;
        transpose({from.row(group, channel, y), std::min(band, shape.channels - channel),
                   shape.width, shape.plane_size()},
                  to.row(group, 0, y) + channel, to.shape().plane_size());
    });
}

} // namespace ane::mock
#endif
