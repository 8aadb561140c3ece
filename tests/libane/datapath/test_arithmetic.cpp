// SPDX-License-Identifier: MIT
// The MAC array and its output stage against the scalar reference.
#include "tests/libane/datapath/layer.hpp"

#include <cmath>

#include "tests/support/unit.hpp"

using namespace rig;
using reference::bits_of;

namespace {

void assert_dot(const std::vector<double>& x, const std::vector<double>& w, double want) {
    const Layer layer{.in = {1, static_cast<uint32_t>(x.size()), 1, 1},
                      .source = bits_of(x),
                      .weights = bits_of(w)};
    Rig rig;
    on_every_target([&] {
        layer.set_up(rig);
        assert_same(rig.results(), {bits_of(want)});
    });
}

bool overflows(const Layer& layer) {
    Rig rig;
    layer.set_up(rig);
    return rig.run().overflowed;
}

struct Exponents {
    unsigned lowest, highest;
};

/// Matrix products of awkward sizes, with operands from the given exponent fields.
void assert_products(Exponents source, Exponents weights) {
    std::mt19937 random(source.highest * 32 + weights.highest);
    uint32_t filters = 0;
    for (const uint32_t taps : {1, 2, 7, 17, 255, 257, 600})
        for (const uint32_t width : {1, 15, 33, 70}) {
            Layer layer{.in = {1, taps, 1, width}, .out_channels = filters++ % 11 + 1};
            layer.source =
                reference::spread(random, layer.in.size(), source.lowest, source.highest);
            layer.weights = reference::spread(random, size_t{taps} * layer.out_channels,
                                              weights.lowest, weights.highest);
            assert_computes(layer);
        }
}

} // namespace

TEST(an_overflow_is_reported_even_if_relu_hides_it) {
    Layer layer{.in = {1, 2, 1, 1}, .relu = true, .weights = {one, one}};
    layer.source = bits_of({-16384, -16384});
    assert_false(overflows(layer));
    layer.source = bits_of({-16384, -16400});
    assert_true(overflows(layer));
}

TEST(other_infinities_are_not_reported_as_overflows) {
    assert_false(overflows({.in = {1, 1, 1, 1}, .source = {infinity}, .weights = {one}}));
    assert_false(overflows(
        {.in = {1, 1, 1, 1}, .scale = bits_of(4), .source = {bits_of(30000)}, .weights = {one}}));
    // Only a window that ran from one row into the next would take both large values.
    assert_false(overflows({.in = {1, 1, 2, 2},
                            .kernel = {1, 2},
                            .source = bits_of({0, 30000, 30000, 0}),
                            .weights = {one, one}}));
}

TEST(overflow_is_sticky_and_depends_on_order) {
    assert_dot({20000, 20000, -20000}, {1, 1, 1}, INFINITY);
    assert_dot({20000, -20000, 20000}, {1, 1, 1}, 20000);
    assert_dot({-30000, 20000}, {1, 2}, 10000);
    assert_dot({-INFINITY, INFINITY}, {1, 1}, -INFINITY);
}

TEST(products_round_away_from_zero_or_are_dropped) {
    assert_dot({0x1p-8}, {0x1p-8}, 0x1p-16);
    assert_dot({0x1p-8}, {0x1.8p-8}, 0x1p-15);
    assert_dot({0x1.4p-7}, {-0x1p-8}, -0x1.8p-15);
    assert_dot({0x1.8p-8}, {0x1.8p-9}, 0);
    assert_dot({0x1.8p-15}, {0x1.8p-2}, 0x1p-16);
}

TEST(zero_times_infinity_is_zero) {
    assert_dot({INFINITY, 3}, {0, 1}, 3);
    assert_dot({0, 3}, {-INFINITY, 1}, 3);
}

TEST(products_near_the_flush_threshold_match) {
    assert_products({3, 10}, {3, 10});
}

// With few dropped products the mock adds all, and takes those back. These sums show every unit.
TEST(rare_dropped_products_match) {
    std::mt19937 random(1);
    const auto values = [&](size_t count, Exponents usual, size_t one_small_in) {
        Bits all = reference::spread(random, count, usual.lowest, usual.highest);
        for (uint16_t& value : all)
            if (random() % one_small_in == 0)
                value = reference::spread(random, 1, 0, usual.lowest)[0];
        return all;
    };
    for (const uint32_t channels : {1, 21, 70, 200})
        for (const uint32_t width : {9, 66, 150}) {
            Layer layer{.in = {2, channels, 1, width}, .out_channels = 21, .kernel = {1, 3}};
            layer.source = values(layer.in.size(), {9, 10}, 500);
            layer.weights = values(size_t{2} * 21 * channels * 3, {5, 6}, 30);
            assert_computes(layer);
        }
}

TEST(subnormal_operands_match) {
    assert_products({0, 1}, {10, 17});
    assert_products({10, 17}, {0, 1});
}

TEST(sums_beyond_the_fma_range_match) {
    assert_products({10, 18}, {10, 16});
    assert_products({5, 22}, {5, 17});
}

TEST(sums_that_overflow_match) {
    assert_products({18, 23}, {15, 19});
}

TEST(infinities_and_nan_match) {
    assert_products({0, 31}, {0, 15});
    assert_products({0, 15}, {0, 31});
}

// An fp16 result shows few of the accumulator's bits, unless the large terms cancel.
TEST(low_bits_survive_large_partial_sums) {
    std::mt19937 random(1);
    for (const unsigned highest : {15, 17, 19, 21, 23}) {
        constexpr uint32_t terms = 150, width = 37;
        Layer layer{.in = {1, 3 * terms, 1, width}};
        layer.source = reference::spread(random, size_t{terms} * width, highest - 1, highest);
        layer.weights = reference::spread(random, terms, 12, 14);
        // First all positive, then the same products negated by way of other operands.
        for (uint16_t& value : layer.source)
            value &= 0x7fff;
        for (uint16_t& value : layer.weights)
            value &= 0x7fff;
        for (size_t i = 0; i < size_t{terms} * width; ++i)
            layer.source.push_back(bits_of(-2 * reference::value_of(layer.source[i])));
        for (size_t i = 0; i < terms; ++i)
            layer.weights.push_back(bits_of(reference::value_of(layer.weights[i]) / 2));
        for (const uint16_t small : reference::spread(random, size_t{terms} * width, 6, 8))
            layer.source.push_back(small);
        layer.weights.resize(size_t{3} * terms, 0x1c00);
        assert_computes(layer);
    }
}

TEST(every_value_passes_through_scale_and_relu) {
    const Dims dims{1, 1, 64, 1024};
    const Bits values = reference::every_half();
    Rig rig;
    for (const uint16_t scale : Bits{one, 0, 0x3dc5, 0x3e00, 0xb800, 0x0001, 0x7bff, infinity})
        for (const bool relu : {false, true}) {
            Bits want;
            for (const uint16_t value : values) {
                const double scaled = reference::value_of(value) * reference::value_of(scale);
                want.push_back(bits_of(relu && !(scaled > 0) ? 0 : scaled));
            }
            rig.start_copy(dims);
            rig.ne.post_scale = scale;
            rig.ne.nonlinear = relu ? ANE_NONLINEAR_RELU : ANE_NONLINEAR_NONE;
            rig.ne.bias = one; // A copy ignores it.
            rig.give_source(0, dims, values);
            rig.expect_result(dims);
            on_every_target([&] { assert_same(rig.results(), want); });
        }
}

TEST(bias_and_scale_round_once) {
    std::mt19937 random(2);
    for (const uint16_t scale : Bits{one, 0x3555, 0x8400, 0x7000, 0, infinity}) {
        Layer layer{
            .in = {1, 5, 3, 101}, .out_channels = 40, .common_bias = 0x0011, .scale = scale};
        layer.randomize(scale);
        layer.source = reference::spread(random, layer.in.size(), 5, 30);
        layer.biases = reference::spread(random, layer.out_channels, 0, 31);
        assert_computes(layer);
    }
}
