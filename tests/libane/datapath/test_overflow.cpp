// SPDX-License-Identifier: MIT
// Which infinities a task reports as its own.
#include "tests/libane/datapath/layer.hpp"
#include "tests/libane/datapath/tables.hpp"

#include <cmath>

#include "tests/support/unit.hpp"

using namespace rig;
using reference::bits_of;

namespace {

bool loses(const Layer& layer) {
    Rig rig;
    layer.set_up(rig);
    return rig.run().rounded_to_infinity;
}

bool table_loses(const ane_table& table, uint16_t input, double scale = 1) {
    Rig rig;
    set_up_look_up(rig, table, {one, input});
    rig.ne.post_scale = bits_of(scale);
    return rig.run().rounded_to_infinity;
}

bool sum_loses(const Bits& first, const Bits& second) {
    const Dims dims = {1, 1, 1, static_cast<uint32_t>(first.size())};
    Rig rig;
    rig.start_planar(dims, ANE_TASK_TYPE_BINARY);
    rig.pe.second_operand = ANE_SECOND_OPERAND_SOURCE;
    rig.give_source(0, dims, first);
    rig.give_source(1, dims, second);
    rig.expect_result(dims);
    return rig.run().rounded_to_infinity;
}

bool reduction_loses(const Bits& values, uint32_t post_function = ANE_POST_FUNCTION_NONE) {
    const Dims dims = {1, 1, 1, static_cast<uint32_t>(values.size())};
    Rig rig;
    rig.start_planar(dims, ANE_TASK_TYPE_UNARY_REDUCE);
    rig.pe.post_function = post_function;
    rig.give_source(0, dims, values);
    rig.expect_result({1, 1, 1, 1});
    return rig.run().rounded_to_infinity;
}

} // namespace

TEST(a_scaled_sum_that_passes_fp16_is_reported) {
    for (const uint32_t width : {1, 40}) {
        Layer layer{.in = {1, 1, 1, width}, .scale = bits_of(4), .weights = {one}};
        layer.source.resize(width);
        for (const double value : {16376.0, 16384.0, -16384.0, HUGE_VAL}) {
            layer.source.back() = bits_of(value);
            assert_int_equal(loses(layer), std::abs(value) == 16384);
        }
        layer.source.back() = bits_of(-16384);
        layer.relu = true;
        assert_false(loses(layer));
    }
}

TEST(a_window_across_two_rows_reports_nothing) {
    assert_false(loses({.in = {1, 1, 2, 2},
                        .kernel = {1, 2},
                        .scale = bits_of(4),
                        .source = bits_of({0, 10000, 10000, 0}),
                        .weights = {one, one}}));
}

TEST(a_table_reports_what_it_makes_infinite_but_no_pole) {
    assert_true(table_loses(exp2_table(), bits_of(17)));
    assert_false(table_loses(exp2_table(), bits_of(15)));
    assert_false(table_loses(exp2_table(), infinity));
    assert_false(table_loses(reciprocal_table(), 0));
}

TEST(an_infinity_before_a_table_counts_unless_the_table_is_level_there) {
    assert_true(table_loses(reciprocal_table(), bits_of(60000), 2));
    assert_false(table_loses(exp2_table(), bits_of(-60000), 2));
}

TEST(the_planar_engine_reports_only_infinities_that_it_has_not_read) {
    const uint16_t large = bits_of(40000);
    assert_false(sum_loses({minus_infinity, large}, {one, one}));
    assert_true(sum_loses({minus_infinity, large}, {one, large}));
    assert_false(reduction_loses({infinity, one}));
    assert_true(reduction_loses({large, large}));
    assert_false(reduction_loses({0, 0}, ANE_POST_FUNCTION_RECIPROCAL));
}
