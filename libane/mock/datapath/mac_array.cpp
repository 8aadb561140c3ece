// SPDX-License-Identifier: MIT
// Three ways to the same sums, chosen from bounds on the products:
// - Small products are added by FMA to an fp32 value whose last place is 2^-16, which rounds each
//   as the engine does. That holds for runs of taps whose sum stays within +-64.
// - Large products, and all of them on a target with no FMA, are rounded and added as integers.
// - Where the sum might overflow, order matters, and a scalar loop follows it.
#include "libane/mock/datapath/mac_array.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libane/mock/datapath/mac_array.cpp"
#include <hwy/foreach_target.h> // Must precede the other Highway headers.

#include "libane/mock/datapath/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ane::mock::HWY_NAMESPACE {
namespace {

static_assert(2 * max_lanes <= mac_tile && mac_positions % mac_tile == 0);

// Products and sums below are in units of the accumulator's last place.
/// Within `run_range` of this value, the last place of an fp32 is 1.
constexpr float run_origin = 0x1.8p23F;
constexpr float run_range = 0x1p22F;
/// A tap is large if a run could hold few like it.
constexpr float large_product = HWY_NATIVE_FMA ? run_range / 2 : 0;
/// Covers the roundings of a chunk's products, and of the fp32 sums of their bounds.
constexpr float margin = 0.999F;

/// Taps are prepared this many at a time, to stay in the first-level cache.
constexpr size_t chunk_taps = 256;

struct Chunk {
    /// In units, with the lowest bit set. That breaks every tie away from zero, and is too little
    /// to move any other product below `run_range`.
    float weights[mac_filters][chunk_taps + max_lanes];
    /// The smallest source magnitude whose product with the weight is not dropped.
    float thresholds[mac_filters][chunk_taps + max_lanes];
    /// The largest magnitude among the filters' weights.
    float peaks[chunk_taps];
};

struct Step {
    uint32_t tap; ///< Within the chunk.
    uint32_t offset;
};

/// The taps of a chunk that cannot overflow the accumulator, so that their order is free.
struct Plan {
    Step small[chunk_taps], large[chunk_taps];
    uint32_t run_ends[chunk_taps + 1]; ///< Indices in `small`.
    size_t run_count, large_count;
};

using Totals = int32_t[mac_filters][mac_positions];

template <size_t Filters>
void prepare_chunk(const MacBlock& block, size_t first, size_t count, Chunk& chunk) {
    for (size_t tap = 0; tap < count; tap += lanes()) {
        Floats peak = floats(0);
        for (size_t filter = 0; filter < Filters; ++filter) {
            // A block short of filters repeats its last.
            const Half* row =
                block.weights + std::min(filter, block.filters - 1) * block.taps.size();
            const Floats weight = load_halves(row + first + tap, count - tap);
            const Floats scaled = hn::Mul(weight, floats(units_per_one));
            const Floats nudged = from_bits(hn::Or(bits_of(scaled), ints(1)));
            hn::StoreU(hn::IfThenZeroElse(hn::Eq(weight, floats(0)), nudged), FloatTag(),
                       &chunk.weights[filter][tap]);
            hn::StoreU(threshold_of(weight), FloatTag(), &chunk.thresholds[filter][tap]);
            peak = hn::Max(peak, hn::Abs(scaled));
        }
        hn::StoreU(peak, FloatTag(), &chunk.peaks[tap]);
    }
}

/// Plans taps from `first` on while their bounds fit in `headroom`, which it reduces. Returns the
/// first tap left out. Taps whose products are all zero take no step.
size_t plan_taps(const MacBlock& block, std::span<const Tap> taps, const Chunk& chunk, size_t first,
                 double& headroom, Plan& plan) {
    const auto limit = static_cast<float>(headroom) * margin;
    uint32_t small_count = 0;
    size_t run_count = 0, large_count = 0;
    float total = 0, run = 0;
    size_t tap = first;
    for (; tap < taps.size(); ++tap) {
        const float bound = chunk.peaks[tap] * block.peaks[taps[tap].channel];
        if (!(bound > 0)) // Also 0 * inf.
            continue;
        if (total + bound > limit)
            break;
        total += bound;
        const Step step{static_cast<uint32_t>(tap), taps[tap].offset};
        if (bound > large_product) {
            plan.large[large_count++] = step;
            continue;
        }
        run += bound;
        if (run > run_range * margin) {
            plan.run_ends[run_count++] = small_count;
            run = bound;
        }
        plan.small[small_count++] = step;
    }
    if (small_count > 0)
        plan.run_ends[run_count++] = small_count;
    plan.run_count = run_count;
    plan.large_count = large_count;
    headroom -= total / margin + static_cast<float>(tap - first);
    return tap;
}

/// How the sum of small products is kept.
struct SmallProducts {
    static HWY_INLINE Floats start() { return floats(run_origin); }
    static HWY_INLINE Floats add(Floats sum, Floats source, Floats weight) {
        return hn::MulAdd(source, weight, sum);
    }
    static HWY_INLINE Ints total(Floats sum) { return hn::Sub(bits_of(sum), bits_of(start())); }
};

struct LargeProducts {
    static HWY_INLINE Ints start() { return ints(0); }
    static HWY_INLINE Ints add(Ints sum, Floats source, Floats weight) {
        const Floats exact = hn::Mul(source, from_bits(hn::AndNot(ints(1), bits_of(weight))));
        return hn::Add(sum, round_product(exact));
    }
    static HWY_INLINE Ints total(Ints sum) { return sum; }
};

template <typename Products, typename Sum>
HWY_INLINE void add_tap(const Chunk& chunk, size_t filter, size_t tap, Floats left, Floats right,
                        Sum& left_sum, Sum& right_sum) {
    const Floats weight = floats(chunk.weights[filter][tap]);
    const Floats threshold = floats(chunk.thresholds[filter][tap]);
    left_sum = Products::add(left_sum, kept(left, threshold), weight);
    right_sum = Products::add(right_sum, kept(right, threshold), weight);
}

template <typename Products, typename Sum>
HWY_INLINE void flush(Sum left, Sum right, int32_t* totals) {
    const IntTag tag;
    hn::Store(hn::Add(hn::Load(tag, totals), Products::total(left)), tag, totals);
    totals += lanes();
    hn::Store(hn::Add(hn::Load(tag, totals), Products::total(right)), tag, totals);
}

/// Adds steps [step, end) to a tile of two vectors of positions.
template <size_t Filters, typename Products>
HWY_INLINE void add_steps(const Chunk& chunk, const Step* step, const Step* end,
                          const float* source, Totals& totals, size_t position) {
    auto a0 = Products::start();
    auto a1 = a0, b0 = a0, b1 = a0, c0 = a0, c1 = a0, d0 = a0, d1 = a0;
    for (; step != end; ++step) {
        const Floats left = hn::LoadU(FloatTag(), source + step->offset);
        const Floats right = hn::LoadU(FloatTag(), source + step->offset + lanes());
        add_tap<Products>(chunk, 0, step->tap, left, right, a0, a1);
        if constexpr (Filters > 1)
            add_tap<Products>(chunk, 1, step->tap, left, right, b0, b1);
        if constexpr (Filters > 2) {
            add_tap<Products>(chunk, 2, step->tap, left, right, c0, c1);
            add_tap<Products>(chunk, 3, step->tap, left, right, d0, d1);
        }
    }
    flush<Products>(a0, a1, &totals[0][position]);
    if constexpr (Filters > 1)
        flush<Products>(b0, b1, &totals[1][position]);
    if constexpr (Filters > 2) {
        flush<Products>(c0, c1, &totals[2][position]);
        flush<Products>(d0, d1, &totals[3][position]);
    }
}

template <size_t Filters>
HWY_NOINLINE void follow_plan(const MacBlock& block, const Chunk& chunk, const Plan& plan,
                              Totals& totals) {
    for (size_t position = 0; position < block.positions; position += 2 * lanes()) {
        const float* source = block.source + position;
        const Step* step = plan.small;
        for (size_t run = 0; run < plan.run_count; ++run) {
            const Step* end = plan.small + plan.run_ends[run];
            add_steps<Filters, SmallProducts>(chunk, step, end, source, totals, position);
            step = end;
        }
        if (plan.large_count > 0)
            add_steps<Filters, LargeProducts>(chunk, plan.large, plan.large + plan.large_count,
                                              source, totals, position);
    }
}

double measure_headroom(const MacBlock& block, const Totals& totals) {
    Ints peak = ints(0);
    for (size_t filter = 0; filter < block.filters; ++filter)
        for (size_t at = 0; at < block.positions; at += lanes())
            peak = hn::Max(peak,
                           hn::Abs(load_some(IntTag(), &totals[filter][at], block.positions - at)));
    return accumulator_range - chunk_taps - hn::GetLane(hn::MaxOfLanes(IntTag(), peak));
}

template <size_t Filters>
bool add_all_taps(const MacBlock& block, Totals& totals) {
    for (size_t filter = 0; filter < Filters; ++filter)
        std::fill_n(totals[filter], align_up(block.positions, mac_tile), 0);
    Chunk chunk;
    Plan plan;
    double headroom = accumulator_range - chunk_taps;
    for (size_t first = 0; first < block.taps.size(); first += chunk_taps) {
        const auto taps =
            block.taps.subspan(first, std::min(chunk_taps, block.taps.size() - first));
        prepare_chunk<Filters>(block, first, taps.size(), chunk);
        for (size_t done = 0; done < taps.size();) {
            // Bounds add up far faster than sums do, so when they run out the sums are measured.
            size_t next = plan_taps(block, taps, chunk, done, headroom, plan);
            if (next == done) {
                headroom = measure_headroom(block, totals);
                next = plan_taps(block, taps, chunk, done, headroom, plan);
            }
            if (next == done)
                return false;
            follow_plan<Filters>(block, chunk, plan, totals);
            done = next;
        }
    }
    return true;
}

/// Fails, and leaves `sums` unspecified, if a sum might overflow.
bool try_accumulate(const MacBlock& block, MacSums& sums) {
    alignas(max_lanes * sizeof(int32_t)) Totals totals;
    const bool safe = block.filters == 1   ? add_all_taps<1>(block, totals)
                      : block.filters == 2 ? add_all_taps<2>(block, totals)
                                           : add_all_taps<mac_filters>(block, totals);
    if (!safe)
        return false;
    const hn::CappedTag<double, max_lanes> tag;
    const hn::Rebind<int32_t, decltype(tag)> total_tag;
    for (size_t filter = 0; filter < block.filters; ++filter)
        for (size_t at = 0; at < block.positions; at += hn::Lanes(tag)) {
            const auto units = hn::PromoteTo(tag, hn::LoadU(total_tag, &totals[filter][at]));
            hn::StoreU(hn::Mul(units, hn::Set(tag, 1 / units_per_one)), tag, &sums[filter][at]);
        }
    return true;
}

float widen_and_measure(const Half* from, size_t count, float* to) {
    Floats peak = floats(0);
    for (size_t at = 0; at < count; at += lanes()) {
        const Floats values = load_halves(from + at, count - at);
        store_some(values, FloatTag(), to + at, count - at);
        peak = hn::Max(peak, hn::Abs(values));
    }
    return largest_lane(peak);
}

} // namespace
} // namespace ane::mock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ane::mock {
namespace {

HWY_EXPORT(try_accumulate);
HWY_EXPORT(widen_and_measure);

/// Adds one tap's products to the sums of one filter. That an infinite product is an overflow like
/// any other, which a later one of the other sign does not cancel, is a guess.
void add_in_order(const float* source, size_t positions, float weight, double* sums,
                  Overflows& overflows) {
    const int exponent = std::clamp(std::ilogb(weight), half_min_exponent, 0);
    const float threshold =
        -16 - exponent > half_min_exponent ? std::ldexp(1.F, -16 - exponent) : 0;
    for (size_t at = 0; at < positions; ++at) {
        if (std::isinf(sums[at]) || source[at] == 0 || std::abs(source[at]) < threshold)
            continue;
        const double units = std::clamp(0x1p16 * source[at] * weight, -0x1p33, 0x1p33);
        const auto rounded = static_cast<int64_t>(units + std::copysign(0.5, units));
        const double sum = sums[at] + static_cast<double>(rounded) * 0x1p-16;
        sums[at] = sum >= -32768 && sum < 32768 ? sum : std::copysign(HUGE_VAL, sum);
        if (std::isinf(sums[at]) && std::isfinite(source[at]) && std::isfinite(weight))
            overflows[at] = true;
    }
}

} // namespace

Overflows accumulate(const MacBlock& block, MacSums& sums) {
    Overflows overflows;
    if (HWY_DYNAMIC_DISPATCH(try_accumulate)(block, sums))
        return overflows;
    const Half* weight = block.weights;
    for (size_t filter = 0; filter < block.filters; ++filter) {
        std::fill_n(sums[filter], block.positions, 0.0);
        for (const Tap& tap : block.taps)
            if (const float value = widen(*weight++); value != 0)
                add_in_order(block.source + tap.offset, block.positions, value, sums[filter],
                             overflows);
    }
    return overflows;
}

float widen_source(const Half* from, size_t count, float* to) {
    return HWY_DYNAMIC_DISPATCH(widen_and_measure)(from, count, to);
}

} // namespace ane::mock
#endif
