// SPDX-License-Identifier: MIT
// Each case starts from a task that runs, and breaks one thing.
#include "tests/libane/datapath/layer.hpp"

#include "kernel/registers/ane_fields.h"

#include <set>

#include "tests/support/unit.hpp"

using namespace rig;

namespace {

void packed(Rig& rig, Packing packing) {
    Layer layer{.in = {2, 4, 5, 200},
                .out_channels = 20,
                .kernel = {3, 3},
                .pad_before = {1, 1},
                .packing = packing};
    layer.randomize(0);
    layer.set_up(rig);
}

void convolution(Rig& rig) {
    packed(rig, Packing::dense);
}

void sparse(Rig& rig) {
    packed(rig, Packing::sparse);
}

void copy(Rig& rig) {
    const Dims dims{1, 3, 2, 9};
    rig.start_copy(dims);
    rig.give_source(0, dims, Bits(dims.size(), one));
    rig.expect_result(dims);
}

void addition(Rig& rig) {
    const Dims dims{1, 3, 2, 40};
    rig.start_planar(dims, ANE_TASK_TYPE_BINARY);
    rig.give_source(0, dims, Bits(dims.size(), one));
    rig.give_source(1, dims, Bits(dims.size(), one));
    rig.expect_result(dims);
}

void buffered(Rig& rig) {
    addition(rig);
    rig.result_in_l2({1, 3, 2, 40}, 0);
}

void kept(Rig& rig) {
    copy(rig);
    rig.l2.source_type = ANE_L2_TYPE_KEPT;
}

void in_place(Rig& rig) {
    const Dims dims{1, 8, 1, 8};
    rig.fill_l2(dims, Bits(dims.size(), one), 0);
    rig.start_copy(dims);
    rig.source_in_l2(0, dims, 0);
    rig.result_in_l2(dims, 0);
}

void maximum(Rig& rig) {
    copy(rig);
    rig.ne.op_mode = ANE_OP_MODE_MAX;
    rig.l2.padding = ANE_PADDING_NEGATIVE_INFINITY;
}

void reduction(Rig& rig) {
    addition(rig);
    rig.common.task_type = ANE_TASK_TYPE_BINARY_REDUCE;
}

} // namespace

/// After `start`, the task runs; after `change` too, it faults with `message`.
#define assert_faults(start, change, message)                                                      \
    do {                                                                                           \
        Rig rig;                                                                                   \
        start(rig);                                                                                \
        rig.run();                                                                                 \
        (change);                                                                                  \
        unit::assert_contains(rig.fault(), message);                                               \
    } while (false)

#define assert_refuses(start, field, value)                                                        \
    assert_faults(start, rig.field = (value), #field " is " #value)

TEST(zeros_that_hang_fault) {
    assert_refuses(convolution, common.in_width, 0);
    assert_refuses(convolution, common.in_height, 0);
    assert_refuses(convolution, common.in_depth, 0);
    assert_refuses(convolution, common.in_channels, 0);
    assert_refuses(convolution, common.out_width, 0);
    assert_refuses(convolution, common.out_height, 0);
    assert_refuses(convolution, common.out_depth, 0);
    assert_refuses(convolution, common.out_channels, 0);
    assert_refuses(convolution, common.groups, 0);
    assert_refuses(convolution, common.tile_height, 0);
    assert_refuses(convolution, common.kernel_width, 0);
    assert_refuses(convolution, common.stride_y, 0);
    assert_refuses(convolution, common.upsample_x, 0);
    assert_refuses(convolution, ne.binary_point, 0);
    assert_refuses(copy, source.interleave, 0);
    assert_refuses(copy, result.interleave, 0);
    assert_refuses(copy, l2.result_interleave, 0);
    assert_refuses(copy, source.enable, 0);
    assert_refuses(in_place, source.interleave, 0);
    assert_refuses(in_place, result.interleave, 0);
}

TEST(other_settings_that_hang_fault) {
    assert_faults(copy, rig.common.patch_width_log2 = 4, "common.patch_width_log2");
    assert_faults(copy, rig.common.out_channels = 4, "common.out_channels 4");
    assert_faults(copy, rig.ne.nonlinear = ANE_NONLINEAR_TABLE, "core 0 waits for coefficients");
    assert_refuses(copy, common.task_type, 3);
}

TEST(unknown_modes_fault_by_name) {
    assert_refuses(convolution, common.task_type, 1);
    assert_refuses(convolution, common.in_depth, 2);
    assert_refuses(convolution, common.stride_x, 3);
    assert_refuses(convolution, common.kernel_width, 14);
    assert_refuses(convolution, common.kernel_height, 30);
    assert_refuses(convolution, common.cores_log2, 5);
    assert_refuses(convolution, ne.op_mode, 1);
    assert_refuses(convolution, ne.nonlinear, 3);
    assert_refuses(convolution, ne.kernel_format, 0);
    assert_refuses(copy, ne.kernel_format, 1);
    assert_refuses(copy, ne.channel_scale, 1);
    assert_refuses(convolution, l2.padding, 2);
    assert_refuses(convolution, l2.source_type, 3);
    assert_refuses(copy, common.kernel_width, 2);
    assert_refuses(copy, common.result_format, 1);
    assert_refuses(copy, result.interleave, 3);
    assert_refuses(addition, pe.op, 5);
    assert_refuses(addition, pe.condition, 2);
    assert_refuses(addition, pe.post_function, 1);
    assert_refuses(reduction, pe.reduction, 3);
}

TEST(values_that_no_known_program_has_fault_by_name) {
    assert_refuses(copy, header.exceptions, 1);
    assert_refuses(copy, header.debug_exceptions, 1);
    assert_refuses(copy, header.skip, 1);
    assert_refuses(copy, header.kpc, 1);
    assert_refuses(copy, header.next_priority, 1);
    assert_refuses(copy, header.queue_disable, 1);
    assert_refuses(copy, header.next_bar, 1);
    assert_refuses(copy, header.kernel_bar[1], 1);
    assert_refuses(copy, header.kernel_bar_enable[3], 1);
    assert_refuses(copy, common.info_network_id, 2);
    assert_refuses(copy, common.power_category, 2);
    assert_refuses(copy, common.broadcast_width[1], 1);
    assert_refuses(copy, common.small_source, 1);
    assert_refuses(copy, common.shape_min, 1);
    assert_refuses(copy, common.shape_preferred, 1);
    assert_refuses(copy, kernel_dma.stream_cache_hint[5], 3);
    assert_refuses(copy, kernel_dma.extra_cache_hint[1], 3);
    assert_refuses(copy, kernel_dma.extra_bytes[2], 128);
    assert_refuses(copy, source.dependency_mode[0], 2);
    assert_refuses(copy, source.cache_hint_reuse[1], 7);
    assert_refuses(copy, result.cache_hint, 7);
    assert_refuses(copy, l2.result_row_stride, 16);
    assert_refuses(copy, ne.binary_point, 3);
    assert_refuses(copy, ne.palette_bits, 4);
    assert_refuses(copy, ne.sparse, 1);
    assert_refuses(in_place, source.format_mode, 2);
    assert_refuses(maximum, ne.bias, 1);
    assert_refuses(maximum, l2.padding, 0);
    assert_refuses(convolution, common.unicast_channels, 2);
    assert_refuses(addition, common.patch_width_log2, 3);
    assert_refuses(addition, common.patch_width_log2, 10);
    assert_refuses(addition, common.patch_height_log2, 6);
    assert_refuses(addition, common.cores_log2, 1);
    assert_refuses(addition, ne.nonlinear, 1);
    assert_refuses(addition, pe.epsilon, 1);
}

TEST(a_field_that_is_only_named_is_zero_unless_its_meaning_is_known) {
    const std::set<std::string> understood = {"kernel_dma.extra_bytes", "ne.group_reuse",
                                              "ne.channel_scale"};
    Rig rig;
    convolution(rig);
    std::array<uint32_t, ANE_DATAPATH_WORDS> words{};
    assert_null(ane_datapath_pack(&rig, words.data()));
    size_t tried = 0;
    for (const ane_block* block : ane_datapath_blocks)
        for (const ane_field& field : std::span(block->fields, block->field_count)) {
            const std::string name = std::string(block->name) + "." + field.name;
            if (field.evidence != std::string("named") || understood.contains(name) ||
                name.starts_with("pe.") || name.find("_after_") != std::string::npos ||
                name.find("zero_pad") != std::string::npos)
                continue;
            for (uint32_t i = 0; i < field.count; ++i, ++tried) {
                // The second source's format does not count, as there is none.
                if (i == 1 && (name == "source.truncate" || name == "source.memory_format"))
                    continue;
                auto changed = words;
                const uint32_t bit = field.position + i * field.step;
                changed[block->first_word + bit / 32] ^= 1U << bit % 32;
                ane_datapath_unpack(&rig, changed.data());
                unit::assert_contains(rig.fault(), name);
            }
        }
    assert_true(tried > 0);
}

TEST(settings_that_disagree_fault) {
    assert_refuses(copy, header.switch_ready, 0);
    assert_refuses(copy, header.spill_consumer, 1);
    assert_refuses(copy, header.spill_producer, 1);
    assert_refuses(copy, header.has_dependency, 1);
    assert_refuses(copy, header.kernel_bar_enable[0], 1);
    assert_refuses(copy, ne.computed_kernel, 1);
    assert_refuses(copy, kernel_dma.stream_enable[0], 1);
    assert_refuses(copy, header.result_bar_enable, 0);
    assert_refuses(copy, header.enabled_cores, 2);
    assert_refuses(copy, result.queue, 0);
    assert_refuses(addition, common.source_dma, 1);
    assert_refuses(addition, common.out_width, 39);
    assert_refuses(sparse, kernel_dma.sparse, 0);
    assert_faults(sparse, rig.common.small_source = 1, "common.small_source");
    assert_faults(reduction, rig.pe.reduction = ANE_REDUCTION_MAX, "l2.padding is 0");
}

TEST(unknown_registers_and_bits_fault) {
    Rig rig;
    for (const uint32_t address : {0x2U, 0x40U, 0x20000U, 0xfffffffcU})
        unit::assert_contains(
            unit::thrown_by<ane::mock::Fault>([&] { rig.datapath.write_register(address, 0); }),
            "no datapath register");
    copy(rig);
    rig.run();
    rig.datapath.write_register(ANE_NE_POST_SCALE_REG, 0x80003c00);
    const auto execute = [&] {
        return unit::thrown_by([&] { rig.datapath.execute(rig.header, rig.bars, rig.memory); });
    };
    unit::assert_contains(execute(), "bits 0x80000000 of register 0xc810");

    addition(rig);
    for (const uint32_t address : {0x1f804, 0x4, 0x13830, 0x4800, 0x8800, 0xc800, 0x17800}) {
        rig.run();
        rig.datapath.write_register(address, rig.datapath.register_value(address) | 1U << 31);
        unit::assert_contains(execute(), "belong to no known field");
    }
    // Apple's short tasks do not write the place of a stream that is off.
    rig.run();
    rig.datapath.write_register(ANE_KERNEL_DMA_STREAM_BASE_REG(15), UINT32_MAX);
    assert_string_equal(execute().c_str(), "");
}

TEST(channel_stride_must_hold_a_strip_and_its_halo) {
    Rig rig;
    convolution(rig);
    rig.l2.source_channel_stride[0] = 2 * (128 + 8 + 8);
    rig.run();
    rig.l2.source_channel_stride[0] -= 16;
    unit::assert_contains(rig.fault(), "l2.source_channel_stride[0] is 0x110");
    assert_faults(addition, rig.l2.source_channel_stride[1] = 16, "channel_stride[1] is 0x10");
    assert_faults(buffered, rig.l2.result_channel_stride = 16, "l2.result_channel_stride is 0x10");
}

TEST(tile_buffers_must_end_within_l2) {
    Rig rig;
    convolution(rig);
    rig.l2.source_base[0] = ANE_L2_BYTES - 3 * rig.l2.source_row_stride[0];
    rig.run();
    rig.common.tile_height = 2;
    unit::assert_contains(rig.fault(), "from l2.source_base[0]) passes the end of L2");
    assert_faults(convolution, rig.l2.result_base = ANE_L2_BYTES - 0x7ff0,
                  "l2.result_base) passes");
    rig.fill_l2({1, 1, 1, 8}, Bits(8), ANE_L2_BYTES - 16);
    rig.read_l2({1, 1, 1, 8}, ANE_L2_BYTES - 16);
    rig.common.in_width = rig.common.out_width = 9;
    unit::assert_contains(rig.fault(), "source 1 (0x1ffff0 to 0x200002");
}

TEST(tile_buffers_must_not_overlap) {
    assert_faults(addition, rig.l2.source_base[1] = rig.l2.source_base[0] + 16,
                  "overlaps the tile buffer of source 2");
    assert_faults(copy, rig.l2.result_base = rig.l2.source_base[0], "from l2.result_base) in L2");
    assert_faults(convolution, rig.l2.source_row_stride[0] = 0, "overlaps itself");

    Rig rig;
    const Dims dims{1, 2, 1, 8};
    for (const uint32_t base : {0x1000, 0})
        rig.fill_l2(dims, Bits(dims.size()), base);
    rig.read_l2(dims, 0);
    rig.l2.source_channel_stride[0] = 0x1000;
    rig.l2.result_base = 16; // In the gap between the channels.
    rig.run();
    rig.l2.result_base = 0xff0;
    unit::assert_contains(rig.fault(), "from l2.source_base[0]) overlaps");
}

TEST(tensors_in_l2_overlap_only_when_each_element_replaces_its_own) {
    assert_faults(in_place, rig.l2.result_base = 16, "overlaps the result");
    assert_faults(in_place, rig.l2.result_channel_stride = 32, "overlaps the result");
    assert_faults(in_place, rig.common.ne_transpose_result = 1, "overlaps");
    assert_faults(in_place, rig.l2.result_channel_stride = 0, "l2.result_channel_stride 0x0");
    assert_faults(kept, rig.l2.source_row_stride[0] = 16, "source 1 overlaps itself");

    Layer layer{.in = {1, 2, 1, 8}, .out_channels = 2};
    layer.randomize(0);
    Rig rig;
    layer.set_up(rig);
    rig.l2.source_type = rig.l2.result_type = ANE_L2_TYPE_KEPT;
    rig.result_in_l2(layer.in, 0);
    rig.run();
    rig.l2.result_base = rig.l2.source_base[0];
    unit::assert_contains(rig.fault(), "overlaps the result");
}

TEST(reused_weights_must_fit_kernel_memory) {
    Layer layer{.in = {1, 1024, 2, 1}, .out_channels = 32, .cores_log2 = 0, .ocg_log2 = 5};
    layer.randomize(0);
    Rig rig;
    layer.set_up(rig);
    unit::assert_contains(rig.fault(), "stream_bytes[0] is 65600");
    layer.biases.clear();
    layer.set_up(rig);
    rig.run();
}

TEST(streams_must_hold_their_contents) {
    assert_faults(convolution, rig.kernel_dma.stream_bytes[3] -= 64,
                  "shorter than the stream's contents");
    assert_faults(convolution, rig.kernel_dma.stream_bytes[3] += 64, "longer than the");
    assert_faults(convolution, rig.kernel_dma.stream_enable[15] = 0, "stream_enable[15]");
    // Core 0 has two biases, then the count.
    assert_faults(sparse, --rig.memory.buffers[weight_bar][4], "that its count gives");
    assert_faults(sparse, ++rig.memory.buffers[weight_bar][4], "that its count gives");
}

TEST(addresses_must_be_aligned_and_mapped) {
    assert_faults(copy, rig.bars[result_bar] += 32, "not a multiple of 64");
    assert_faults(copy, rig.source.base[0] = 64, "unmapped");
    assert_faults(copy, rig.result.plane_stride = 0x80000000, "past the end of the address space");
    assert_faults(convolution, rig.kernel_dma.stream_base[0] = 0xffffffc0,
                  "past the end of the address space");
}

TEST(enormous_tensors_fault) {
    assert_faults(convolution, rig.common.out_width = rig.common.out_height = 0x7fff,
                  "elements that the mock takes");
}

TEST(any_value_in_any_field_runs_or_faults) {
    Rig rig(2);
    size_t ran = 0, faulted = 0;
    for (void (*start)(Rig&) : {sparse, copy, addition, reduction}) {
        start(rig);
        const ane_datapath valid = rig;
        std::array<uint32_t, ANE_DATAPATH_WORDS> words{};
        assert_null(ane_datapath_pack(&valid, words.data()));
        for (const ane_block* block : ane_datapath_blocks)
            for (const ane_field& field : std::span(block->fields, block->field_count))
                for (const uint32_t value : {0U, 1U, 2U, 3U, 77U, ~0U}) {
                    auto changed = words;
                    uint32_t& word = changed[block->first_word + field.position / 32];
                    word = ane_bits_set(word, field.position, field.width, value);
                    ane_datapath_unpack(&rig, changed.data());
                    ++(rig.fault().empty() ? ran : faulted);
                }
    }
    assert_true(ran > 0 && faulted > 0);
}
