// SPDX-License-Identifier: MIT
// IEEE binary16 as the host converts it: to nearest, ties to even.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

namespace ane {

/// The bits of an fp16 number.
using Half = uint16_t;

constexpr float half_max = 65504.0F;
constexpr float half_min_normal = 0x1p-14F;
constexpr float half_min = 0x1p-24F;
/// Nothing but an attention mask is this negative, and that is meant to become -inf.
constexpr float mask_level = -1e8F;

/// Whether a finite number that is no mask becomes infinite as fp16.
inline bool overflows_half(float value) {
    return std::abs(value) > half_max && value > mask_level && std::isfinite(value);
}

Half to_half(float value);
float from_half(Half bits);

/// `out` has room for as many elements as the input has.
void to_half(std::span<const float> values, Half* out);
void from_half(std::span<const Half> bits, float* out);

} // namespace ane
