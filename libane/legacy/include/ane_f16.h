/* SPDX-License-Identifier: MIT */
/* IEEE half precision, under the names that the earlier Linux stack gave these functions. */
#ifndef ANE_LEGACY_F16_H
#define ANE_LEGACY_F16_H

#include <math.h> /* Existing programs count on it. */
#include <stdint.h>
#include <string.h>

static inline float f32_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t f32_to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float ane_compute_f16_to_f32(uint16_t half) {
    const uint32_t sign = (half & 0x8000U) << 16;
    const uint32_t exponent = half >> 10 & 0x1fU;
    const uint32_t fraction = half & 0x3ffU;
    if (exponent == 0)
        return f32_from_bits(sign | f32_to_bits((float)fraction / (1 << 24)));
    return f32_from_bits(sign | (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
}

/* Rounds to the nearest, and ties to even. */
static inline uint16_t ane_compute_f32_to_f16(float value) {
    const uint32_t sign = f32_to_bits(value) >> 16 & 0x8000U;
    const uint32_t magnitude = f32_to_bits(value) & 0x7fffffffU;
    const uint32_t exponent = magnitude >> 23;
    uint32_t exact, dropped;
    if (magnitude > 0x7f800000U)
        return (uint16_t)(sign | 0x7e00U);
    if (exponent > 142) /* From 2^16 up. */
        return (uint16_t)(sign | 0x7c00U);
    if (exponent < 102) /* Below 2^-25. */
        return (uint16_t)sign;
    /* A subnormal result shows its leading bit. A carry out of the fraction raises the exponent. */
    exact = exponent > 112 ? magnitude - (112U << 23) : (magnitude & 0x7fffffU) | 0x800000U;
    dropped = exponent > 112 ? 13 : 126 - exponent;
    exact += (1U << (dropped - 1)) - 1 + (exact >> dropped & 1);
    return (uint16_t)(sign | exact >> dropped);
}

static inline void ane_f16_to_f32_row(const uint16_t* from, float* to, uint64_t count) {
    while (count-- > 0)
        *to++ = ane_compute_f16_to_f32(*from++);
}

static inline void ane_f32_to_f16_row(const float* from, uint16_t* to, uint64_t count) {
    while (count-- > 0)
        *to++ = ane_compute_f32_to_f16(*from++);
}

#define ane_f16_to_f32(half) ane_compute_f16_to_f32(half)
#define ane_f32_to_f16(value) ane_compute_f32_to_f16(value)

#endif
