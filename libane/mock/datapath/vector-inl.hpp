// SPDX-License-Identifier: MIT
// The engine's fp16 on Highway vectors, compiled once for each target. Highway's own float16
// conversions differ by target and round ties to even, so these use integer operations.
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

/// The engine never produces NaN: inf - inf and 0 * inf are +0.
template <typename Vector>
HWY_INLINE Vector without_nan(Vector values) {
    return hn::IfThenElseZero(hn::Eq(values, values), values);
}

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

HWY_INLINE Floats relu(Floats values) {
    return hn::IfThenElseZero(hn::Gt(values, floats(0)), values);
}

HWY_INLINE float largest_lane(Floats values) {
    return hn::GetLane(hn::MaxOfLanes(FloatTag(), values));
}

} // namespace ane::mock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
