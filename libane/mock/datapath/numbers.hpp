// SPDX-License-Identifier: MIT
// The engine's fp16, one value at a time, and integer rounding.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace ane::mock {

/// The bits of an fp16 value.
using Half = uint16_t;

constexpr Half half_sign = 0x8000;
constexpr Half half_one = 0x3c00;
constexpr Half half_infinity = 0x7c00;
constexpr int half_fraction_bits = 10;
constexpr int half_min_exponent = -14;
/// What fp32 has more of than fp16: fraction bits, and exponent bias in its place.
constexpr int extra_fraction_bits = 13;
constexpr int32_t extra_exponent_bias = (127 - 15) << 23;

/// Fills memory whose contents are lost. Two of them are a NaN, which reads as +inf.
constexpr std::byte poison{0x7e};

/// Exact, except that NaN reads as +inf.
inline float widen(Half half) {
    const int32_t magnitude = half & ~half_sign;
    if (magnitude > half_infinity)
        return INFINITY;
    float value = std::bit_cast<float>((magnitude << extra_fraction_bits) + extra_exponent_bias);
    if (magnitude == half_infinity)
        value = INFINITY;
    else if (magnitude < 1 << half_fraction_bits)
        value = static_cast<float>(magnitude) * 0x1p-24F;
    return half & half_sign ? -value : value;
}

/// The value of a register field that holds an fp16.
inline float widen_field(uint32_t field) {
    return widen(static_cast<Half>(field));
}

/// The engine never produces NaN: inf - inf and 0 * inf are +0.
inline double defined(double value) {
    return std::isnan(value) ? 0 : value;
}

/// Rounds to nearest, ties away from zero, and keeps subnormals.
inline Half narrow(double value) {
    value = defined(value);
    const double magnitude = std::min(std::abs(value), 65536.0);
    constexpr int fraction_bits = 52, cut = fraction_bits - half_fraction_bits;
    constexpr int64_t extra_bias = int64_t{1023 - 15} << fraction_bits;
    // A subnormal is counted in half steps, and then rounded up.
    const int64_t bits =
        magnitude < 0x1p-14
            ? (static_cast<int64_t>(magnitude * 0x1p25) + 1) / 2
            : (std::bit_cast<int64_t>(magnitude) - extra_bias + (int64_t{1} << (cut - 1))) >> cut;
    return static_cast<Half>(bits | (std::signbit(value) ? half_sign : 0));
}

/// memcpy for `count` fp16 values at any alignment. Most rows are too short to repay a call.
inline void copy_halves(void* to, const void* from, size_t count) {
    constexpr size_t piece = 8, long_row = 64;
    const size_t bytes = count * sizeof(Half);
    if (bytes < piece || bytes > long_row) {
        std::memcpy(to, from, bytes);
        return;
    }
    const auto copy_piece = [=](size_t at) {
        std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, piece);
    };
    for (size_t at = 0; at < bytes; at += piece)
        copy_piece(std::min(at, bytes - piece));
}

constexpr size_t divide_up(size_t value, size_t unit) {
    return (value + unit - 1) / unit;
}

constexpr size_t align_up(size_t value, size_t unit) {
    return divide_up(value, unit) * unit;
}

} // namespace ane::mock
