// SPDX-License-Identifier: MIT
#pragma once

#include <bit>
#include <cstdint>

namespace ane {

constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr int64_t align_up(int64_t value, int64_t unit) {
    return ceil_div(value, unit) * unit;
}

constexpr int64_t align_down(int64_t value, int64_t unit) {
    return value / unit * unit;
}

/// For `value` of 1 or more.
constexpr int ceil_log2(int64_t value) {
    return static_cast<int>(std::bit_width(static_cast<uint64_t>(value - 1)));
}

} // namespace ane
