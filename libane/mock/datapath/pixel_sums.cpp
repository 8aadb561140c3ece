// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/pixel_sums.hpp"

#include "libane/mock/datapath/mac_array.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libane/mock/datapath/pixel_sums.cpp"
#include <hwy/foreach_target.h> // Must precede the other Highway headers.

#include "libane/mock/datapath/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ane::mock::HWY_NAMESPACE {
namespace {

/// No partial sum overflows if the products' magnitudes add up to less than this. The margin covers
/// the roundings of the most products that a pixel can have, and of their sum in fp32.
constexpr auto safe_magnitude = static_cast<float>(accumulator_range * 0.98);

void widen_pixel(const Half* values, size_t count, float* units, float* thresholds) {
    for (size_t at = 0; at < count; at += lanes()) {
        const Floats value = load_halves(values + at, count - at);
        store_some(hn::Mul(value, floats(units_per_one)), FloatTag(), units + at, count - at);
        store_some(threshold_of(value), FloatTag(), thresholds + at, count - at);
    }
}

bool sum_pixel(const float* units, const float* thresholds, size_t taps, const Ocg& ocg,
               double* sums) {
    const size_t slots = ocg.slots;
    for (size_t first = 0; first < ocg.filters; first += lanes()) {
        Ints total = ints(0);
        Floats magnitude = floats(0);
        const auto add = [&](size_t tap, size_t readable) HWY_ATTR {
            const Floats weights = load_halves(ocg.weights + tap * slots + first, readable);
            const Floats exact =
                hn::Mul(kept(weights, floats(thresholds[tap])), floats(units[tap]));
            magnitude = hn::Add(magnitude, hn::Abs(exact));
            total = hn::Add(total, round_product(exact));
        };
        // Lanes beyond the last filter read the next tap's weights, while there are any.
        const size_t whole = taps - std::min(taps, divide_up(lanes(), slots));
        for (size_t tap = 0; tap < whole; ++tap)
            add(tap, max_lanes);
        for (size_t tap = whole; tap < taps; ++tap)
            add(tap, slots - first);

        int32_t totals[max_lanes];
        float magnitudes[max_lanes];
        hn::StoreU(total, IntTag(), totals);
        hn::StoreU(magnitude, FloatTag(), magnitudes);
        for (size_t lane = 0; lane < std::min(lanes(), ocg.filters - first); ++lane) {
            if (!(magnitudes[lane] < safe_magnitude))
                return false;
            sums[first + lane] = totals[lane] / double{units_per_one};
        }
    }
    return true;
}

} // namespace
} // namespace ane::mock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ane::mock {

HWY_EXPORT(widen_pixel);
HWY_EXPORT(sum_pixel);

void Pixel::load(const Half* values, size_t count, size_t stride) {
    taps_ = count;
    gathered_.make_room(count);
    units_.make_room(count);
    thresholds_.make_room(count);
    for (size_t tap = 0; tap < count; ++tap)
        gathered_.data()[tap] = values[tap * stride];
    HWY_DYNAMIC_DISPATCH(widen_pixel)(gathered_.data(), count, units_.data(), thresholds_.data());
}

bool Pixel::try_accumulate(const Ocg& ocg, double* sums) const {
    return HWY_DYNAMIC_DISPATCH(sum_pixel)(units_.data(), thresholds_.data(), taps_, ocg, sums);
}

} // namespace ane::mock
#endif
