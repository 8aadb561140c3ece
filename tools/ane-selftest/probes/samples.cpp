// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/probes/samples.hpp"

#include <cmath>

namespace ane::selftest {

ane_table make_table(float low, float high, uint32_t mode, uint32_t exponent,
                     const std::function<double(double)>& knot) {
    ane_table table = {.low_bound = to_half(low), .high_bound = to_half(high)};
    for (int i = 0; i < ANE_TABLE_KNOTS; ++i)
        table.knots[i] = to_half(static_cast<float>(knot(i)));
    table.low_value = table.knots[0];
    table.high_value = table.knots[ANE_TABLE_KNOTS - 1];
    table.mode = mode;
    table.exponent = exponent;
    return table;
}

ane_table coarse_table(Random& random) {
    const Values values = coarse();
    return make_table(-8, 8, ANE_TABLE_MODE_CENTRED, 1, [&](double) { return values(random, 0); });
}

ane_table tanh_table() {
    ane_table table =
        make_table(0, 4, ANE_TABLE_MODE_FROM_ZERO, 3, [](double i) { return std::tanh(i / 8); });
    table.high_value = table.high_intercept = to_half(1);
    table.symmetry = ANE_TABLE_SYMMETRY_ODD;
    return table;
}

ane_table lines_table(float low_slope, float high_slope, float intercept, float bound) {
    ane_table table = make_table(-bound, bound, ANE_TABLE_MODE_CENTRED, ANE_TABLE_POINT_EXPONENT,
                                 [=](double) { return intercept; });
    table.low_value = to_half(intercept - low_slope * bound);
    table.high_value = to_half(intercept + high_slope * bound);
    table.low_slope = to_half(low_slope);
    table.high_slope = to_half(high_slope);
    table.low_intercept = table.high_intercept = to_half(intercept);
    return table;
}

void multiply_computed(Trial& trial, uint32_t interleave, uint32_t rounds, uint32_t groups) {
    constexpr uint32_t depth = 64, columns = 32;
    const uint32_t round = ANE_CORE_COUNT * interleave;
    const uint32_t runs = rounds * groups;
    // The copy's groups are the runs of channels that follow one another in a core's stream.
    Tensor streams = trial.scratch({ANE_CORE_COUNT, runs, depth * interleave});
    streams.dram->group = streams.dram->row;
    streams.shape = {round, 1, depth, runs};
    streams.interleave = interleave;
    planar(trial, {trial.input(streams.shape, coarse(1))}, streams);
    convolve_out(trial, trial.input({depth, 1, columns, groups}), round * rounds,
                 {.computed = streams});
}

} // namespace ane::selftest
