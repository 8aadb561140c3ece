// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/planar_lanes.hpp"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libane/mock/datapath/planar_lanes.cpp"
#include <hwy/foreach_target.h> // Must precede the other Highway headers.

#include "libane/mock/datapath/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ane::mock::HWY_NAMESPACE {
namespace {

constexpr size_t batch = 512;
constexpr size_t sum_group = 4;
static_assert(batch % (sum_group * max_lanes) == 0);

HWY_INLINE Floats load_operand(const Half* from, size_t count, bool rectify, bool negate) {
    Floats values = load_halves(from, count);
    if (rectify)
        values = relu(values);
    return negate ? hn::Neg(values) : values;
}

HWY_INLINE Floats operate(uint32_t op, Floats a, Floats b) {
    switch (op) {
    case ANE_PE_OP_MULTIPLY:
        return hn::Mul(a, b);
    case ANE_PE_OP_MAX:
        return hn::Max(a, b);
    case ANE_PE_OP_MIN:
        return hn::Min(a, b);
    case ANE_PE_OP_SQUARE_OF_SUM:
        return hn::Mul(hn::Add(a, b), hn::Add(a, b));
    default:
        return hn::Add(a, b);
    }
}

HWY_INLINE Floats round_to_half(Floats values) {
    Half halves[max_lanes];
    store_halves(values, halves, lanes());
    return load_halves(halves, lanes());
}

/// combine() for the usual task, where all values are finite and so need no care. It fails
/// otherwise.
template <uint32_t Op>
bool try_combining_plainly(const PlanarWork& work, size_t first, size_t count, float* to) {
    const ane_pe& pe = work.pe;
    const Floats scale = floats(widen_field(pe.scale));
    const Floats bias = floats(widen_field(pe.bias) + 0.F);
    const Floats first_sign = floats(pe.negate_first ? -0.F : 0.F);
    const Floats second_sign = floats(pe.second_operand == ANE_SECOND_OPERAND_NEGATED ? -0.F : 0.F);
    const Floats lowest = floats(pe.relu ? 0 : -INFINITY);
    const Half *firsts = work.first + first, *seconds = work.second ? work.second + first : nullptr;
    // It stays finite only if they all are.
    Floats witness = hn::Mul(scale, bias);
    for (size_t i = 0; i < count; i += lanes()) {
        const Floats a = hn::Xor(load_halves_or_nan(firsts + i, count - i), first_sign);
        const Floats b =
            seconds ? hn::Xor(load_halves_or_nan(seconds + i, count - i), second_sign) : floats(0);
        witness = hn::MulAdd(a, b, witness);
        const Floats value = hn::Add(hn::Mul(operate(Op, a, b), scale), bias);
        hn::StoreU(hn::Max(value, lowest), FloatTag(), to + i);
    }
    return hn::AllTrue(FloatTag(), hn::Lt(hn::Abs(witness), floats(INFINITY)));
}

bool is_plain(const PlanarWork& work, Guesses::Width width) {
    return !work.gain && !work.relu_first && !work.relu_second && width != Guesses::Width::Fp16 &&
           work.pe.condition != ANE_CONDITION_ABS &&
           work.guesses.planar_order == Guesses::PlanarOrder::ScaleFirst &&
           work.guesses.planar_relu == Guesses::PlanarRelu::Last;
}

/// Everything before the final scale, for `count` elements from `first`. Fills whole vectors.
void combine(const PlanarWork& work, size_t first, size_t count, Guesses::Width width, float* to) {
    const ane_pe pe = work.pe;
    const auto plainly = pe.op == ANE_PE_OP_ADD        ? try_combining_plainly<ANE_PE_OP_ADD>
                         : pe.op == ANE_PE_OP_MULTIPLY ? try_combining_plainly<ANE_PE_OP_MULTIPLY>
                         : pe.op == ANE_PE_OP_MAX      ? try_combining_plainly<ANE_PE_OP_MAX>
                                                       : nullptr;
    if (plainly && is_plain(work, width) && plainly(work, first, count, to))
        return;
    const bool scale_first = work.guesses.planar_order == Guesses::PlanarOrder::ScaleFirst;
    const bool relu_last = work.guesses.planar_relu == Guesses::PlanarRelu::Last;
    const Floats scale = floats(widen_field(pe.scale));
    // With a bias that is never -0 no value is, whichever zero a target's Max or Min returns.
    const Floats bias = floats(widen_field(pe.bias) + 0.F);
    for (size_t i = 0; i < count; i += lanes()) {
        const size_t at = first + i, left = count - i;
        const Floats a = load_operand(work.first + at, left, work.relu_first, pe.negate_first);
        const Floats b = work.second ? load_operand(work.second + at, left, work.relu_second,
                                                    pe.second_operand == ANE_SECOND_OPERAND_NEGATED)
                                     : floats(0);
        Floats value = operate(pe.op, a, b);
        if (work.gain)
            value = hn::Mul(value, load_operand(work.gain + at, left, work.relu_second, false));
        if (width == Guesses::Width::Fp16)
            value = round_to_half(value);
        if (pe.relu && !relu_last)
            value = relu(value);
        value = without_nan(scale_first ? hn::Add(without_nan(hn::Mul(value, scale)), bias)
                                        : hn::Mul(without_nan(hn::Add(value, bias)), scale));
        if (pe.condition == ANE_CONDITION_ABS)
            value = hn::Abs(value);
        hn::StoreU(pe.relu && relu_last ? relu(value) : value, FloatTag(), to + i);
    }
}

/// Takes `result`, which is `exact` rounded, back toward zero if that was a tie and it is odd.
void make_tie_even(float exact, Half& result) {
    if (result % 2 != 0 && widen(result) - exact == exact - widen(result - 1))
        --result;
}

void map_elements(const PlanarWork& work, size_t begin, size_t end, Half* results) {
    const Floats final_scale = floats(std::bit_cast<float>(work.pe.final_scale));
    float values[batch];
    for (; begin < end; begin += batch) {
        const size_t count = std::min(batch, end - begin);
        combine(work, begin, count, work.guesses.planar_precision, values);
        for (size_t i = 0; i < count; i += lanes())
            store_halves(hn::Mul(hn::LoadU(FloatTag(), values + i), final_scale),
                         results + begin + i, count - i);
        for (size_t i = 0; work.guesses.planar_rounding == Guesses::Ties::Even && i < count; ++i)
            make_tie_even(values[i] * hn::GetLane(final_scale), results[begin + i]);
    }
}

/// Adds after cutting both operands to the 12 leading bits of the larger.
HWY_INLINE Floats add_truncated(Floats a, Floats b) {
    const Floats larger = hn::Max(hn::Abs(a), hn::Abs(b));
    // No finite non-zero operand reaches either limit, and they keep both powers below normal.
    const Floats limited = hn::Min(hn::Max(larger, floats(0x1p-100F)), floats(0x1p100F));
    const Ints unit = hn::Sub(hn::And(bits_of(limited), ints(float_exponent_mask)),
                              ints(11 << float_fraction_bits));
    const Floats inverse = from_bits(hn::Sub(ints(2 * 127 << float_fraction_bits), unit));
    const Floats units = hn::Add(hn::Trunc(hn::Mul(a, inverse)), hn::Trunc(hn::Mul(b, inverse)));
    return without_nan(hn::Mul(units, from_bits(unit)));
}

/// Adds each four elements with truncation, and their sums in fp64. The rule fits the published
/// probes of integer sums; that it belongs to this engine is a guess.
double add_batch(double total, float* values, size_t count) {
    std::fill(values + count, values + align_up(count, sum_group * lanes()), 0.F);
    float sums[batch / sum_group];
    const size_t groups = divide_up(count, sum_group);
    for (size_t group = 0; group < groups; group += lanes()) {
        Floats a, b, c, d;
        hn::LoadInterleaved4(FloatTag(), values + group * sum_group, a, b, c, d);
        hn::StoreU(add_truncated(add_truncated(add_truncated(a, b), c), d), FloatTag(),
                   sums + group);
    }
    // Looking for NaN after each addition would double the wait for the next.
    if (const double plain = std::accumulate(sums, sums + groups, total); !std::isnan(plain))
        return plain;
    for (size_t group = 0; group < groups; ++group)
        total = defined(total + sums[group]);
    return total;
}

double add_singly(Guesses::SumRule rule, double total, const float* values, size_t count) {
    for (const float value : std::span(values, count))
        total = rule == Guesses::SumRule::Exact
                    ? defined(total + value)
                    : hn::GetLane(add_truncated(floats(static_cast<float>(total)), floats(value)));
    return total;
}

double max_batch(double largest, float* values, size_t count) {
    std::fill(values + count, values + align_up(count, lanes()), -INFINITY);
    Floats peak = floats(-INFINITY);
    for (size_t i = 0; i < count; i += lanes())
        peak = hn::Max(peak, hn::LoadU(FloatTag(), values + i));
    return std::max<double>(largest, largest_lane(peak));
}

double reduce_elements(const PlanarWork& work, size_t begin, size_t end) {
    const bool by_max = work.pe.reduction == ANE_REDUCTION_MAX;
    double reduced = by_max ? -HUGE_VAL : 0;
    float values[batch];
    for (; begin < end; begin += batch) {
        const size_t count = std::min(batch, end - begin);
        combine(work, begin, count, work.guesses.planar_range, values);
        if (by_max)
            reduced = max_batch(reduced, values, count);
        else if (work.guesses.sum_rule == Guesses::SumRule::Fours)
            reduced = add_batch(reduced, values, count);
        else
            reduced = add_singly(work.guesses.sum_rule, reduced, values, count);
    }
    return reduced;
}

} // namespace
} // namespace ane::mock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ane::mock {

HWY_EXPORT(map_elements);
HWY_EXPORT(reduce_elements);

namespace {

bool has_finite_settings(const ane_pe& pe) {
    return std::isfinite(widen_field(pe.scale) + widen_field(pe.bias) + widen_field(pe.epsilon) +
                         std::bit_cast<float>(pe.final_scale));
}

/// An operand that the task lacks repeats the first.
std::array<const Half*, 3> operands_of(const PlanarWork& work) {
    return {work.first, work.second ? work.second : work.first, work.gain ? work.gain : work.first};
}

} // namespace

void planar_elementwise(const PlanarWork& work, size_t begin, size_t end, Half* results,
                        OverflowFlags& flags) {
    HWY_DYNAMIC_DISPATCH(map_elements)(work, begin, end, results);
    if (!has_infinity({results + begin, results + end}) || !has_finite_settings(work.pe))
        return;
    const auto [a, b, c] = operands_of(work);
    Half made = 0;
    for (size_t i = begin; i < end; ++i)
        made |= Half{is_infinite(results[i])} & Half{!is_infinite(a[i])} &
                Half{!is_infinite(b[i])} & Half{!is_infinite(c[i])};
    if (made != 0)
        flags.rounding = true;
}

// That the post functions are exact up to the last rounding is a guess.
Half planar_reduce(const PlanarWork& work, size_t begin, size_t end, OverflowFlags& flags) {
    const double reduced = HWY_DYNAMIC_DISPATCH(reduce_elements)(work, begin, end);
    const Guesses& guesses = work.guesses;
    const auto epsilon_if = [&](Guesses::Epsilon place) {
        return guesses.epsilon == place ? widen_field(work.pe.epsilon) : 0.F;
    };
    float scale = std::bit_cast<float>(work.pe.final_scale);
    if (guesses.mean_scale == Guesses::Width::Fp16)
        scale = widen(narrow(scale));
    const double scaled = defined((reduced + epsilon_if(Guesses::Epsilon::BeforeScale)) * scale);
    double value = defined(scaled + epsilon_if(Guesses::Epsilon::AfterScale)) + 0.0;
    if (guesses.post_functions == Guesses::PostFunctions::RoundedInput)
        value = widen(narrow(value));
    const uint32_t function = work.pe.post_function;
    const Half result = narrow(function == ANE_POST_FUNCTION_RECIPROCAL ? 1 / value
                               : function == ANE_POST_FUNCTION_RSQRT    ? 1 / std::sqrt(value)
                                                                        : value);
    const auto was_infinite = [&](const Half* operand) {
        return has_infinity({operand + begin, operand + end});
    };
    if (is_infinite(result) && value != 0 && has_finite_settings(work.pe) &&
        std::ranges::none_of(operands_of(work), was_infinite))
        flags.rounding = true;
    return result;
}

} // namespace ane::mock
#endif
