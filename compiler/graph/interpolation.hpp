// SPDX-License-Identifier: MIT
#pragma once

#include <cmath>

namespace ane::graph {

/// Keys' cubic kernel, whose slope at a distance of 1 is `slope`.
template <typename Real>
Real cubic_weight(Real distance, Real slope) {
    const Real x = std::abs(distance);
    if (x <= 1)
        return ((slope + 2) * x - (slope + 3)) * x * x + 1;
    return x < 2 ? slope * (((x - 5) * x + 8) * x - 4) : 0;
}

} // namespace ane::graph
