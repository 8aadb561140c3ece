// SPDX-License-Identifier: MIT
// The forms of convolution and of coefficient stream.
#include "tests/libane/datapath/layer.hpp"

#include <oneapi/tbb/global_control.h>

#include "tests/support/unit.hpp"

using namespace rig;

namespace {

void assert_form(Layer layer) {
    layer.randomize(layer.out_channels);
    assert_computes(layer);
}

Layer random_form(std::mt19937& random) {
    const auto between = [&](uint32_t low, uint32_t high) -> uint32_t {
        return low + random() % (high - low + 1);
    };
    Layer layer{.in = {between(1, 2), between(1, 5), between(1, 9), between(1, 21)},
                .out_channels = between(1, 19),
                .stride = {between(1, 2), between(1, 2)},
                .pad_before = {between(0, 3), between(0, 5)},
                .pad_after = {between(0, 3), between(0, 5)},
                .upsample = {between(1, 2), between(1, 2)},
                .cores_log2 = between(0, 4),
                .ocg_log2 = between(0, 3),
                .packing = static_cast<Packing>(between(0, 6)),
                .group_reuse = between(0, 1) == 1,
                .relu = between(0, 1) == 1,
                .has_scales = between(0, 1) == 1};
    layer.kernel = {between(1, std::min(4U, layer.in.height + layer.pad_before.y)),
                    between(1, std::min(6U, layer.in.width + layer.pad_before.x))};
    layer.small_source = layer.positions().y <= 8 && layer.positions().x <= 8;
    if (between(0, 3) == 0) {
        layer.unicast_channels = between(1, 2);
        layer.in.channels = layer.out_channels * layer.unicast_channels;
        layer.ocg_log2 = 0;
    }
    return layer;
}

} // namespace

TEST(largest_window) {
    assert_form({.in = {1, 2, 31, 17},
                 .out_channels = 3,
                 .kernel = {29, 13},
                 .pad_before = {14, 6},
                 .pad_after = {2, 6}});
}

TEST(rows_and_planes_longer_than_one_run) {
    assert_form({.in = {1, 2, 2, 2500}, .out_channels = 2, .kernel = {1, 3}});
    assert_form({.in = {1, 3, 93, 75},
                 .out_channels = 5,
                 .kernel = {7, 7},
                 .stride = {2, 2},
                 .pad_before = {3, 3},
                 .pad_after = {3, 3},
                 .packing = Packing::sparse});
}

TEST(channels_are_dealt_in_full_and_uneven_rounds) {
    for (const uint32_t channels : {1, 15, 24, 64, 65, 150, 192})
        for (const uint32_t ocg_log2 : {0, 2, 5})
            assert_form({.in = {2, 3, 1, 2}, .out_channels = channels, .ocg_log2 = ocg_log2});
}

TEST(random_forms) {
    std::mt19937 random(3);
    for (int trial = 0; trial < 400; ++trial)
        assert_form(random_form(random));
}

// Written out by hand, so that the tests' own encoder is not the only witness.
TEST(stride_two_stream_lists_taps_by_phase) {
    Layer layer{.in = {1, 1, 3, 3}, .kernel = {3, 3}, .stride = {2, 2}, .packing = Packing::sparse};
    layer.source = reference::bits_of({1, 2, 4, 8, 16, 32, 64, 128, 256});
    layer.weights.resize(16);
    Rig rig;
    layer.set_up(rig);
    // Each tap has two slots. The masks choose tap 02, then 21, then 12, then none.
    rig.give_streams({{10, 0, 0, 0x04, 0x00, 0x3c, 0x10, 0x00, 0x40, 0x04, 0x00, 0xbc, 0x00}});
    assert_same(rig.results(), reference::bits_of(std::vector{4.0 + 2 * 128 - 32}));
}

TEST(int8_stream_has_scales_then_signed_bytes) {
    Layer layer{.in = {1, 2, 1, 1}, .out_channels = 2, .cores_log2 = 0, .packing = Packing::int8};
    layer.source = reference::bits_of({1, 4});
    layer.weights.resize(4);
    layer.scales.resize(2);
    Rig rig;
    layer.set_up(rig);
    rig.give_streams({{0x00, 0x38, 0x00, 0x40, 3, 0x80, 0xff, 127}}); // scales 0.5 and 2
    assert_same(rig.results(), reference::bits_of({(3 - 4) * 0.5, (-128 + 4 * 127) * 2}));
}

TEST(palette_indices_take_the_low_half_of_a_byte_first) {
    Layer layer{.in = {1, 3, 1, 1}, .packing = Packing::palette4};
    layer.source = reference::bits_of({1, 16, 256});
    layer.weights.resize(3);
    layer.palette.resize(16);
    Rig rig;
    layer.set_up(rig);
    Bytes stream;
    append(stream, reference::bits_of({0, 1, 2, 3}));
    stream.resize(64);
    stream.insert(stream.end(), {0x21, 0x03});
    rig.give_streams({stream});
    assert_same(rig.results(), reference::bits_of(std::vector{1.0 + 2 * 16 + 3 * 256}));
}

TEST(pointwise_layers_on_few_pixels) {
    std::mt19937 random(6);
    for (uint32_t trial = 0; trial < 120; ++trial) {
        Layer layer{.in = {1 + trial % 2, 1 + trial * 7 % 90, 1 + trial / 60, 1 + trial % 3},
                    .out_channels = 1 + trial * 13 % 150,
                    .cores_log2 = trial % 5,
                    .ocg_log2 = 5 - trial / 2 % 4,
                    .packing = static_cast<Packing>(trial % 7),
                    .small_source = true,
                    .has_scales = trial % 11 < 5};
        layer.randomize(trial);
        // From dropped products up to sums that overflow.
        layer.source = reference::spread(random, layer.source.size(), 0, 8 + trial % 23);
        assert_computes(layer);
    }
}

TEST(weights_used_once_may_exceed_kernel_memory) {
    assert_form({.in = {1, 1100, 1, 1}, .out_channels = 32, .cores_log2 = 0, .ocg_log2 = 5});
}

TEST(channel_maximum) {
    const Dims in{2, 6, 2, 19}, out{2, 2, 2, 19};
    std::mt19937 random(4);
    const Bits values = reference::spread(random, in.size(), 1, 30);
    Bits want(out.size(), minus_infinity);
    for (size_t i = 0; i < values.size(); ++i) {
        uint16_t& largest = want[i / 38 / 3 * 38 + i % 38];
        if (reference::value_of(values[i]) > reference::value_of(largest))
            largest = values[i];
    }
    Rig rig;
    rig.start_copy(in);
    rig.ne.op_mode = ANE_OP_MODE_MAX;
    rig.l2.padding = ANE_PADDING_NEGATIVE_INFINITY;
    rig.common.out_channels = 2;
    rig.common.unicast_channels = 3;
    rig.give_source(0, in, values);
    rig.expect_result(out);
    on_every_target([&] { assert_same(rig.results(), want); });
}

TEST(threads_change_neither_results_nor_faults) {
    const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 7);
    Layer layer{.in = {2, 8, 70, 90}, .out_channels = 9, .kernel = {3, 3}, .pad_before = {1, 1}};
    layer.randomize(5);
    const Bits want = layer.expected();
    for (const unsigned threads : {0, 1, 2, 3, 7}) {
        Rig rig(threads);
        layer.set_up(rig);
        assert_same(rig.results(), want);
        rig.memory.buffers[first_bar].clear();
        unit::assert_contains(rig.fault(),
                              "unmapped address " + std::to_string(rig.bars[first_bar]));
    }
}
