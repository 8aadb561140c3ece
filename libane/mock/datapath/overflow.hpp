// SPDX-License-Identifier: MIT
// Finding the infinities that a task has made, as opposed to those that it has read.
#pragma once

#include "libane/mock/datapath/numbers.hpp"

#include <atomic>
#include <span>

namespace ane::mock {

/// An Outcome while several threads work on the task.
struct OverflowFlags {
    std::atomic<bool> accumulator = false;
    std::atomic<bool> rounding = false;
};

/// NaN counts, since it reads as +inf.
constexpr bool is_infinite(Half value) {
    return (value & half_infinity) == half_infinity;
}

/// It has no early exit, so that it is vectorized. Closer looks are taken only if it holds.
inline bool has_infinity(std::span<const Half> values) {
    Half found = 0;
    for (const Half value : values)
        found |= static_cast<Half>((value & half_infinity) + (1 << half_fraction_bits));
    return (found & half_sign) != 0;
}

} // namespace ane::mock
