// SPDX-License-Identifier: MIT
// The MAC array: sums of fp16 products in a Q16.16 accumulator, to the bit.
//
// A product is dropped if its operands' exponents add up to less than -16, and is otherwise rounded
// to a multiple of 2^-16, ties away from zero. A sum that leaves [-32768, 32768) is infinite from
// then on.
#pragma once

#include "libane/mock/datapath/numbers.hpp"

#include <bitset>
#include <span>

namespace ane::mock {

/// In units of the accumulator's last place.
constexpr float units_per_one = 0x1p16F;
constexpr double accumulator_range = 0x1p31;

constexpr size_t mac_filters = 8;
constexpr size_t mac_positions = 1024;
/// The array works on this many positions at once, at most, and may read as many beyond the last.
constexpr size_t mac_span = 64;

/// A set of exponents of values other than zero. Bit 0 is -14, and bit 14 all from 0 up.
using Exponents = uint16_t;

/// A few filters at a run of positions.
struct MacBlock {
    const float* source; ///< fp16 values, widened.
    std::span<const uint32_t>
        taps;           ///< At each of these offsets, position p reads source[offset + p].
    const float* peaks; ///< For each tap: it reads no value of a larger magnitude.
    /// For each span of positions and each tap, those of the values that it reads. `mac_span` more
    /// can be read after the last. It may be null.
    const Exponents* exponents;
    const Half* weights; ///< By filter, then tap.
    size_t filters;      ///< At most mac_filters.
    size_t positions;    ///< At most mac_positions.
};

using MacSums = double[mac_filters][mac_positions];

/// The positions at which finite products took some filter's sum out of range.
using Overflows = std::bitset<mac_positions>;

Overflows accumulate(const MacBlock& block, MacSums& sums);

} // namespace ane::mock
