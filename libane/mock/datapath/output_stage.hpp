// SPDX-License-Identifier: MIT
// What follows the MAC array in a core: bias, scale, rounding to fp16, and the nonlinearity.
#pragma once

#include "libane/mock/datapath/mac_array.hpp"
#include "libane/mock/datapath/table.hpp"

namespace ane::mock {

/// That the one rounding comes after the scale and before the table is a guess.
struct OutputStage {
    float scale;
    bool relu;
    const Table* table; ///< Or null.
    const Guesses& guesses;

    /// Finishes the accumulator's `sums`. That bias comes before scale is a guess. Marks in `lost`
    /// the finite sums that become infinite.
    void finish_sums(const double* sums, double bias, std::span<Half> results,
                     Overflows& lost) const;
    /// Finishes the maximum of `planes` runs of values, which lie `plane_size` apart. A copy is the
    /// maximum of one. Returns whether a finite value became infinite.
    bool finish_maxima(const Half* values, size_t planes, size_t plane_size,
                       std::span<Half> results) const;
};

} // namespace ane::mock
