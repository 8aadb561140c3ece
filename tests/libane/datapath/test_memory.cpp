// SPDX-License-Identifier: MIT
// Registers, L2 and the tile DMA engines.
#include "tests/libane/datapath/rig.hpp"

#include "tests/support/unit.hpp"

using namespace rig;

namespace {

/// 1, 2, 3 and so on as bit patterns, which a copy leaves alone.
Bits counting(size_t count) {
    Bits values(count);
    for (size_t i = 0; i < count; ++i)
        values[i] = 1 + i % 30011;
    return values;
}

void set_up_copy(Rig& rig, Dims dims) {
    rig.start_copy(dims);
    rig.give_source(0, dims, counting(dims.size()));
    rig.expect_result(dims);
}

} // namespace

TEST(registers_outlast_a_task_but_not_a_reset) {
    Rig rig;
    set_up_copy(rig, {1, 1, 1, 2});
    rig.run();
    rig.datapath.write_register(ANE_NE_POST_SCALE_REG, ane_ne_post_scale_set(0, 0x4000));
    rig.datapath.execute(rig.header, rig.bars, rig.memory);
    assert_same(rig.memory.halves(result_bar, 2), {2, 4});
    rig.datapath.reset();
    unit::assert_contains(
        unit::thrown_by([&] { rig.datapath.execute(rig.header, rig.bars, rig.memory); }),
        "of register 0x1f800");
}

TEST(a_write_destroys_the_rest_of_its_unit_and_no_more) {
    Rig rig;
    set_up_copy(rig, {1, 1, 1, 3});
    rig.memory.buffers[result_bar].assign(128, 0xaa);
    for (const uint32_t zero_pad : {0, 1}) {
        rig.result.zero_pad_last = zero_pad;
        rig.run();
        Bits want = counting(3);
        want.resize(32, 0x7e7e);
        want.resize(64, 0xaaaa);
        assert_same(rig.memory.halves(result_bar, 64), want);
    }
}

TEST(strides_permute_and_repeat_a_source) {
    Rig rig;
    set_up_copy(rig, {1, 2, 2, 1});
    std::swap(rig.source.row_stride[0], rig.source.plane_stride[0]);
    assert_same(rig.results(), {1, 3, 2, 4});
    rig.source.row_stride[0] = 0;
    rig.source.base[0] = 64;
    assert_same(rig.results(), {2, 2, 3, 3});
}

TEST(overlapping_result_rows_are_written_in_order) {
    const Dims dims{1, 1, 5000, 32};
    Rig rig(2);
    set_up_copy(rig, dims);
    rig.result.row_stride = 0;
    rig.run();
    const Bits all = counting(dims.size());
    assert_same(rig.memory.halves(result_bar, 32), Bits(all.end() - 32, all.end()));
}

TEST(constants_serve_as_a_tile_source) {
    Rig rig;
    set_up_copy(rig, {1, 2, 1, 2});
    std::swap(rig.memory.buffers[first_bar], rig.memory.buffers[ANE_BAR_CONSTANTS]);
    rig.header.source_bar[0] = ANE_BAR_CONSTANTS;
    assert_same(rig.results(), counting(4));
}

TEST(interleave_alternates_channels_in_dram) {
    const Dims dims{1, 11, 1, 3};
    for (const uint32_t interleave : {2, 4, 8}) {
        Rig rig;
        set_up_copy(rig, dims);
        rig.result.interleave = rig.l2.result_interleave = interleave;
        rig.run();
        const Bits stored = rig.memory.halves(result_bar, size_t{11} * 32);
        for (uint32_t c = 0; c < 11; ++c)
            for (uint32_t x = 0; x < 3; ++x)
                assert_int_equal(stored[c / interleave * 32 + x * interleave + c % interleave],
                                 1 + 3 * c + x);

        const Bytes interleaved = rig.memory.buffers[result_bar];
        set_up_copy(rig, dims);
        rig.memory.buffers[first_bar] = interleaved;
        rig.source.interleave = rig.l2.source_interleave = interleave;
        assert_same(rig.results(), counting(dims.size()));
    }
}

TEST(transposes_swap_channels_and_columns) {
    Rig rig(2);
    for (const Dims dims :
         {Dims{2, 3, 2, 5}, Dims{1, 8, 1, 8}, Dims{2, 37, 30, 43}, Dims{1, 1, 1, 70}}) {
        const Dims swapped{dims.groups, dims.width, dims.height, dims.channels};
        const Bits values = counting(dims.size());
        Bits want(values.size());
        for (size_t i = 0; i < values.size(); ++i) {
            const size_t x = i % dims.width, y = i / dims.width % dims.height;
            const size_t plane = i / dims.width / dims.height;
            const size_t group = plane / dims.channels, c = plane % dims.channels;
            want[((group * dims.width + x) * dims.height + y) * dims.channels + c] = values[i];
        }
        const auto assert_transposes = [&](uint32_t& flag) {
            flag = 1;
            rig.give_source(0, dims, values);
            rig.expect_result(swapped);
            on_every_target([&] { assert_same(rig.results(), want); });
        };
        rig.start_copy(dims);
        assert_transposes(rig.common.ne_transpose_result);
        rig.start_planar(dims, ANE_TASK_TYPE_UNARY);
        assert_transposes(rig.common.pe_transpose_result);
        rig.start_planar(swapped, ANE_TASK_TYPE_UNARY);
        assert_transposes(rig.common.transpose_source[0]);
    }
}

TEST(bytes_convert_to_and_from_fp16) {
    Rig rig;
    set_up_copy(rig, {1, 1, 1, 4});
    rig.memory.buffers[first_bar] = {0, 1, 0xc2, 0xff};
    rig.memory.buffers[first_bar].resize(64);
    rig.common.source_format[0] = rig.source.memory_format[0] = ANE_FORMAT_UINT8;
    rig.source.truncate[0] = rig.source.format_mode = rig.l2.source_dma_format = 0;
    assert_same(rig.results(), reference::bits_of({0, 1, 194, 255}));
    rig.common.result_format = rig.result.memory_format = ANE_FORMAT_UINT8;
    rig.result.truncate = rig.result.format_mode = rig.l2.result_dma_format = 0;
    rig.run();
    assert_same(rig.memory.halves(result_bar, 2), {0x0100, 0xffc2});
}

TEST(l2_is_read_with_another_shape_and_lost_in_a_reset) {
    Rig rig;
    rig.fill_l2({1, 4, 1, 8}, counting(32), 0x100);
    assert_same(rig.read_l2({1, 1, 1, 32}, 0x100), counting(32));
    assert_same(rig.read_l2({1, 1, 2, 1}, 0x110), {9, 17});
    rig.datapath.reset();
    rig.datapath.allow_stale_l2(true);
    assert_same(rig.read_l2({1, 1, 1, 32}, 0x100), Bits(32, infinity));
}

TEST(a_task_may_overwrite_its_source) {
    const Dims dims{1, 3, 1, 1};
    Rig rig;
    rig.fill_l2(dims, counting(3), 0);
    rig.start_copy(dims);
    rig.source_in_l2(0, dims, 0);
    rig.result_in_l2(dims, 0);
    rig.ne.post_scale = reference::bits_of(2);
    rig.run();
    assert_same(rig.read_l2(dims, 0), {2, 4, 6});
}

TEST(kept_tensors_stay_in_l2_and_streamed_ones_spoil_it) {
    const Dims dims{1, 2, 1, 8};
    Rig rig;
    set_up_copy(rig, dims);
    rig.source_in_l2(0, dims, 0);
    rig.result_in_l2(dims, 0x20);
    rig.l2.source_type = rig.l2.result_type = ANE_L2_TYPE_KEPT;
    assert_same(rig.results(), counting(16));
    assert_same(rig.read_l2(dims, 0), counting(16));

    set_up_copy(rig, dims);
    rig.source_in_l2(0, dims, 0);
    rig.run();
    assert_same(rig.read_l2(dims, 0x20), counting(16));
    rig.datapath.allow_stale_l2(true);
    assert_same(rig.read_l2(dims, 0), Bits(16, infinity));
}
