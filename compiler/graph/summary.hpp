// SPDX-License-Identifier: MIT
// What the phases ask about a constant's elements, found in one pass.
#pragma once

#include "compiler/graph/float_view.hpp"
#include "compiler/support/half.hpp"

namespace ane::graph {

/// fp16 has only zero for magnitudes up to this.
constexpr float vanishing_magnitude = half_min / 2;

struct Summary {
    int64_t count = 0;
    int64_t vanishing = 0; ///< How many are zero as fp16.
    float largest = 0;     ///< Of the finite magnitudes.
    bool finite = true;
    double squares = 0;

    bool finite_as_half() const { return finite && largest <= half_max; }
    double root_mean_square() const { return std::sqrt(squares / double(count)); }
};

Summary summarize(std::span<const float> values);
Summary summarize(const FloatView& view);

} // namespace ane::graph
