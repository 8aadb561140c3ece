// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/table.hpp"

#include "libane/mock/datapath/require.hpp"

namespace ane::mock {
namespace {

constexpr int last_knot = ANE_TABLE_KNOTS - 1;
constexpr int middle_knot = last_knot / 2;

/// Where an input lies among the knots, and what becomes of the value there.
struct Reduced {
    double position; ///< Counted from `origin`.
    int origin;      ///< The knot that interpolation works outward from.
    int power;       ///< The value is multiplied by 2 to this.
};

Reduced reduce_range(double x, uint32_t mode, int exponent) {
    int power = 0;
    const double fraction = std::frexp(x, &power);
    switch (mode) {
    case ANE_TABLE_MODE_FROM_ZERO:
        return {std::ldexp(x, exponent), 0, 0};
    case ANE_TABLE_MODE_CENTRED:
        return {std::ldexp(x, exponent), middle_knot, 0};
    case ANE_TABLE_MODE_EXP2:
        return {std::ldexp(x - std::floor(x), exponent), 0, static_cast<int>(std::floor(x))};
    case ANE_TABLE_MODE_RECIPROCAL:
        return {std::ldexp(fraction, exponent) - last_knot, 0, -power};
    default: {
        const int odd = power & 1;
        const int root = (power - odd) / 2;
        return {std::ldexp(fraction, exponent + odd), 0,
                mode == ANE_TABLE_MODE_SQRT ? root : -root};
    }
    }
}

/// That a line is rounded once, at its end, is a guess.
double line(double x, uint32_t slope, uint32_t intercept, Guesses::Rounding rounding) {
    const double product = defined(x * widen_field(slope));
    return (rounding == Guesses::Rounding::Once ? product : widen(narrow(product))) +
           widen_field(intercept);
}

} // namespace

// That a negative exponent is in two's complement is a guess; none has been seen.
Table::Table(const TableWords& words) : words_(words) {
    ane_table_unpack(&fields_, words.data());
    for (uint32_t i = 0; i < words.size(); ++i) {
        const uint32_t stray = words[i] & ~ane_table_explained(i);
        require(stray == 0, "bits {:#x} of word {} belong to no known field of `table`", stray, i);
    }
    exponent_ = static_cast<int16_t>(fields_.exponent);
    require(fields_.mode <= ANE_TABLE_MODE_EXP2 || fields_.mode >= ANE_TABLE_MODE_SQRT,
            "table.mode is {}, which has no known meaning", fields_.mode);
    require(fields_.symmetry == ANE_TABLE_SYMMETRY_NONE ||
                fields_.symmetry == ANE_TABLE_SYMMETRY_ODD ||
                fields_.symmetry == ANE_TABLE_SYMMETRY_ZERO_IF_NEGATIVE,
            "table.symmetry is {}, which has no known meaning", fields_.symmetry);
    require(std::abs(exponent_) <= ANE_TABLE_POINT_EXPONENT,
            "table.exponent is {}, which has no known meaning", fields_.exponent);
}

void Table::apply(std::span<Half> values) const {
    for (Half& value : values) {
        std::atomic<Half>& entry = outputs_[value];
        Half inverted = entry.load(std::memory_order_relaxed);
        if (inverted == 0) [[unlikely]] {
            inverted = static_cast<Half>(~evaluate(widen(value), {}));
            entry.store(inverted, std::memory_order_relaxed);
        }
        value = static_cast<Half>(~inverted);
    }
}

Half Table::evaluate(double x, Guesses::Rounding lines) const {
    if (x < 0 && fields_.symmetry == ANE_TABLE_SYMMETRY_ZERO_IF_NEGATIVE)
        return 0;
    const double sign = x < 0 && fields_.symmetry == ANE_TABLE_SYMMETRY_ODD ? -1 : 1;
    x *= sign;
    if (x <= widen_field(fields_.low_bound))
        return narrow(sign * widen_field(fields_.low_value));
    if (x >= widen_field(fields_.high_bound))
        return narrow(sign * widen_field(fields_.high_value));
    return narrow(sign * evaluate_between_bounds(x, lines));
}

double Table::evaluate_between_bounds(double x, Guesses::Rounding lines) const {
    const auto [position, origin, power] = reduce_range(x, fields_.mode, exponent_);
    if (position < -origin)
        return line(x, fields_.low_slope, fields_.low_intercept, lines);
    if (position > last_knot - origin)
        return line(x, fields_.high_slope, fields_.high_intercept, lines);
    return std::ldexp(interpolate(position, origin), power);
}

double Table::interpolate(double position, double origin) const {
    const auto knot = [&](double at) -> double {
        return widen_field(fields_.knots[static_cast<int>(origin + at)]);
    };
    const double inner = std::trunc(position);
    if (inner == position)
        return knot(inner);
    const double rise = defined(knot(inner + std::copysign(1.0, position)) - knot(inner));
    return widen(narrow(knot(inner) + widen(narrow(std::abs(position - inner) * rise))));
}

const Table& TableCache::find(const TableWords& words) {
    const auto found = std::find_if(newest_first_.begin(), newest_first_.end(),
                                    [&](const Table& table) { return table.words() == words; });
    if (found != newest_first_.end())
        newest_first_.splice(newest_first_.begin(), newest_first_, found);
    else
        newest_first_.emplace_front(words);
    if (newest_first_.size() > capacity)
        newest_first_.pop_back();
    return newest_first_.front();
}

} // namespace ane::mock
