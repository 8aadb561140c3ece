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

constexpr size_t mac_filters = 4;
constexpr size_t mac_positions = 1024;
/// The array works on this many positions at once, at most, and may read as many beyond the last.
constexpr size_t mac_tile = 32;

struct Tap {
    uint32_t offset;  ///< Position p reads source[offset + p].
    uint32_t channel; ///< Its index in `peaks`.
};

/// A few filters at a run of positions.
struct MacBlock {
    const float* source; ///< fp16 values, widened.
    const float* peaks;  ///< No value of a channel has a larger magnitude.
    std::span<const Tap> taps;
    const Half* weights; ///< By filter, then tap.
    size_t filters;      ///< At most mac_filters.
    size_t positions;    ///< At most mac_positions.
};

using MacSums = double[mac_filters][mac_positions];

/// The positions at which finite products took some filter's sum out of range.
using Overflows = std::bitset<mac_positions>;

Overflows accumulate(const MacBlock& block, MacSums& sums);

/// Widens `count` values, and returns their largest magnitude.
float widen_source(const Half* from, size_t count, float* to);

} // namespace ane::mock
