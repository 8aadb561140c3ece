// SPDX-License-Identifier: MIT
// Each refusal starts from a valid chain and breaks one thing.
#include "tests/kernel/sample_tasks.hpp"
#include "tests/kernel/validation.hpp"

#include <array>
#include <cerrno>

#include "tests/support/unit.hpp"

using namespace sample;

namespace {

ane_program accepted(const TaskStream& stream) {
    const Validation result(stream);
    assert_string_equal(result.why.text, "");
    assert_int_equal(result.error, 0);
    return result.program;
}

void assert_refused(const TaskStream& stream, const char* reason) {
    const Validation result(stream);
    assert_int_equal(result.error, -EINVAL);
    unit::assert_contains(result.why.text, reason);
}

template <typename Edit>
TaskStream edited(Edit edit) {
    Descriptor task = copy_task();
    edit(task.header, task.registers);
    return chain({task});
}

#define EDITED(...)                                                                                \
    edited([]([[maybe_unused]] ane_header& header, [[maybe_unused]] ane_datapath& regs) {          \
        __VA_ARGS__;                                                                               \
    })

TaskStream patched_pair(size_t offset, uint32_t (*set)(uint32_t, uint32_t), uint32_t value) {
    TaskStream stream = chain({copy_task(), copy_task()});
    patch(stream, offset, set, value);
    return stream;
}

uint32_t set_bits(uint32_t word, uint32_t bits) {
    return word | bits;
}

/// A full task, then one that writes a single register.
TaskStream followed_by_write(uint32_t address, uint32_t value) {
    TaskStream stream = chain({copy_task(), copy_task()});
    patch(stream, ANE_HEADER_NEXT_LAST_WORD_REG, ane_header_next_last_word_set, ANE_HEADER_WORDS);
    patch(stream, second_task + first_burst, ane_burst_address_set, address);
    patch(stream, second_task + first_burst, ane_burst_count_set, 1);
    patch(stream, second_task + first_burst + sizeof value, set_bits, value);
    return stream;
}

ane_header header_at(const Validation& result, size_t offset) {
    ane_header header;
    ane_header_unpack(&header, &result.image[offset / sizeof(uint32_t)]);
    return header;
}

/// 2 groups of 5 channels, 3 rows and 40 columns, with strides that show each term of an extent.
Descriptor strided_task() {
    Descriptor task = copy_task(3);
    ane_datapath& regs = task.registers;
    regs.common.groups = 2;
    regs.common.in_channels = regs.common.out_channels = 5;
    regs.common.in_width = regs.common.out_width = 40;
    regs.source.base[0] = regs.result.base = 0x10000000;
    regs.source.group_stride[0] = regs.result.group_stride = 0x1000000;
    regs.source.plane_stride[0] = regs.result.plane_stride = 0x10000;
    regs.source.row_stride[0] = regs.result.row_stride = 0x1000;
    return task;
}

void make_planar(ane_header& header, ane_datapath& regs, uint32_t type) {
    regs.common.task_type = type;
    header.enabled_cores = 0;
}

void load_second_source(ane_header& header, ane_datapath& regs) {
    make_planar(header, regs, ANE_TASK_TYPE_BINARY);
    header.source_bar[1] = 6;
    header.source_bar_enable[1] = regs.l2.second_source_streamed = 1;
    regs.common.source_dma = ANE_SOURCE_DMA_BOTH;
    regs.common.source_format[1] = regs.source.memory_format[1] = ANE_FORMAT_FP16;
}

void load_stream(ane_header& header, ane_datapath& regs, uint32_t core, uint32_t bytes) {
    header.kernel_bar[0] = ANE_BAR_CONSTANTS;
    header.kernel_bar_enable[0] = regs.kernel_dma.enable = regs.kernel_dma.stream_enable[core] = 1;
    regs.kernel_dma.stream_bytes[core] = bytes;
}

/// Clears each subset of some fields that are set in `task`. Only none and all may be accepted.
template <typename Switches>
void assert_switched_together(const Descriptor& task, Switches switches_of, const char* reason) {
    accepted(chain({task}));
    for (uint32_t on = 0;; ++on) {
        Descriptor changed = task;
        const auto switches = switches_of(changed.header, changed.registers);
        if (on + 1 == 1U << switches.size())
            return;
        for (size_t i = 0; i < switches.size(); ++i)
            *switches[i] *= on >> i & 1;
        if (on == 0)
            accepted(chain({changed}));
        else
            assert_refused(chain({changed}), reason);
    }
}

uint32_t extent(const Descriptor& task, uint32_t bar) {
    return accepted(chain({task})).extent[bar];
}

} // namespace

TEST(bars_are_recorded_as_read_or_written) {
    const ane_program program = accepted(chain({copy_task(3), copy_task(2)}));
    assert_int_equal(program.used_bars, 1U << source_bar | 1U << result_bar);
    assert_int_equal(program.written_bars, 1U << result_bar);
    assert_int_equal(program.extent[source_bar], 3 * row_bytes);
}

TEST(an_extent_ends_with_the_last_unit_of_the_last_row) {
    assert_int_equal(extent(strided_task(), source_bar), 0x11042080);
    assert_int_equal(extent(strided_task(), result_bar), 0x11042080);
}

TEST(interleaving_lengthens_rows_and_merges_planes) {
    Descriptor task = strided_task();
    task.registers.result.interleave = task.registers.l2.result_interleave = 4;
    assert_int_equal(extent(task, result_bar), 0x11012140);
}

TEST(upsampling_enlarges_the_result) {
    Descriptor task = strided_task();
    task.registers.common.upsample_x = task.registers.common.upsample_y = 2;
    assert_int_equal(extent(task, result_bar), 0x110450c0);
}

TEST(transposition_swaps_channels_and_columns) {
    Descriptor task = strided_task();
    task.registers.common.ne_transpose_result = 1;
    assert_int_equal(extent(task, result_bar), 0x11272040);
}

TEST(a_reduction_writes_one_value_for_each_plane) {
    Descriptor task = strided_task();
    make_planar(task.header, task.registers, ANE_TASK_TYPE_UNARY_REDUCE);
    assert_int_equal(extent(task, result_bar), 0x11040040);
    task.registers.common.pe_transpose_result = 1;
    assert_int_equal(extent(task, result_bar), 0x11000040);
}

TEST(eight_bit_elements_shorten_rows) {
    Descriptor task = strided_task();
    task.registers.result.format_mode = task.registers.l2.result_dma_format = 0;
    task.registers.result.memory_format = task.registers.common.result_format = ANE_FORMAT_UINT8;
    assert_int_equal(extent(task, result_bar), 0x11042040);
}

TEST(the_second_source_has_its_own_extent) {
    Descriptor task = copy_task();
    load_second_source(task.header, task.registers);
    task.registers.source.base[1] = 0x400;
    assert_int_equal(extent(task, 6), 0x440);
}

TEST(only_coefficient_streams_that_are_on_count) {
    Descriptor task = copy_task();
    load_stream(task.header, task.registers, 15, 0x80);
    ane_kernel_dma& dma = task.registers.kernel_dma;
    dma.stream_base[15] = 0x1000;
    dma.stream_base[3] = dma.stream_bytes[3] = 0x8000;
    assert_int_equal(extent(task, ANE_BAR_CONSTANTS), 0x1080);
}

TEST(a_spill_slot_needs_no_binding) {
    const ane_program program = accepted(EDITED(
        regs.l2.source_type = regs.l2.result_type = ANE_L2_TYPE_RESIDENT,
        regs.source.enable = regs.result.enable = header.source_in_dram = header.result_in_dram = 0,
        header.spill_consumer = header.spill_producer = 1));
    assert_int_equal(program.used_bars, 0);
}

TEST(a_transfer_is_on_in_every_register_or_in_none) {
    assert_switched_together(
        copy_task(),
        [](ane_header& header, ane_datapath& regs) {
            return std::array{&regs.source.enable, &regs.l2.source_type, &header.source_in_dram,
                              &header.source_bar_enable[0]};
        },
        "source");
    assert_switched_together(
        copy_task(),
        [](ane_header& header, ane_datapath& regs) {
            return std::array{&regs.result.enable, &regs.l2.result_type, &header.result_in_dram,
                              &header.result_bar_enable};
        },
        "result");

    Descriptor task = copy_task();
    load_stream(task.header, task.registers, 0, row_bytes);
    assert_switched_together(
        task,
        [](ane_header& header, ane_datapath& regs) {
            return std::array{&regs.kernel_dma.enable, &regs.kernel_dma.stream_enable[0],
                              &header.kernel_bar_enable[0]};
        },
        "and kernel_dma.enable disagree");
}

TEST(a_spill_flag_excuses_only_the_bar) {
    assert_refused(EDITED(header.spill_producer = 1, regs.result.enable = 0), "result.enable and");
    assert_refused(EDITED(header.spill_consumer = 1, regs.source.enable = 0), "source.enable and");
}

TEST(registers_agree_on_the_second_source) {
    const char* const reason = "l2.second_source_streamed";
    assert_refused(EDITED(regs.common.source_dma = 0), reason);
    assert_refused(EDITED(regs.common.source_dma = ANE_SOURCE_DMA_BOTH), reason);
    assert_refused(EDITED(header.source_bar_enable[1] = 1), reason);
    assert_refused(EDITED(load_second_source(header, regs), regs.l2.second_source_streamed = 0),
                   reason);
    assert_refused(EDITED(load_second_source(header, regs),
                          regs.common.source_dma = ANE_SOURCE_DMA_SECOND_ONLY),
                   reason);
    assert_refused(
        EDITED(load_second_source(header, regs), regs.common.task_type = ANE_TASK_TYPE_UNARY),
        reason);
}

TEST(registers_agree_on_the_layout) {
    assert_refused(EDITED(regs.l2.result_interleave = 8),
                   "l2.result_interleave and result.interleave disagree");
    assert_refused(EDITED(regs.l2.source_interleave = 8),
                   "l2.source_interleave and source.interleave disagree");
    assert_refused(EDITED(regs.result.format_mode = regs.l2.result_dma_format = 0),
                   "result.format_mode and");
    assert_refused(EDITED(regs.result.memory_format = ANE_FORMAT_UINT8),
                   "result.memory_format and");
    assert_refused(EDITED(regs.l2.result_dma_format = 2), "l2.result_dma_format and");
    assert_refused(EDITED(regs.l2.source_dma_format = 0), "l2.source_dma_format and");
    assert_refused(EDITED(regs.common.source_format[0] = ANE_FORMAT_INT8),
                   "and common.source_format");
    assert_refused(EDITED(load_second_source(header, regs), regs.source.memory_format[1] = 0),
                   "source.memory_format and");
    assert_refused(EDITED(regs.result.queue = 0), "result.queue and l2.result_queue");
    assert_refused(EDITED(load_stream(header, regs, 0, row_bytes), regs.ne.sparse = 1), "sparse");
}

TEST(registers_agree_on_the_engine) {
    assert_refused(EDITED(regs.common.task_type = ANE_TASK_TYPE_UNARY_REDUCE),
                   "header.enabled_cores and common.task_type");
    assert_refused(EDITED(regs.common.cores_log2 = 4),
                   "header.enabled_cores and common.cores_log2");
}

TEST(ids_in_the_datapath_cannot_be_forged) {
    accepted(EDITED(regs.common.info_network_id = 1));
    assert_refused(EDITED(regs.common.info_network_id = ane_network_id(1)),
                   "common.info_network_id");
    assert_refused(EDITED(regs.common.info_task_id = 1), "common.info_task_id");
    assert_refused(EDITED(regs.common.info_queue = 4), "common.info_queue");
}

TEST(registers_carry_over_to_the_next_task) {
    const ane_program program = accepted(followed_by_write(ANE_RESULT_BASE_REG, 0x4000));
    assert_int_equal(program.extent[result_bar], 0x4000 + row_bytes);
}

TEST(registers_left_by_another_job_are_refused) {
    TaskStream stream = chain({copy_task()});
    stream.first_task_bytes -= (1 + ANE_RESULT_WORDS) * sizeof(uint32_t);
    assert_refused(stream, "another job's registers");
}

TEST(extents_that_wrap_are_refused) {
    assert_refused(EDITED(regs.result.base = ANE_RESULT_BASE_MAX), "result reaches 4294967296");
    assert_refused(EDITED(regs.common.in_height = 3, regs.source.row_stride[0] = 0x80000000),
                   "source reaches 4294967360");
    assert_refused(EDITED(load_stream(header, regs, 0, 0x80000000),
                          regs.kernel_dma.stream_base[0] = 0x80000000),
                   "stream reaches 4294967296");
}

TEST(empty_transfers_are_refused) {
    assert_refused(EDITED(regs.common.groups = 0), "task 0: common.groups is 0");
    assert_refused(EDITED(regs.common.upsample_y = 0), "common.upsample_y is 0");
    assert_refused(EDITED(regs.source.interleave = regs.l2.source_interleave = 0),
                   "source.interleave is 0");
    assert_refused(EDITED(load_stream(header, regs, 2, 0)), "kernel_dma.stream_bytes[2] is 0");
}

TEST(dma_needs_a_bar_that_is_not_the_descriptors) {
    assert_refused(EDITED(header.result_bar = ANE_BAR_TASKS), "descriptors' BAR");
    assert_refused(EDITED(header.source_bar[0] = ANE_BAR_TASKS), "descriptors' BAR");
    assert_refused(EDITED(header.result_bar_enable = 0),
                   "result has no BAR: header.result_bar_enable is 0");
}

TEST(settings_of_unknown_reach_are_refused) {
    assert_refused(EDITED(regs.common.task_type = 1), "common.task_type is not");
    assert_refused(EDITED(regs.common.out_depth = 2), "common.out_depth is not");
    assert_refused(EDITED(regs.common.pe_transpose_result = 1),
                   "common.pe_transpose_result is not");
    assert_refused(EDITED(regs.common.context_switch_out = 1), "common.context_switch_out is not");
    assert_refused(EDITED(regs.source.pixel_offset[3] = 1), "source.pixel_offset is not");
    assert_refused(EDITED(regs.result.offset_channel = 1), "result.offset_channel is not");
    assert_refused(EDITED(regs.result.compare_vector = 1), "result.compare_vector is not");
    assert_refused(EDITED(regs.result.format_mode = 2), "result.format_mode is not");
    assert_refused(EDITED(regs.kernel_dma.extra_enable[1] = 1), "kernel_dma.extra_enable is not");
    assert_refused(EDITED(regs.kernel_dma.stream_prefetch[9] = 1),
                   "kernel_dma.stream_prefetch is not");
    assert_refused(EDITED(regs.kernel_dma.group_reuse = 1), "kernel_dma.group_reuse is not");
    assert_refused(EDITED(regs.kernel_dma.stream_crh[9] = 1), "kernel_dma.stream_crh is not");
    assert_refused(EDITED(regs.source.crh[1] = 1), "source.crh is not");
    assert_refused(EDITED(regs.result.crh = 1), "result.crh is not");
    assert_refused(EDITED(regs.result.bypass_end_of_write = 1),
                   "result.bypass_end_of_write is not");
    assert_refused(EDITED(regs.result.compare_vector_fill = 1),
                   "result.compare_vector_fill is not");
    assert_refused(EDITED(regs.source.shift[0] = 1), "source.shift is not");
    assert_refused(EDITED(regs.result.memory_format = 3), "result.memory_format is not");
    assert_refused(EDITED(regs.result.interleave = regs.l2.result_interleave = 3),
                   "result.interleave is not");
    assert_refused(EDITED(regs.l2.result_type = ANE_L2_TYPE_CHAIN), "l2.result_type is not");
    assert_refused(EDITED(regs.common.upsample_y = 3), "common.upsample_y is not");
    assert_refused(
        EDITED(make_planar(header, regs, ANE_TASK_TYPE_UNARY), regs.common.out_width = 1),
        "common.in_width and common.out_width disagree");
    assert_refused(
        EDITED(make_planar(header, regs, ANE_TASK_TYPE_UNARY), regs.common.transpose_source[0] = 1),
        "must come from L2");
    assert_refused(followed_by_write(ANE_RESULT_BASE_REG, 1), "task 1: it sets unknown bits 0x1");
}

TEST(unknown_header_flags_are_refused) {
    assert_refused(EDITED(header.skip = 1), "skip");
    assert_refused(EDITED(header.kernel_bar_enable[3] = 1), "header.kernel_bar_enable[3]");
    assert_refused(EDITED(header.has_dependency = 1), "waits for task 0");
    assert_refused(patched_pair(ANE_HEADER_SKIP_REG, set_bits, 1), "word 6 has unknown bits");
}

TEST(bursts_stay_inside_the_datapath) {
    assert_refused(followed_by_write(ANE_TM_PUSH_QUEUE_REG, 0), "0x20008, outside the datapath");
    assert_refused(followed_by_write(ANE_RESULT_BASE_REG + 2, 0), "outside the datapath");
    assert_refused(patched_pair(first_burst, ane_burst_count_set, ANE_KERNEL_DMA_WORDS + 1),
                   "outside the datapath");
}

TEST(a_task_ends_with_its_last_burst) {
    TaskStream stream = chain({copy_task()});
    stream.first_task_bytes -= sizeof(uint32_t);
    assert_refused(stream, "runs past its end");
    stream.first_task_bytes = first_burst;
    assert_refused(stream, "length is 10 words");
}

TEST(links_lead_forwards_within_the_stream) {
    const auto linked_to = [](uint32_t offset) {
        return patched_pair(ANE_HEADER_NEXT_OFFSET_REG, ane_header_next_offset_set, offset);
    };
    assert_refused(linked_to(0), "backward");
    assert_refused(linked_to(ANE_TASK_ALIGNMENT), "backward");
    assert_refused(linked_to(second_task + 4), "misaligned");
    assert_refused(linked_to(second_task + ANE_TASK_ALIGNMENT), "task 1: it lies beyond");
    assert_refused(linked_to(0xffffff00), "task 1: it lies beyond");
    assert_refused(patched_pair(ANE_HEADER_NEXT_BAR_REG, ane_header_next_bar_set, 5), "no link");
}

TEST(the_count_matches_the_chain) {
    TaskStream stream = chain({copy_task(), copy_task()});
    stream.task_count = 1;
    assert_refused(stream, "task 0: it is the last");
    stream.task_count = 3;
    assert_refused(stream, "task 1: it has no link");
}

TEST(the_driver_rewrites_its_header_fields) {
    TaskStream stream = patched_pair(ANE_HEADER_EVENTS_REG, ane_header_events_set, 0xffffff);
    patch(stream, ANE_HEADER_NETWORK_ID_REG, ane_header_network_id_set, 7);
    patch(stream, ANE_HEADER_END_OF_NETWORK_REG, ane_header_end_of_network_set, 1);
    patch(stream, ANE_HEADER_DISALLOW_ABORT_REG, ane_header_disallow_abort_set, 1);
    patch(stream, second_task + ANE_HEADER_TASK_ID_REG, ane_header_task_id_set, 9);
    patch(stream, second_task + ANE_HEADER_EVENTS_REG, ane_header_events_set, 0);
    patch(stream, second_task + ANE_HEADER_DEBUG_EVENTS_REG, ane_header_debug_events_set, 0);

    const Validation result(stream);
    const ane_header first = header_at(result, 0), last = header_at(result, second_task);
    assert_int_equal(first.network_id, 0x40);
    assert_int_equal(first.events, 0x408);
    assert_false(first.end_of_network || first.disallow_abort);
    assert_int_equal(last.task_id, 1);
    assert_int_equal(last.events, 0x422);
    assert_int_equal(last.debug_events, 0xfff86a);
}

TEST(each_slot_has_a_first_task_that_differs_only_in_network_id) {
    const Validation result(chain({copy_task(), copy_task()}));
    const uint32_t entry = result.program.entry[1];
    assert_int_equal(entry % ANE_TASK_ALIGNMENT, 0);
    assert_int_equal(header_at(result, entry).network_id, ane_network_id(1));
    assert_memory_equal(&result.image[1], &result.image[entry / sizeof(uint32_t) + 1],
                        (result.program.first_task_words - 1) * sizeof(uint32_t));
}

TEST(the_longest_chain_is_accepted) {
    std::vector<Descriptor> tasks(ANE_TM_TASK_COUNT_MAX, copy_task());
    tasks.back() = copy_task(2);
    assert_int_equal(accepted(chain(tasks)).extent[result_bar], 2 * row_bytes);
}
