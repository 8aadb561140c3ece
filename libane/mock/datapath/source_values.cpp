// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/source_values.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libane/mock/datapath/source_values.cpp"
#include <hwy/foreach_target.h> // Must precede the other Highway headers.

#include "libane/mock/datapath/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ane::mock::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats exponent_set(Floats values) {
    const Floats power = from_bits(hn::And(bits_of(values), ints(float_exponent_mask)));
    const Floats set = hn::Mul(hn::Clamp(power, floats(0x1p-14F), floats(1)), floats(0x1p14F));
    return hn::IfThenZeroElse(hn::Eq(values, floats(0)), set);
}

float widen_and_measure(const Half* from, size_t count, float* to, Exponents* exponents) {
    Floats peak = floats(0);
    for (size_t at = 0; at < count; at += lanes()) {
        const Floats values = load_halves(from + at, count - at);
        store_some(values, FloatTag(), to + at, count - at);
        if (exponents)
            store_truncated(exponent_set(values), exponents + at, count - at);
        peak = hn::Max(peak, hn::Abs(values));
    }
    return largest_lane(peak);
}

void unite_spans(const Exponents* exponents, std::span<const uint32_t> offsets, Exponents* to) {
    constexpr size_t per_word = sizeof(uint64_t) / sizeof(Exponents);
    for (const uint32_t offset : offsets) {
        uint64_t all = 0;
        for (size_t at = 0; at < mac_span; at += per_word) {
            uint64_t some = 0;
            std::memcpy(&some, exponents + offset + at, sizeof some);
            all |= some;
        }
        all |= all >> 32;
        *to++ = static_cast<Exponents>(all | all >> 16);
    }
}

} // namespace
} // namespace ane::mock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ane::mock {

HWY_EXPORT(widen_and_measure);
HWY_EXPORT(unite_spans);

float widen_source(const Half* from, size_t count, float* to, Exponents* exponents) {
    return HWY_DYNAMIC_DISPATCH(widen_and_measure)(from, count, to, exponents);
}

void unite_exponents(const Exponents* exponents, std::span<const uint32_t> offsets, Exponents* to) {
    HWY_DYNAMIC_DISPATCH(unite_spans)(exponents, offsets, to);
}

} // namespace ane::mock
#endif
