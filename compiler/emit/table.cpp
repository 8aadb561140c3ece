// SPDX-License-Identifier: MIT
#include "compiler/emit/table.hpp"

#include "compiler/graph/evaluate.hpp"
#include "compiler/support/error.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace ane::emit {
namespace {

using graph::Unary;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr int last_knot = ANE_TABLE_KNOTS - 1;
constexpr int middle_knot = last_knot / 2;

struct Point {
    float x = 0;
    float y = 0;
};

struct Line {
    float slope = 0;
    float intercept = 0;
};

Line line_through(Point a, Point b) {
    const float slope = (b.y - a.y) / (b.x - a.x);
    return {slope, a.y - slope * a.x};
}

/// A table whose output stays at `low.y` below `low.x`, and at `high.y` above `high.x`.
ane_table bounded(Point low, Point high) {
    return {.low_bound = to_half(low.x),
            .high_bound = to_half(high.x),
            .low_value = to_half(low.y),
            .high_value = to_half(high.y)};
}

void set_lines(ane_table& table, Line low, Line high) {
    table.low_slope = to_half(low.slope);
    table.low_intercept = to_half(low.intercept);
    table.high_slope = to_half(high.slope);
    table.high_intercept = to_half(high.intercept);
}

/// Two lines that meet at x = 0, between bounds. Exact, but for rounding the slopes to fp16.
ane_table two_lines(Point low, Line negative, Line positive, Point high) {
    ane_table table = bounded(low, high);
    set_lines(table, negative, positive);
    const float at_zero = low.x >= 0 ? low.y : high.x <= 0 ? high.y : positive.intercept;
    std::ranges::fill(table.knots, to_half(at_zero));
    table.exponent = ANE_TABLE_POINT_EXPONENT;
    table.mode = ANE_TABLE_MODE_CENTRED;
    return table;
}

ane_table hard_sigmoid(Line line) {
    if (line.slope == 0) {
        const float level = std::clamp(line.intercept, 0.0F, 1.0F);
        return two_lines({-infinity, level}, {0, level}, {0, level}, {infinity, level});
    }
    const Point zero = {-line.intercept / line.slope, 0};
    const Point one = {(1 - line.intercept) / line.slope, 1};
    return line.slope > 0 ? two_lines(zero, line, line, one) : two_lines(one, line, line, zero);
}

/// A smooth function that levels off at both bounds, with knots 2^-exponent apart from `first`.
/// Moving each knot against the curvature halves the worst error of the chords between them.
ane_table saturating(const Unary& function, float first, uint32_t exponent, Point low, Point high) {
    const float spacing = std::ldexp(1.0F, -int(exponent));
    const auto at = [&](int knot) {
        const float x = first + float(knot) * spacing;
        return Point{x, graph::evaluate(function, x)};
    };
    ane_table table = bounded(low, high);
    for (int knot = 0; knot <= last_knot; ++knot) {
        const float curvature = at(knot - 1).y - 2 * at(knot).y + at(knot + 1).y;
        table.knots[knot] = to_half(at(knot).y - curvature / 16);
    }
    set_lines(table, low.x < first ? line_through(low, at(0)) : Line{},
              line_through(at(last_knot), high));
    table.exponent = exponent;
    table.mode = first == 0 ? ANE_TABLE_MODE_FROM_ZERO : ANE_TABLE_MODE_CENTRED;
    return table;
}

/// A function that leaves zero at `low` and joins the line y = x beyond its knots.
ane_table joining_identity(const Unary& function, uint32_t exponent, float low) {
    const float first = std::ldexp(-float(middle_knot), -int(exponent));
    ane_table table = saturating(function, first, exponent, {low, 0}, {infinity, infinity});
    table.high_slope = to_half(1);
    table.high_intercept = 0;
    return table;
}

/// The same, for one that keeps f(0) = 0.
ane_table gated(const Unary& function, uint32_t exponent, float low) {
    ane_table table = joining_identity(function, exponent, low);
    table.knots[middle_knot] = 0;
    return table;
}

/// Only a first estimate. No input lies between zero and the first knot.
ane_table logarithm() {
    ane_table table = bounded({0, -infinity}, {infinity, infinity});
    constexpr int knot_at_one = 8;
    for (int knot = 0; knot <= last_knot; ++knot) {
        const auto at = float(std::max(knot, 1));
        const float lift = knot < knot_at_one ? 1 / (16 * at * at) : 0; // against the curvature
        table.knots[knot] = to_half(std::log(at / knot_at_one) + lift);
    }
    set_lines(table, {}, {0, std::log(4.0F)});
    table.exponent = 3;
    table.mode = ANE_TABLE_MODE_FROM_ZERO;
    return table;
}

/// For the modes in which the hardware takes the exponent apart and looks up only the fraction.
template <typename Function>
ane_table of_fraction(ane_table table, uint32_t mode, uint32_t exponent, Function value_at_knot) {
    // A root's fraction is at least a half, so its first knots are never read.
    const bool is_root = mode == ANE_TABLE_MODE_SQRT || mode == ANE_TABLE_MODE_RSQRT;
    for (int knot = is_root ? middle_knot / 2 : 0; knot <= last_knot; ++knot)
        table.knots[knot] = to_half(value_at_knot(float(knot)));
    table.mode = mode;
    table.exponent = exponent;
    table.unknown_3 = mode == ANE_TABLE_MODE_EXP2;
    return table;
}

float root_of_knot(float knot) {
    return std::sqrt(knot / 16);
}

ane_table with_symmetry(uint32_t symmetry, ane_table table) {
    table.symmetry = symmetry;
    return table;
}

} // namespace

ane_table make_table(const Unary& function) {
    const float alpha = function.alpha;
    const float beta = function.beta;
    const auto limit = [&](float x) { return Point{x, graph::evaluate(function, x)}; };
    switch (function.kind) {
    case Unary::Kind::Clip:
        return two_lines(limit(std::min(alpha, beta)), {1, 0}, {1, 0}, limit(beta));
    case Unary::Kind::LeakyRelu:
        return two_lines({-infinity, alpha == 0 ? 0 : alpha * -infinity}, {alpha, 0}, {1, 0},
                         limit(infinity));
    case Unary::Kind::Abs: // after a convolution
        return two_lines(limit(-infinity), {-1, 0}, {1, 0}, limit(infinity));
    case Unary::Kind::HardSigmoid:
        return hard_sigmoid({alpha, beta});
    case Unary::Kind::Sigmoid:
        return saturating(function, -8, 1, {-10, 0}, {10, 1});
    case Unary::Kind::Tanh:
    case Unary::Kind::Erf:
        return with_symmetry(ANE_TABLE_SYMMETRY_ODD, saturating(function, 0, 3, {0, 0}, {5, 1}));
    case Unary::Kind::NormalCdf:
        return saturating(function, -4, 2, {-5, 0}, {5, 1});
    case Unary::Kind::Silu:
        return gated(function, 1, -10);
    case Unary::Kind::Gelu:
        return gated(function, 2, -5);
    case Unary::Kind::Softplus:
        return joining_identity(function, 1, -10);
    case Unary::Kind::Sign:
        return with_symmetry(ANE_TABLE_SYMMETRY_ODD,
                             two_lines({0, 0}, {0, 0}, {0, 1}, {from_half(1), 1}));
    case Unary::Kind::Log: // of an input that legalization has brought within 0 to 4
        return logarithm();
    case Unary::Kind::Exp: // of an input that the post-scale has multiplied by log2(e)
        return of_fraction(bounded({-25, 0}, {16, infinity}), ANE_TABLE_MODE_EXP2, 5,
                           [](float knot) { return std::exp2(knot / 32); });
    case Unary::Kind::Sqrt:
        return with_symmetry(ANE_TABLE_SYMMETRY_ZERO_IF_NEGATIVE,
                             of_fraction(bounded({0, 0}, {infinity, infinity}), ANE_TABLE_MODE_SQRT,
                                         4, root_of_knot));
    case Unary::Kind::Rsqrt:
        ensure(alpha == 0, "only a reduction adds an epsilon");
        return with_symmetry(ANE_TABLE_SYMMETRY_ZERO_IF_NEGATIVE,
                             of_fraction(bounded({0, infinity}, {infinity, 0}),
                                         ANE_TABLE_MODE_RSQRT, 4,
                                         [](float knot) { return 1 / root_of_knot(knot); }));
    case Unary::Kind::Reciprocal:
        return with_symmetry(ANE_TABLE_SYMMETRY_ODD,
                             of_fraction(bounded({0, infinity}, {infinity, 0}),
                                         ANE_TABLE_MODE_RECIPROCAL, 6,
                                         [](float knot) { return 64 / (32 + knot); }));
    default:
        throw std::logic_error("internal error: an activation without a table reached the engine");
    }
}

} // namespace ane::emit
