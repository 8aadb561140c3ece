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

#if HWY_TARGET == HWY_SCALAR
bool try_spreading_bytes(const PixelRun& /*run*/) {
    return false;
}
#else
constexpr size_t max_lanes = 16;
using WordTag = hn::CappedTag<int32_t, max_lanes>;
using HalfTag = hn::Repartition<Half, WordTag>;
using Words = hn::Vec<WordTag>;

// The fp16 of a byte is in the fp32 of 2^16 times the byte, which beats converting twice.
constexpr int byte_place = 16, half_place = 13;

HWY_INLINE Words float_bits(Words values) {
    return hn::BitCast(WordTag(), hn::ConvertTo(hn::RebindToFloat<WordTag>(), values));
}

void widen_plane(const uint8_t* from, size_t count, Half* to) {
    const Words low = hn::Set(WordTag(), 0xffff);
    cover(count, hn::Lanes(HalfTag()), [&](size_t at) HWY_ATTR {
        const auto bytes = hn::LoadU(hn::Rebind<uint8_t, HalfTag>(), from + at);
        const Words pairs = hn::BitCast(WordTag(), hn::PromoteTo(HalfTag(), bytes));
        const Words even = hn::ShiftRight<half_place>(float_bits(hn::ShiftLeft<byte_place>(pairs)));
        const Words odd = hn::ShiftLeft<16 - half_place>(float_bits(hn::AndNot(low, pairs)));
        hn::StoreU(hn::BitCast(HalfTag(), hn::OrAnd(odd, even, low)), HalfTag(), to + at);
    });
}

template <int32_t Channels>
void widen_pixels(const PixelRun run) {
    const WordTag words;
    const hn::Repartition<uint8_t, WordTag> bytes;
    const auto lanes = static_cast<int32_t>(hn::Lanes(words));
    // Bytes move only within blocks of four words, so each block first gets its own four pixels.
    const Words lane = hn::Iota(words, 0), place = hn::And(lane, hn::Set(words, 3));
    const Words dealt = hn::Add(hn::Mul(hn::ShiftRight<2>(lane), hn::Set(words, Channels)),
                                hn::Min(place, hn::Set(words, Channels - 1)));
    // The second load ends with its pixels, so that neither reads past them.
    const int32_t early = (4 - Channels) * lanes;
    const auto first_order = hn::IndicesFromVec(words, dealt);
    const auto second_order = hn::IndicesFromVec(words, hn::Add(dealt, hn::Set(words, early / 4)));
    const Words zeros_elsewhere = hn::Set(words, static_cast<int32_t>(0x80008080));
    cover(run.pixels, hn::Lanes(HalfTag()), [&](size_t at) HWY_ATTR {
        const auto* from = reinterpret_cast<const uint8_t*>(run.from) + at * Channels;
        const auto load = [&](int32_t offset, auto order) HWY_ATTR {
            return hn::TableLookupLanes(hn::BitCast(words, hn::LoadU(bytes, from + offset)), order);
        };
        const Words first = load(0, first_order),
                    second = load(Channels * lanes - early, second_order);
        for (int32_t channel = 0; channel < Channels; ++channel) {
            const Words byte =
                hn::Add(hn::Mul(place, hn::Set(words, Channels)), hn::Set(words, channel));
            const Words picks = hn::Or(hn::ShiftLeft<byte_place>(byte), zeros_elsewhere);
            const auto halves = [&](Words pixels) HWY_ATTR {
                const Words bits = float_bits(hn::TableLookupBytesOr0(pixels, picks));
                return hn::BitCast(HalfTag(), hn::ShiftRight<half_place>(bits));
            };
            hn::StoreU(hn::ConcatEven(HalfTag(), halves(second), halves(first)), HalfTag(),
                       reinterpret_cast<Half*>(run.to + channel * run.channel_stride) + at);
        }
    });
}

/// Fails if the run is shorter than a vector.
bool try_spreading_bytes(const PixelRun& run) {
    if (run.pixels < hn::Lanes(HalfTag()))
        return false;
    if (run.channels == 1)
        widen_plane(reinterpret_cast<const uint8_t*>(run.from), run.pixels,
                    reinterpret_cast<Half*>(run.to));
    else if (run.channels == 3)
        widen_pixels<3>(run);
    else
        widen_pixels<4>(run);
    return true;
}
#endif

template <size_t Channels>
void separate(const PixelRun run) {
    const hn::ScalableTag<Half> tag;
    cover(run.pixels, hn::Lanes(tag), [&](size_t at) HWY_ATTR {
        const Half* from = reinterpret_cast<const Half*>(run.from) + at * Channels;
        const auto store = [&](auto values, int64_t channel) HWY_ATTR {
            hn::StoreU(values, tag,
                       reinterpret_cast<Half*>(run.to + channel * run.channel_stride) + at);
        };
        auto a = hn::Zero(tag), b = a, c = a, d = a;
        if constexpr (Channels == 3) {
            hn::LoadInterleaved3(tag, from, a, b, c);
        } else {
            hn::LoadInterleaved4(tag, from, a, b, c, d);
            store(d, 3);
        }
        store(a, 0), store(b, 1), store(c, 2);
    });
}

/// Fails if the run is shorter than a vector.
bool try_spreading_halves(const PixelRun& run) {
    if (run.pixels < hn::Lanes(hn::ScalableTag<Half>()))
        return false;
    if (run.channels == 3)
        separate<3>(run);
    else
        separate<4>(run);
    return true;
}

} // namespace
} // namespace ane::runtime::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ane::runtime {

HWY_EXPORT(try_spreading_bytes);
HWY_EXPORT(try_spreading_halves);

namespace {

/// `half_at` gives the value of an element of the run.
template <typename Read>
void spread_singly(const PixelRun& run, const Read& half_at) {
    for (size_t channel = 0; channel < run.channels; ++channel) {
        auto* plane =
            reinterpret_cast<Half*>(run.to + static_cast<int64_t>(channel) * run.channel_stride);
        for (size_t pixel = 0; pixel < run.pixels; ++pixel)
            plane[pixel] = half_at(pixel * run.channels + channel);
    }
}

} // namespace

void spread_bytes(const PixelRun& run) {
    if (!HWY_DYNAMIC_DISPATCH(try_spreading_bytes)(run))
        spread_singly(run,
                      [&](size_t i) { return to_half(std::to_integer<uint8_t>(run.from[i])); });
}

void spread_halves(const PixelRun& run) {
    if (run.channels == 1)
        std::memcpy(run.to, run.from, run.pixels * sizeof(Half));
    else if (!HWY_DYNAMIC_DISPATCH(try_spreading_halves)(run))
        spread_singly(run, [&](size_t i) { return reinterpret_cast<const Half*>(run.from)[i]; });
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
