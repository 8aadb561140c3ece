// SPDX-License-Identifier: MIT
// Three ways to the same sums, chosen from bounds on the products:
// - Small products are added by FMA to an fp32 value whose last place is 2^-16, which rounds each
//   as the engine does. That holds for runs of taps whose sum stays within +-64.
// - Large products, and all of them on a target with no FMA, are rounded and added as integers.
// - Where the sum might overflow, order matters, and a scalar loop follows it.
//
// Testing each product for being dropped costs more than adding it, and few are. So where the
// source's exponents are known, all products are added, and those few are then taken back.
#include "libane/mock/datapath/mac_array.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libane/mock/datapath/mac_array.cpp"
#include <hwy/foreach_target.h> // Must precede the other Highway headers.

#include "libane/mock/datapath/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ane::mock::HWY_NAMESPACE {
namespace {

static_assert(mac_span % (4 * max_lanes) == 0 && mac_positions % mac_span == 0);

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
/// Each tap of a chunk may add a unit by rounding, and two that are yet to be taken back.
constexpr double usable_range = accumulator_range - 3 * chunk_taps;

struct alignas(max_lanes * sizeof(float)) Chunk {
    /// In units, with the lowest bit set. That breaks every tie away from zero, and is too little
    /// to move any other product below `run_range`.
    float weights[mac_filters][chunk_taps + max_lanes];
    /// The smallest source magnitude whose product with the weight is not dropped.
    float thresholds[mac_filters][chunk_taps + max_lanes];
    /// The source exponents whose products with the weight are dropped, yet may not round to zero.
    Exponents suspects[mac_filters][chunk_taps];
    /// No product of the tap has a larger magnitude.
    float bounds[chunk_taps];
    std::span<const uint32_t> offsets;
};

/// The taps of a chunk that cannot overflow the accumulator, so that their order is free.
struct Plan {
    uint32_t small[chunk_taps + max_lanes], large[chunk_taps]; ///< Indices in the chunk.
    uint32_t run_ends[chunk_taps + 1];                         ///< Indices in `small`.
    size_t run_count, large_count;
};

using Totals = int32_t[mac_filters][mac_positions];

template <size_t Filters>
void prepare_chunk(const MacBlock& block, size_t first, Chunk& chunk) {
    const size_t count = std::min(chunk_taps, block.taps.size() - first);
    const bool has_exponents = block.exponents != nullptr;
    // A block short of filters repeats its last.
    const Half* rows[Filters];
    for (size_t filter = 0; filter < Filters; ++filter)
        rows[filter] =
            block.weights + std::min(filter, block.filters - 1) * block.taps.size() + first;
    const float* source_peaks = block.peaks + first;
    for (size_t tap = 0; tap < count; tap += lanes()) {
        Floats peak = floats(0);
        for (size_t filter = 0; filter < Filters; ++filter) {
            const Floats weight = load_halves(rows[filter] + tap, count - tap);
            const Floats scaled = hn::Mul(weight, floats(units_per_one));
            const Floats nudged = from_bits(hn::Or(bits_of(scaled), ints(1)));
            const auto is_zero = hn::Eq(weight, floats(0));
            const Floats threshold = hn::IfThenZeroElse(is_zero, threshold_of(weight));
            hn::StoreU(hn::IfThenZeroElse(is_zero, nudged), FloatTag(),
                       &chunk.weights[filter][tap]);
            hn::StoreU(threshold, FloatTag(), &chunk.thresholds[filter][tap]);
            // The two exponents below the threshold's. A smaller product is under half a unit.
            if (has_exponents)
                store_truncated(hn::Mul(threshold, floats(0.75F * 0x1p14F)),
                                &chunk.suspects[filter][tap], max_lanes);
            peak = hn::Max(peak, hn::Abs(scaled));
        }
        const Floats source_peak = load_some(FloatTag(), source_peaks + tap, count - tap);
        hn::StoreU(without_nan(hn::Mul(peak, source_peak)), FloatTag(), &chunk.bounds[tap]);
    }
    chunk.offsets = block.taps.subspan(first, count);
}

/// Plans taps from `first` on while their bounds fit in `headroom`, which it reduces. Returns the
/// first tap left out. Taps whose products are all zero take no step.
size_t plan_taps(const Chunk& chunk, size_t first, double& headroom, Plan& plan) {
    const auto limit = static_cast<float>(headroom) * margin;
    const size_t count = chunk.offsets.size();
    uint32_t small_count = 0;
    size_t run_count = 0, large_count = 0;
    float total = 0, run = 0;
    const auto extend_run = [&](float bound) {
        run += bound;
        if (run > run_range * margin) {
            plan.run_ends[run_count++] = small_count;
            run = bound;
        }
    };
    size_t tap = first, singly_until = 0;
    while (tap < count) {
        // Most vectors of taps are small enough to be planned as one.
        if (tap >= singly_until && tap + lanes() <= count) {
            const Floats bounds = hn::LoadU(FloatTag(), &chunk.bounds[tap]);
            const float sum = hn::GetLane(hn::SumOfLanes(FloatTag(), bounds));
            if (sum <= large_product && total + sum <= limit) {
                total += sum;
                extend_run(sum);
                const auto live = hn::RebindMask(IntTag(), hn::Gt(bounds, floats(0)));
                const Ints indices =
                    hn::Add(hn::Iota(IntTag(), 0), ints(static_cast<int32_t>(tap)));
                hn::StoreU(hn::Compress(indices, live), IntTag(),
                           reinterpret_cast<int32_t*>(plan.small + small_count));
                small_count += hn::CountTrue(IntTag(), live);
                tap += lanes();
                continue;
            }
            singly_until = tap + lanes();
        }
        const float bound = chunk.bounds[tap];
        if (bound > 0 && total + bound > limit)
            break;
        total += bound;
        if (bound > large_product) {
            plan.large[large_count++] = tap;
        } else if (bound > 0) {
            extend_run(bound);
            plan.small[small_count++] = tap;
        }
        ++tap;
    }
    if (small_count > 0)
        plan.run_ends[run_count++] = small_count;
    plan.run_count = run_count;
    plan.large_count = large_count;
    headroom -= total / margin + static_cast<float>(tap - first);
    return tap;
}

/// What becomes of the products that the engine drops.
enum class Dropping { Tested, TakenBack };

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

template <typename Products, Dropping How, typename Sum>
HWY_INLINE void add_tap(const Chunk& chunk, size_t filter, size_t tap, Floats left, Floats right,
                        Sum& left_sum, Sum& right_sum) {
    const Floats weight = floats(chunk.weights[filter][tap]);
    if constexpr (How == Dropping::Tested) {
        const Floats threshold = floats(chunk.thresholds[filter][tap]);
        left = kept(left, threshold);
        right = kept(right, threshold);
    }
    left_sum = Products::add(left_sum, left, weight);
    right_sum = Products::add(right_sum, right, weight);
}

template <typename Products, typename Sum>
HWY_INLINE void flush(Sum left, Sum right, int32_t* totals) {
    const IntTag tag;
    hn::Store(hn::Add(hn::Load(tag, totals), Products::total(left)), tag, totals);
    totals += lanes();
    hn::Store(hn::Add(hn::Load(tag, totals), Products::total(right)), tag, totals);
}

/// Where a tile of two vectors of positions finds its values, and keeps its sums.
struct Tile {
    const float* source;
    size_t position, first_filter;
};

/// Adds the taps that [step, end) lists.
template <size_t Filters, typename Products, Dropping How>
HWY_INLINE void add_steps(const Chunk& chunk, const uint32_t* step, const uint32_t* end,
                          const Tile& tile, Totals& totals) {
    auto a0 = Products::start();
    auto a1 = a0, b0 = a0, b1 = a0, c0 = a0, c1 = a0, d0 = a0, d1 = a0;
    auto e0 = a0, e1 = a0, f0 = a0, f1 = a0, g0 = a0, g1 = a0, h0 = a0, h1 = a0;
    const auto for_each_filter = [&](const auto& visit) HWY_ATTR {
        visit(0, a0, a1);
        if constexpr (Filters > 1)
            visit(1, b0, b1);
        if constexpr (Filters > 2)
            visit(2, c0, c1), visit(3, d0, d1);
        if constexpr (Filters > 4)
            visit(4, e0, e1), visit(5, f0, f1), visit(6, g0, g1), visit(7, h0, h1);
    };
    for (; step != end; ++step) {
        const size_t tap = *step;
        const Floats left = hn::LoadU(FloatTag(), tile.source + chunk.offsets[tap]);
        const Floats right = hn::LoadU(FloatTag(), tile.source + chunk.offsets[tap] + lanes());
        for_each_filter([&](size_t filter, auto& left_sum, auto& right_sum) HWY_ATTR {
            add_tap<Products, How>(chunk, tile.first_filter + filter, tap, left, right, left_sum,
                                   right_sum);
        });
    }
    for_each_filter([&](size_t filter, auto& left_sum, auto& right_sum) HWY_ATTR {
        flush<Products>(left_sum, right_sum, &totals[tile.first_filter + filter][tile.position]);
    });
}

template <size_t Filters, Dropping How>
HWY_NOINLINE HWY_FLATTEN void follow_plan(const MacBlock& block, const Chunk& chunk,
                                          const Plan& plan, Totals& totals) {
    constexpr bool has_32_registers = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3);
    constexpr size_t together =
        std::min<size_t>(Filters, has_32_registers && How == Dropping::TakenBack ? 8 : 4);
    for (size_t position = 0; position < block.positions; position += 2 * lanes())
        for (size_t filter = 0; filter < Filters; filter += together) {
            const Tile tile{block.source + position, position, filter};
            const uint32_t* step = plan.small;
            for (size_t run = 0; run < plan.run_count; ++run) {
                const uint32_t* end = plan.small + plan.run_ends[run];
                add_steps<together, SmallProducts, How>(chunk, step, end, tile, totals);
                step = end;
            }
            if (plan.large_count > 0)
                add_steps<together, LargeProducts, How>(
                    chunk, plan.large, plan.large + plan.large_count, tile, totals);
        }
}

constexpr size_t word_bits = 64;
/// The taps of a chunk that may have a product to take back, a bit for each.
using TapSet = std::array<uint64_t, chunk_taps / word_bits>;
using Suspects = TapSet[mac_positions / mac_span][mac_filters];

/// A bit for each of the first `count` taps, up to a word's, whose two sets meet.
HWY_INLINE uint64_t meeting_sets(const Exponents* first, const Exponents* second, size_t count) {
    constexpr size_t most_lanes = 32;
    const hn::CappedTag<Exponents, most_lanes> tag;
    uint64_t apart = 0;
    for (size_t at = 0; at < word_bits; at += hn::Lanes(tag)) {
        const auto common = hn::And(hn::LoadU(tag, first + at), hn::LoadU(tag, second + at));
        uint64_t bits = 0;
        hn::StoreMaskBits(tag, hn::Eq(common, hn::Zero(tag)), reinterpret_cast<uint8_t*>(&bits));
        apart |= bits << at;
    }
    return ~apart & ~uint64_t{0} >> (word_bits - std::min(count, word_bits));
}

/// Fails if there are so many that testing every product is cheaper.
bool try_finding_suspects(const MacBlock& block, size_t first, const Chunk& chunk,
                          Suspects& suspects) {
    constexpr size_t taps_for_each_suspect = 3;
    const size_t count = chunk.offsets.size(), spans = divide_up(block.positions, mac_span);
    size_t total = 0;
    for (size_t span = 0; span < spans; ++span) {
        const Exponents* found = block.exponents + span * block.taps.size() + first;
        for (size_t filter = 0; filter < block.filters; ++filter) {
            TapSet& taps = suspects[span][filter] = {};
            for (size_t tap = 0; tap < count; tap += word_bits) {
                taps[tap / word_bits] =
                    meeting_sets(&chunk.suspects[filter][tap], found + tap, count - tap);
                total += hwy::PopCount(taps[tap / word_bits]);
            }
        }
    }
    return total * taps_for_each_suspect <= spans * block.filters * count;
}

/// Subtracts the dropped products of one filter's `taps` from four vectors of positions.
HWY_INLINE void take_back_taps(const Chunk& chunk, size_t filter, const TapSet& taps,
                               const float* source, int32_t* totals) {
    using Products = std::conditional_t<HWY_NATIVE_FMA, SmallProducts, LargeProducts>;
    auto a = Products::start();
    auto b = a, c = a, d = a;
    for (size_t word = 0; word < taps.size(); ++word)
        for (uint64_t left = taps[word]; left != 0; left &= left - 1) {
            const size_t tap = word * word_bits + std::countr_zero(left);
            const Floats weight = hn::Neg(floats(chunk.weights[filter][tap]));
            const Floats threshold = floats(chunk.thresholds[filter][tap]);
            const auto add = [&](auto& sum, size_t vector) HWY_ATTR {
                const Floats values =
                    hn::LoadU(FloatTag(), source + chunk.offsets[tap] + vector * lanes());
                sum = Products::add(sum, dropped(values, threshold), weight);
            };
            add(a, 0), add(b, 1), add(c, 2), add(d, 3);
        }
    flush<Products>(a, b, totals);
    flush<Products>(c, d, totals + 2 * lanes());
}

HWY_NOINLINE void take_back(const MacBlock& block, const Chunk& chunk, const Suspects& suspects,
                            Totals& totals) {
    for (size_t position = 0; position < block.positions; position += 4 * lanes())
        for (size_t filter = 0; filter < block.filters; ++filter)
            take_back_taps(chunk, filter, suspects[position / mac_span][filter],
                           block.source + position, &totals[filter][position]);
}

double measure_headroom(const MacBlock& block, const Totals& totals) {
    Ints peak = ints(0);
    for (size_t filter = 0; filter < block.filters; ++filter)
        for (size_t at = 0; at < block.positions; at += lanes())
            peak = hn::Max(peak,
                           hn::Abs(load_some(IntTag(), &totals[filter][at], block.positions - at)));
    return usable_range - hn::GetLane(hn::MaxOfLanes(IntTag(), peak));
}

template <size_t Filters>
bool add_all_taps(const MacBlock& block, Totals& totals) {
    for (size_t filter = 0; filter < Filters; ++filter)
        std::fill_n(totals[filter], align_up(block.positions, mac_span), 0);
    Chunk chunk;
    Plan plan;
    Suspects suspects;
    double headroom = usable_range;
    for (size_t first = 0; first < block.taps.size(); first += chunk_taps) {
        prepare_chunk<Filters>(block, first, chunk);
        const bool takes_back = Filters == mac_filters && block.exponents &&
                                try_finding_suspects(block, first, chunk, suspects);
        for (size_t done = 0; done < chunk.offsets.size();) {
            // Bounds add up far faster than sums do, so when they run out the sums are measured.
            size_t next = plan_taps(chunk, done, headroom, plan);
            if (next == done) {
                headroom = measure_headroom(block, totals);
                next = plan_taps(chunk, done, headroom, plan);
            }
            if (next == done)
                return false;
            if (takes_back)
                follow_plan<mac_filters, Dropping::TakenBack>(block, chunk, plan, totals);
            else
                follow_plan<Filters, Dropping::Tested>(block, chunk, plan, totals);
            done = next;
        }
        if (takes_back)
            take_back(block, chunk, suspects, totals);
    }
    return true;
}

/// Fails, and leaves `sums` unspecified, if a sum might overflow.
bool try_accumulate(const MacBlock& block, MacSums& sums) {
    alignas(max_lanes * sizeof(int32_t)) Totals totals;
    const bool safe = block.filters == 1   ? add_all_taps<1>(block, totals)
                      : block.filters == 2 ? add_all_taps<2>(block, totals)
                      : block.filters <= 4 ? add_all_taps<4>(block, totals)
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

} // namespace
} // namespace ane::mock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ane::mock {
namespace {

HWY_EXPORT(try_accumulate);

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
        for (const uint32_t offset : block.taps)
            if (const float value = widen(*weight++); value != 0)
                add_in_order(block.source + offset, block.positions, value, sums[filter],
                             overflows);
    }
    return overflows;
}

} // namespace ane::mock
#endif
