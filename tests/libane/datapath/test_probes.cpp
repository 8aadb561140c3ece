// SPDX-License-Identifier: MIT
// Scalar probes that others have measured on an M1 or M1 Max, each as hand-built tasks.
// Documentation/hardware.md credits the sources.
#include "tests/libane/datapath/layer.hpp"
#include "tests/libane/datapath/tables.hpp"

#include "tests/support/unit.hpp"

using namespace rig;
using reference::bits_of;

namespace {

constexpr uint16_t minus_zero = 0x8000, smallest = 0x0001, largest = 0x7bff;
constexpr uint16_t below_the_limit = 0x77ff; // 32752
const Bits nans = {0x7e00, 0xfe00, 0x7c01};

/// Multiplies a tensor that is filled with `each` by a kernel of ones.
void assert_sums(Dims in, uint32_t out_channels, double each, uint16_t want) {
    const Layer layer{.in = in,
                      .out_channels = out_channels,
                      .source = Bits(in.size(), bits_of(each)),
                      .weights = Bits(size_t{in.channels} * out_channels, one)};
    Rig rig;
    layer.set_up(rig);
    on_every_target([&] { assert_same(rig.results(), Bits(layer.out().size(), want)); });
}

Dims row_of(const Bits& values) {
    return {1, 1, 1, static_cast<uint32_t>(values.size())};
}

void assert_elementwise(uint32_t op, const Bits& a, uint16_t b, uint16_t want) {
    Rig rig;
    rig.start_planar(row_of(a), ANE_TASK_TYPE_BINARY);
    rig.pe.op = op;
    rig.give_source(0, row_of(a), a);
    rig.give_source(1, row_of(a), Bits(a.size(), b));
    rig.expect_result(row_of(a));
    on_every_target([&] { assert_same(rig.results(), Bits(a.size(), want)); });
}

/// One buffer, which starts as zeros, and which job after job both reads and writes.
struct State : Rig {
    static constexpr uint32_t bar = 7;

    explicit State(uint32_t width) : dims{1, 1, 1, width} {
        memory.buffers[bar].resize(ANE_DMA_ALIGNMENT);
    }
    void read_state(unsigned index) {
        give_source(index, dims, Bits(dims.size()));
        header.source_bar[index] = bar;
    }
    void write_state() {
        expect_result(dims);
        header.result_bar = bar;
    }
    Bits state() const { return memory.halves(bar, dims.size()); }

    Dims dims;
};

} // namespace

TEST(a1_a_sum_of_32752_is_finite) {
    assert_sums({1, 256, 1, 1}, 1, 127.9375, below_the_limit);
}

TEST(a2_a_sum_of_32768_is_infinite) {
    assert_sums({1, 256, 1, 1}, 1, 128, infinity);
}

TEST(a3_a_sum_of_minus_32768_is_finite) {
    assert_sums({1, 256, 1, 1}, 1, -128, 0xf800);
}

TEST(a4_a_sum_below_minus_32768_is_infinite) {
    assert_sums({1, 256, 1, 1}, 1, -128.125, minus_infinity);
}

TEST(a5_the_limit_does_not_depend_on_the_number_of_terms) {
    for (const uint32_t terms : {4, 8, 32, 64, 128}) {
        assert_sums({1, terms, 1, 1}, 16, 32752.0 / terms, below_the_limit);
        assert_sums({1, terms, 1, 1}, 16, 32768.0 / terms, infinity);
    }
}

TEST(a6_the_limit_holds_for_one_or_two_terms) {
    for (const Dims in : {Dims{1, 1, 1, 1}, Dims{1, 2, 1, 1}, Dims{1, 2, 4, 4}}) {
        assert_sums(in, 1, 32752.0 / in.channels, below_the_limit);
        assert_sums(in, 1, 32768.0 / in.channels, infinity);
    }
}

TEST(a9_planar_sums_and_products_reach_65504) {
    const Bits halves = {below_the_limit, below_the_limit};
    Rig rig;
    rig.start_planar(row_of(halves), ANE_TASK_TYPE_UNARY_REDUCE);
    rig.give_source(0, row_of(halves), halves);
    rig.expect_result({1, 1, 1, 1});
    on_every_target([&] { assert_same(rig.results(), {largest}); });
    assert_elementwise(ANE_PE_OP_MULTIPLY, halves, bits_of(2), largest);
}

TEST(n1_nan_reads_as_infinity) {
    const Bits infinities(nans.size(), infinity);
    assert_elementwise(ANE_PE_OP_ADD, nans, 0, infinity);
    assert_elementwise(ANE_PE_OP_MAX, nans, bits_of(3), infinity);

    Rig rig;
    rig.start_copy(row_of(nans));
    rig.ne.nonlinear = ANE_NONLINEAR_RELU;
    rig.give_source(0, row_of(nans), nans);
    rig.expect_result(row_of(nans));
    on_every_target([&] { assert_same(rig.results(), infinities); });

    set_up_look_up(rig, exp2_table(), nans);
    rig.ne.post_scale = 0x3dc5; // log2(e)
    on_every_target([&] { assert_same(rig.results(), infinities); });
}

TEST(n6_minus_zero_plus_zero_and_its_root_are_plus_zero) {
    assert_elementwise(ANE_PE_OP_ADD, {minus_zero}, 0, 0);
    assert_same(look_up(sqrt_table(), {minus_zero}), {0});
}

TEST(n7_the_reciprocals_of_minus_zero_are_plus_infinity) {
    assert_same(look_up(reciprocal_table(), {minus_zero}), {infinity});
    assert_same(look_up(rsqrt_table(), {minus_zero}), {infinity});
}

TEST(n8_the_smallest_subnormal_survives_elementwise_work) {
    assert_elementwise(ANE_PE_OP_ADD, {smallest}, 0, smallest);
    assert_elementwise(ANE_PE_OP_MULTIPLY, {smallest}, one, smallest);
}

TEST(l1_one_raised_knot_makes_a_triangle) {
    ane_table table =
        table_of(ANE_TABLE_MODE_FROM_ZERO, 3, [](double i) { return i == 8 ? 1.0 : 0; });
    table.symmetry = ANE_TABLE_SYMMETRY_ODD;
    assert_same(look_up(table, bits_of({0.875, 0.9375, 1, 1.125, -1, -1.0625})),
                bits_of({0, 0.5, 1, 0, -1, -0.5}));
}

TEST(k1_a_state_counts_its_calls) {
    State rig(1);
    rig.start_planar(rig.dims, ANE_TASK_TYPE_UNARY);
    rig.pe.bias = one;
    rig.read_state(0);
    rig.write_state();
    for (const double calls : {1, 2, 3, 4}) {
        rig.datapath.enter_job();
        rig.run();
        assert_same(rig.state(), {bits_of(calls)});
    }
}

TEST(k2_masked_writes_fill_a_cache) {
    State rig(6);
    const Dims dims = rig.dims;
    // cache += (value - cache) * mask
    for (size_t slot = 0; slot < 5; ++slot) {
        rig.datapath.enter_job();
        rig.start_planar(dims, ANE_TASK_TYPE_UNARY);
        rig.pe.negate_first = 1;
        rig.pe.bias = bits_of(10.0 * static_cast<double>(slot + 1));
        rig.read_state(0);
        rig.result_in_l2(dims, 0);
        rig.run();

        Bits mask(dims.size());
        mask[slot] = one;
        rig.start_planar(dims, ANE_TASK_TYPE_BINARY);
        rig.pe.op = ANE_PE_OP_MULTIPLY;
        rig.give_source(0, dims, mask);
        rig.source_in_l2(1, dims, 0);
        rig.result_in_l2(dims, 0);
        rig.run();

        rig.start_planar(dims, ANE_TASK_TYPE_BINARY);
        rig.read_state(0);
        rig.source_in_l2(1, dims, 0);
        rig.write_state();
        rig.run();
    }
    assert_same(rig.state(), bits_of({10, 20, 30, 40, 50, 0}));
}
