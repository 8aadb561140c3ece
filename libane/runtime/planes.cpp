// SPDX-License-Identifier: MIT
#include "libane/runtime/planes.hpp"

#include "compiler/support/half.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libane/runtime/planes.cpp"
#include <hwy/foreach_target.h> // Must precede the other Highway headers.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ane::runtime::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls `step(first)` for blocks of `size` that cover `count`; the last may overlap the one
/// before.
template <typename Step>
HWY_INLINE void cover(size_t count, size_t size, const Step& step) {
    for (size_t first = 0; first + size < count; first += size)
        step(first);
    step(count - size);
}

HWY_INLINE void widen_bytes(const uint8_t* from, size_t count, Half* to) {
#if HWY_TARGET != HWY_SCALAR
    const hn::ScalableTag<Half> halves;
    const hn::Rebind<uint8_t, decltype(halves)> bytes;
    const hn::Repartition<int32_t, decltype(halves)> pairs;
    const hn::RebindToFloat<decltype(pairs)> floats;
    // Bits 13 to 28 of the fp32 of a byte times 2^16 are the byte's fp16. That beats converting
    // twice.
    const auto bits_of = [&](auto scaled)
                             HWY_ATTR { return hn::BitCast(pairs, hn::ConvertTo(floats, scaled)); };
    if (count >= hn::Lanes(halves))
        return cover(count, hn::Lanes(halves), [&](size_t at) HWY_ATTR {
            const auto both =
                hn::BitCast(pairs, hn::PromoteTo(halves, hn::LoadU(bytes, from + at)));
            const auto even = hn::ShiftRight<13>(bits_of(hn::ShiftLeft<16>(both)));
            const auto odd = hn::ShiftLeft<3>(bits_of(hn::AndNot(hn::Set(pairs, 0xffff), both)));
            hn::StoreU(hn::BitCast(halves, hn::OrAnd(odd, even, hn::Set(pairs, 0xffff))), halves,
                       to + at);
        });
#endif
    for (size_t i = 0; i < count; ++i)
        to[i] = to_half(from[i]);
}

/// The planes start `stride` elements apart.
template <size_t Channels, typename T>
HWY_INLINE void separate(const T* from, size_t pixels, T* to, int64_t stride) {
    const hn::ScalableTag<T> tag;
    if (pixels < hn::Lanes(tag)) {
        for (size_t i = 0; i < pixels * Channels; ++i)
            (to + static_cast<int64_t>(i % Channels) * stride)[i / Channels] = from[i];
        return;
    }
    cover(pixels, hn::Lanes(tag), [&](size_t at) HWY_ATTR {
        auto a = hn::Zero(tag), b = a, c = a, d = a;
        if constexpr (Channels == 3)
            hn::LoadInterleaved3(tag, from + at * Channels, a, b, c);
        else
            hn::LoadInterleaved4(tag, from + at * Channels, a, b, c, d);
        hn::StoreU(a, tag, to + at);
        hn::StoreU(b, tag, to + stride + at);
        hn::StoreU(c, tag, to + 2 * stride + at);
        if constexpr (Channels == 4)
            hn::StoreU(d, tag, to + 3 * stride + at);
    });
}

template <typename T>
void separate(const T* from, size_t pixels, size_t channels, T* to, int64_t stride) {
    if (channels == 3)
        separate<3>(from, pixels, to, stride);
    else
        separate<4>(from, pixels, to, stride);
}

void spread_byte_vectors(const PixelRun& run) {
    const auto* from = reinterpret_cast<const uint8_t*>(run.from);
    if (run.channels == 1)
        return widen_bytes(from, run.pixels, reinterpret_cast<Half*>(run.to));
    constexpr size_t batch = 1024, most_channels = 4;
    HWY_ALIGN uint8_t planes[most_channels * batch];
    for (size_t first = 0; first < run.pixels; first += batch) {
        const size_t count = HWY_MIN(batch, run.pixels - first);
        separate(from + first * run.channels, count, run.channels, planes, batch);
        std::byte* to = run.to;
        for (size_t channel = 0; channel < run.channels; ++channel, to += run.channel_stride)
            widen_bytes(planes + channel * batch, count, reinterpret_cast<Half*>(to) + first);
    }
}

void spread_half_vectors(const PixelRun& run) {
    separate(reinterpret_cast<const Half*>(run.from), run.pixels, run.channels,
             reinterpret_cast<Half*>(run.to), run.channel_stride / int64_t{sizeof(Half)});
}

} // namespace
} // namespace ane::runtime::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ane::runtime {

HWY_EXPORT(spread_byte_vectors);
HWY_EXPORT(spread_half_vectors);

void spread_bytes(const PixelRun& run) {
    HWY_DYNAMIC_DISPATCH(spread_byte_vectors)(run);
}

void spread_halves(const PixelRun& run) {
    if (run.channels == 1)
        std::memcpy(run.to, run.from, run.pixels * sizeof(Half));
    else
        HWY_DYNAMIC_DISPATCH(spread_half_vectors)(run);
}

void spread_floats(const PixelRun& run) {
    const auto* from = reinterpret_cast<const float*>(run.from);
    if (run.channels == 1)
        return to_half({from, run.pixels}, reinterpret_cast<Half*>(run.to));
    constexpr size_t batch = 128, most_channels = 4;
    alignas(64) Half pixels[most_channels * batch];
    for (size_t first = 0; first < run.pixels; first += batch) {
        const size_t count = HWY_MIN(batch, run.pixels - first);
        to_half({from + first * run.channels, count * run.channels}, pixels);
        spread_halves({reinterpret_cast<const std::byte*>(pixels), count, run.channels,
                       run.to + first * sizeof(Half), run.channel_stride});
    }
}

} // namespace ane::runtime
#endif
