// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/output_stage.hpp"

#include "libane/mock/datapath/overflow.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libane/mock/datapath/output_stage.cpp"
#include <hwy/foreach_target.h> // Must precede the other Highway headers.

#include "libane/mock/datapath/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ane::mock::HWY_NAMESPACE {
namespace {

/// (sum + bias) * scale, which is exact in fp64, cut to fp32. Cutting toward zero never changes a
/// later rounding whose ties go away from zero.
void scale_to_floats(const double* sums, size_t count, double bias, double scale, float* to) {
    const hn::CappedTag<double, max_lanes> tag;
    const hn::Rebind<float, decltype(tag)> float_tag;
    const hn::RebindToUnsigned<decltype(tag)> bits_tag;
    const auto float_bits = hn::BitCast(tag, hn::Set(bits_tag, ~uint64_t{0} << (52 - 23)));
    for (size_t at = 0; at < count; at += hn::Lanes(tag)) {
        const auto sum = load_some(tag, sums + at, count - at);
        const auto biased = without_nan(hn::Add(sum, hn::Set(tag, bias)));
        const auto scaled = without_nan(hn::Mul(biased, hn::Set(tag, scale)));
        hn::StoreU(hn::DemoteTo(float_tag, hn::And(scaled, float_bits)), float_tag, to + at);
    }
}

void round_sums(const OutputStage& stage, const double* sums, double bias,
                std::span<Half> results) {
    constexpr size_t batch = 256;
    float scaled[batch];
    for (size_t first = 0; first < results.size(); first += batch) {
        const size_t count = std::min(batch, results.size() - first);
        scale_to_floats(sums + first, count, bias, stage.scale, scaled);
        for (size_t at = 0; at < count; at += lanes()) {
            const Floats values = load_some(FloatTag(), scaled + at, count - at);
            store_halves(stage.relu ? relu(values) : values, &results[first + at], count - at);
        }
    }
}

/// With a scale of 1 nothing needs rounding, and only NaN changes.
void copy_unscaled(const Half* values, bool rectify, std::span<Half> results) {
    const hn::CappedTag<int16_t, max_lanes> tag;
    const hn::RebindToUnsigned<decltype(tag)> half_tag;
    const auto infinity = hn::Set(tag, half_infinity);
    const auto lowest = hn::Set(tag, rectify ? int16_t{0} : INT16_MIN);
    for (size_t at = 0; at < results.size(); at += hn::Lanes(tag)) {
        const size_t left = results.size() - at;
        const auto bits = hn::BitCast(tag, load_some(half_tag, values + at, left));
        const auto is_nan = hn::Gt(hn::And(bits, hn::Set(tag, INT16_MAX)), infinity);
        const auto result = hn::IfThenElse(is_nan, infinity, hn::Max(bits, lowest));
        store_some(hn::BitCast(half_tag, result), half_tag, &results[at], left);
    }
}

void round_maxima(const OutputStage& stage, const Half* values, size_t planes, size_t plane_size,
                  std::span<Half> results) {
    if (planes == 1 && stage.scale == 1)
        return copy_unscaled(values, stage.relu, results);
    for (size_t at = 0; at < results.size(); at += lanes()) {
        const size_t left = results.size() - at;
        Floats largest = load_halves(values + at, left);
        for (size_t plane = 1; plane < planes; ++plane) {
            // Targets disagree on which zero Max returns.
            const Floats next = load_halves(values + plane * plane_size + at, left);
            largest = hn::IfThenElse(hn::Gt(next, largest), next, largest);
        }
        const Floats scaled = hn::Mul(largest, floats(stage.scale));
        store_halves(stage.relu ? relu(scaled) : scaled, &results[at], left);
    }
}

} // namespace
} // namespace ane::mock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ane::mock {

HWY_EXPORT(round_sums);
HWY_EXPORT(round_maxima);

namespace {

/// The stage for one value, under any setting of its switches. It is far slower.
Half finish_one(const OutputStage& stage, double value, double bias) {
    const Guesses& guesses = stage.guesses;
    const auto prepared = [&](bool matters, Guesses::Rounding rounding) -> double {
        return matters && rounding == Guesses::Rounding::Twice ? widen(narrow(value)) : value;
    };
    const bool bias_first = guesses.bias_order == Guesses::BiasOrder::BeforeScale;
    if (bias_first)
        value = defined(prepared(bias != 0, guesses.bias_rounding) + bias);
    value = defined(prepared(stage.scale != 1, guesses.scale_rounding) * stage.scale);
    if (!bias_first)
        value = defined(prepared(bias != 0, guesses.bias_rounding) + bias);
    if (!stage.table)
        return narrow(stage.relu && value <= 0 ? 0 : value);
    if (guesses.table_input == Guesses::TableInput::Rounded)
        value = widen(narrow(value));
    return stage.table->evaluate(value, guesses.line_rounding);
}

/// Calls `visit(index)` for each infinity, unless the `table` that follows has levelled off there.
template <typename Visit>
void for_each_infinity(std::span<const Half> values, const Table* table, const Visit& visit) {
    if (!has_infinity(values))
        return;
    constexpr Half largest = half_infinity - 1;
    std::array<Half, 4> ends = {largest, half_infinity, half_sign | largest,
                                half_sign | half_infinity};
    if (table)
        table->apply(ends);
    const std::array matters = {ends[0] != ends[1], ends[2] != ends[3]};
    for (size_t at = 0; at < values.size(); ++at)
        if (is_infinite(values[at]) && matters[values[at] / half_sign])
            visit(at);
}

/// Applies the table, if there is one, and visits the infinities before and after it.
template <typename Visit>
void look_up(const Table* table, std::span<Half> values, const Visit& visit) {
    for_each_infinity(values, table, visit);
    if (!table)
        return;
    table->apply(values);
    for_each_infinity(values, nullptr, visit);
}

/// An infinity that comes of anything else was read as one, or is a table's pole.
bool can_overflow(double value) {
    return std::isfinite(value) && value != 0;
}

} // namespace

void OutputStage::finish_sums(const double* sums, double bias, std::span<Half> results,
                              Overflows& lost) const {
    const auto mark = [&](size_t at) {
        if (can_overflow((sums[at] + bias) * scale))
            lost[at] = true;
    };
    if (!guesses.has_likeliest_output_stage()) {
        for (size_t at = 0; at < results.size(); ++at)
            results[at] = finish_one(*this, sums[at], bias);
        return for_each_infinity(results, nullptr, mark);
    }
    HWY_DYNAMIC_DISPATCH(round_sums)(*this, sums, bias, results);
    look_up(table, results, mark);
}

bool OutputStage::finish_maxima(const Half* values, size_t planes, size_t plane_size,
                                std::span<Half> results) const {
    bool lost = false;
    const auto mark = [&](size_t at) {
        float largest = -INFINITY;
        for (size_t plane = 0; plane < planes; ++plane)
            largest = std::max(largest, widen(values[plane * plane_size + at]));
        lost |= can_overflow(double{largest} * scale);
    };
    // With no bias and no sum, only a table's switches matter.
    if (table && !guesses.has_likeliest_output_stage()) {
        const OutputStage maxima = {1, false, nullptr, guesses};
        maxima.finish_maxima(values, planes, plane_size, results);
        for (Half& value : results)
            value = finish_one(*this, widen(value), 0);
        for_each_infinity(results, nullptr, mark);
        return lost;
    }
    HWY_DYNAMIC_DISPATCH(round_maxima)(*this, values, planes, plane_size, results);
    if (table || scale != 1)
        look_up(table, results, mark);
    return lost;
}

} // namespace ane::mock
#endif
