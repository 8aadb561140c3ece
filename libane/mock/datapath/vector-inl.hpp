// SPDX-License-Identifier: MIT
// The engine's fp16 on Highway vectors, compiled once for each target. Highway's own float16
// conversions differ by target, so except on x86 with F16C these use integer operations.
// Vectors may be sizeless: none is kept in an array or a structure.

#if defined(ANE_MOCK_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ANE_MOCK_VECTOR_INL
#undef ANE_MOCK_VECTOR_INL
#else
#define ANE_MOCK_VECTOR_INL
#endif

#include "libane/mock/datapath/numbers.hpp"

#include <cstring>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ane::mock::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t max_lanes = 16;
using FloatTag = hn::CappedTag<float, max_lanes>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

constexpr int32_t float_exponent_mask = 0x7f800000;
constexpr int float_fraction_bits = 23;

HWY_INLINE size_t lanes() {
    return hn::Lanes(FloatTag());
}
HWY_INLINE Floats floats(float value) {
    return hn::Set(FloatTag(), value);
}
HWY_INLINE Ints ints(int32_t value) {
    return hn::Set(IntTag(), value);
}
HWY_INLINE Ints bits_of(Floats values) {
    return hn::BitCast(IntTag(), values);
}
HWY_INLINE Floats from_bits(Ints bits) {
    return hn::BitCast(FloatTag(), bits);
}

/// Loads at most `count` values; the other lanes are zero.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> load_some(Tag tag, const hn::TFromD<Tag>* from, size_t count) {
    if (HWY_LIKELY(count >= hn::Lanes(tag)))
        return hn::LoadU(tag, from);
    hn::TFromD<Tag> padded[max_lanes] = {};
    std::memcpy(padded, from, count * sizeof(*from));
    return hn::LoadU(tag, padded);
}

/// Stores at most `count` values.
template <typename Tag>
HWY_INLINE void store_some(hn::Vec<Tag> values, Tag tag, hn::TFromD<Tag>* to, size_t count) {
    if (HWY_LIKELY(count >= hn::Lanes(tag)))
        return hn::StoreU(values, tag, to);
    hn::TFromD<Tag> padded[max_lanes];
    hn::StoreU(values, tag, padded);
    std::memcpy(to, padded, count * sizeof(*to));
}

/// Stores at most `count` values from 0 to 65535, cut to integers.
HWY_INLINE void store_truncated(Floats values, uint16_t* to, size_t count) {
    const hn::Rebind<uint16_t, IntTag> tag;
    const auto whole = hn::BitCast(hn::RebindToUnsigned<IntTag>(), hn::ConvertTo(IntTag(), values));
    store_some(hn::TruncateTo(tag, whole), tag, to, count);
}

/// The engine never produces NaN: inf - inf and 0 * inf are +0.
template <typename Vector>
HWY_INLINE Vector without_nan(Vector values) {
    return hn::IfThenElseZero(hn::Eq(values, values), values);
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)

/// As widen(), except that NaN may stay NaN.
HWY_INLINE Floats load_halves_or_nan(const Half* from, size_t count) {
    const auto bits = load_some(hn::Rebind<Half, IntTag>(), from, count);
    return hn::PromoteTo(FloatTag(), hn::BitCast(hn::Rebind<hwy::float16_t, IntTag>(), bits));
}

/// As widen().
HWY_INLINE Floats load_halves(const Half* from, size_t count) {
    const Floats values = load_halves_or_nan(from, count);
    return hn::IfThenElse(hn::Eq(values, values), values, floats(INFINITY));
}

/// As narrow(). Setting the lowest bit breaks every tie away from zero, and moves nothing else.
HWY_INLINE void store_halves(Floats values, Half* to, size_t count) {
    const Floats bounded = hn::Clamp(without_nan(values), floats(-65536), floats(65536));
    const auto halves = hn::DemoteTo(hn::Rebind<hwy::float16_t, IntTag>(),
                                     from_bits(hn::Or(bits_of(bounded), ints(1))));
    const hn::Rebind<Half, IntTag> half_tag;
    store_some(hn::BitCast(half_tag, halves), half_tag, to, count);
}

#else

/// As widen().
HWY_INLINE Floats load_halves(const Half* from, size_t count) {
    const Ints half = hn::PromoteTo(IntTag(), load_some(hn::Rebind<Half, IntTag>(), from, count));
    const Ints magnitude = hn::AndNot(ints(half_sign), half);
    const Ints sign = hn::IfThenZeroElse(hn::Gt(magnitude, ints(half_infinity)),
                                         hn::ShiftLeft<16>(hn::Xor(half, magnitude)));
    const Ints normal =
        hn::Add(hn::ShiftLeft<extra_fraction_bits>(magnitude), ints(extra_exponent_bias));
    const Ints subnormal = bits_of(hn::Mul(hn::ConvertTo(FloatTag(), magnitude), floats(0x1p-24F)));
    const Ints finite =
        hn::IfThenElse(hn::Lt(magnitude, ints(1 << half_fraction_bits)), subnormal, normal);
    return from_bits(hn::Or(sign, hn::IfThenElse(hn::Lt(magnitude, ints(half_infinity)), finite,
                                                 ints(float_exponent_mask))));
}

HWY_INLINE Floats load_halves_or_nan(const Half* from, size_t count) {
    return load_halves(from, count);
}

/// As narrow().
HWY_INLINE void store_halves(Floats values, Half* to, size_t count) {
    values = without_nan(values);
    const Floats magnitude = hn::Min(hn::Abs(values), floats(65536));
    const Ints normal = hn::ShiftRight<extra_fraction_bits>(
        hn::Add(bits_of(magnitude), ints((1 << (extra_fraction_bits - 1)) - extra_exponent_bias)));
    // Counts half steps of the subnormal grid, then rounds up. The cap makes it lose to `normal`
    // wherever that applies, and below that `normal` is the smaller of the two.
    const Ints half_steps =
        hn::ConvertTo(IntTag(), hn::Mul(hn::Min(magnitude, floats(0x1p-14F)), floats(0x1p25F)));
    const Ints subnormal = hn::ShiftRight<1>(hn::Add(half_steps, ints(1)));
    const Ints sign = hn::And(hn::ShiftRight<16>(bits_of(values)), ints(half_sign));
    const hn::Rebind<Half, IntTag> half_tag;
    store_some(hn::DemoteTo(half_tag, hn::Or(sign, hn::Max(normal, subnormal))), half_tag, to,
               count);
}

#endif

/// The smallest magnitude whose product with `factor` the MAC array keeps: 2^(-16 - e) for an
/// exponent e. Subnormals of either operand count as e = -14.
HWY_INLINE Floats threshold_of(Floats factor) {
    const Floats power =
        hn::Max(from_bits(hn::And(bits_of(factor), ints(float_exponent_mask))), floats(0x1p-14F));
    const Ints quotient = hn::Sub(ints((2 * 127 - 16) << float_fraction_bits), bits_of(power));
    return hn::IfThenElseZero(hn::Lt(power, floats(0x1p-2F)), from_bits(quotient));
}

/// The values whose products count. Magnitudes order as integers, which compare faster.
HWY_INLINE Floats kept(Floats values, Floats threshold) {
    const auto is_small = hn::Gt(bits_of(threshold), bits_of(hn::Abs(values)));
    return from_bits(hn::IfThenZeroElse(is_small, bits_of(values)));
}

/// The others.
HWY_INLINE Floats dropped(Floats values, Floats threshold) {
    const auto is_small = hn::Gt(bits_of(threshold), bits_of(hn::Abs(values)));
    return from_bits(hn::IfThenElseZero(is_small, bits_of(values)));
}

/// A product of two fp16 values, in the accumulator's units, rounded with ties away from zero.
HWY_INLINE Ints round_product(Floats exact) {
    // It has 22 bits, so adding a half is exact, or leaves an even integer alone.
    return hn::ConvertTo(IntTag(), hn::Add(exact, hn::CopySignToAbs(floats(0.5F), exact)));
}

HWY_INLINE Floats relu(Floats values) {
    return hn::IfThenElseZero(hn::Gt(values, floats(0)), values);
}

HWY_INLINE float largest_lane(Floats values) {
    return hn::GetLane(hn::MaxOfLanes(FloatTag(), values));
}

} // namespace ane::mock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
