// SPDX-License-Identifier: MIT
// Lookup tables.
#include "tests/libane/datapath/layer.hpp"
#include "tests/libane/datapath/tables.hpp"

#include <cmath>

#include "tests/support/unit.hpp"

using namespace rig;
using reference::bits_of;
using reference::value_of;

namespace {

ane_table constant_table(double value) {
    return {.low_bound = infinity, .low_value = bits_of(value)};
}

/// Over every input. The error allowed is that of a chord, of three roundings and of a subnormal.
void assert_approximates(const ane_table& table, double (*function)(double)) {
    const Bits inputs = reference::every_half();
    const Bits outputs = look_up(table, inputs);
    for (const uint16_t input : inputs) {
        const double exact = function(value_of(input)), got = value_of(outputs[input]);
        const double want = value_of(bits_of(exact));
        if (got != want && !(std::abs(got - exact) <= 0.0025 * std::abs(exact) + 0x1p-24))
            fail_msg("%g gives %g, not %g", value_of(input), got, exact);
    }
}

} // namespace

TEST(sigmoid_gives_the_published_bits) {
    ane_table table = table_of(ANE_TABLE_MODE_CENTRED, 1,
                               [](double i) { return 1 / (1 + std::exp((16 - i) / 2)); });
    table.high_value = one;
    assert_same(look_up(table, {0, one, 0x4200, 0x7e00}),
                bits_of({0.5, 0.73095703125, 0.95263671875, 1}));
}

TEST(interpolation_works_outward_and_rounds_twice) {
    const ane_table table =
        table_of(ANE_TABLE_MODE_CENTRED, 2, [](double i) { return std::sin(i); });
    const Bits outputs = look_up(table, reference::every_half());
    for (uint16_t magnitude = 0; value_of(magnitude) < 4; ++magnitude)
        for (const int sign : {1, -1}) {
            const double u = 4 * value_of(magnitude);
            const int whole = static_cast<int>(u);
            const double near = value_of(table.knots[16 + sign * whole]);
            const double far = value_of(table.knots[16 + sign * (whole + 1)]);
            assert_int_equal(outputs[magnitude | (sign < 0 ? 0x8000 : 0)],
                             bits_of(near + value_of(bits_of((u - whole) * (far - near)))));
        }
}

TEST(bounds_come_before_lines_and_lines_before_knots) {
    ane_table table =
        table_of(ANE_TABLE_MODE_CENTRED, ANE_TABLE_POINT_EXPONENT, [](double) { return 7.0; });
    table.low_bound = bits_of(-8);
    table.low_value = bits_of(-100);
    table.low_slope = bits_of(0.125);
    table.high_slope = bits_of(2);
    table.high_intercept = one;
    assert_same(look_up(table, bits_of({-9, -8, -4, 0, 0x1p-24, 3, INFINITY})),
                bits_of({-100, -100, -0.5, 7, 1, 7, INFINITY}));
}

TEST(exp2_covers_the_whole_range) {
    assert_approximates(exp2_table(), [](double x) { return std::exp2(x); });
}

TEST(roots_cover_the_whole_range) {
    assert_approximates(sqrt_table(), [](double x) { return std::sqrt(x); });
    assert_approximates(rsqrt_table(), [](double x) { return 1 / std::sqrt(x + 0.0); });
}

TEST(reciprocal_covers_the_whole_range) {
    assert_approximates(reciprocal_table(), [](double x) { return 1 / (x + 0.0); });
}

TEST(each_core_uses_its_own_table_before_its_weights) {
    const Layer layer{.in = {1, 1, 1, 1},
                      .out_channels = 5,
                      .cores_log2 = 1,
                      .ocg_log2 = 1,
                      .source = {one},
                      .weights = Bits(5)};
    ane_table doubling = table_of(ANE_TABLE_MODE_FROM_ZERO, 0, [](double i) { return 2 * i; });
    std::vector<Bytes> streams{stream_of(doubling), stream_of(constant_table(9))};
    append(streams[0], bits_of({1, 2, 3}));
    append(streams[1], bits_of({4, 5}));
    Rig rig;
    layer.set_up(rig);
    rig.ne.nonlinear = ANE_NONLINEAR_TABLE;
    rig.give_streams(streams);
    assert_same(rig.results(), bits_of({2, 4, 9, 9, 6}));
}

TEST(many_tables_are_not_confused) {
    for (int i = 0; i < 200; ++i)
        assert_same(look_up(constant_table(i % 90), {one}), {bits_of(i % 90)});
}

TEST(unknown_tables_fault) {
    Rig rig;
    set_up_look_up(rig, {.mode = 3}, {one});
    unit::assert_contains(rig.fault(), "table.mode is 3");
    set_up_look_up(rig, {.symmetry = 1}, {one});
    unit::assert_contains(rig.fault(), "table.symmetry is 1");
    set_up_look_up(rig, {.exponent = 300}, {one});
    unit::assert_contains(rig.fault(), "table.exponent is 300");
    set_up_look_up(rig, constant_table(1), {one});
    rig.run();
    rig.memory.buffers[weight_bar][ANE_TABLE_BYTES - 4] = 1;
    unit::assert_contains(rig.fault(), "bits 0x1 of word 31 belong to no known field of `table`");
}
