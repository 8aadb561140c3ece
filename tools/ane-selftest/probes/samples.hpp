// SPDX-License-Identifier: MIT
// Shapes, tables and programs that several probes use.
#pragma once

#include "tools/ane-selftest/trial/tasks.hpp"

namespace ane::selftest {

/// One strip wide, too large for small-source mode even when strided, and even over the cores.
constexpr Shape image = {.channels = 16, .rows = 12, .columns = 32};
/// Four for each core, so that a sparse stream has no padding.
constexpr uint32_t sparse_channels = 64;
/// A race may be lost only now and then.
constexpr int race_rounds = 4;

inline Kernel square(uint32_t size, uint32_t stride = 1) {
    return {.rows = size, .columns = size, .row_stride = stride, .column_stride = stride};
}

inline Kernel depthwise(Kernel kernel) {
    kernel.depthwise = true;
    return kernel;
}

inline Kernel biased(Kernel kernel) {
    kernel.bias = coarse();
    return kernel;
}

/// Random knots from -8 to 8, between which coarse sums interpolate exactly.
ane_table coarse_table(Random& random);
/// With Apple's bounds and spacing.
ane_table tanh_table();

/// A table with these bounds, and `knot(i)` as its knots.
ane_table make_table(float low, float high, uint32_t mode, uint32_t exponent,
                     const std::function<double(double)>& knot);

/// The two lines that meet at 0, with no knots between them.
ane_table lines_table(float low_slope, float high_slope, float intercept, float bound);

/// A product of two inputs, one of which a first task lays out as each core's weights.
void multiply_computed(Trial& trial, uint32_t interleave, uint32_t rounds, uint32_t groups);

} // namespace ane::selftest
