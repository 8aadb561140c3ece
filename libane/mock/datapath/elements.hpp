// SPDX-License-Identifier: MIT
// Elements as memory holds them, to and from the fp16 that the engines work in.
#pragma once

#include "libane/mock/datapath/task.hpp"

#include <cstring>

namespace ane::mock {

static_assert(std::endian::native == std::endian::little, "device memory is copied as it is");

/// Reads one row of `operand`, whose elements lie `step` elements apart.
inline void unpack_row(const Operand& operand, const std::byte* from, size_t step, Half* row) {
    const size_t width = operand.shape.width;
    if (operand.format == ANE_FORMAT_UINT8) {
        for (size_t x = 0; x < width; ++x)
            row[x] = narrow(std::to_integer<int>(from[x * step]));
    } else if (step == 1) {
        copy_halves(row, from, width);
    } else {
        for (size_t x = 0; x < width; ++x)
            std::memcpy(row + x, from + x * step * sizeof(Half), sizeof(Half));
    }
}

/// The reverse. That a uint8 result rounds ties away and saturates is a guess.
inline void pack_row(const Operand& operand, const Half* row, size_t step, std::byte* to) {
    const size_t width = operand.shape.width;
    if (operand.format == ANE_FORMAT_UINT8) {
        for (size_t x = 0; x < width; ++x)
            to[x * step] =
                static_cast<std::byte>(std::lround(std::clamp(widen(row[x]), 0.F, 255.F)));
    } else if (step == 1) {
        copy_halves(to, row, width);
    } else {
        for (size_t x = 0; x < width; ++x)
            std::memcpy(to + x * step * sizeof(Half), row + x, sizeof(Half));
    }
}

} // namespace ane::mock
