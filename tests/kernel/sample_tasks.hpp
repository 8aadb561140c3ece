// SPDX-License-Identifier: MIT
// Small tasks for the tests of the validator, the task manager and the uAPI.
#pragma once

#include "compiler/target/task_stream.hpp"

#include <cstring>

namespace sample {

using ane::target::Descriptor;
using ane::target::TaskStream;

constexpr uint32_t result_bar = 4;
constexpr uint32_t source_bar = 5;
constexpr uint32_t row_bytes = ANE_DMA_ALIGNMENT;

inline ane_common copy_shape(uint32_t rows) {
    ane_common common = {};
    common.in_width = common.out_width = row_bytes / sizeof(uint16_t);
    common.in_height = common.out_height = common.tile_height = rows;
    common.in_channels = common.out_channels = common.groups = 1;
    common.in_depth = common.out_depth = common.kernel_depth = 1;
    common.kernel_width = common.kernel_height = 1;
    common.stride_x = common.stride_y = common.stride_z = 1;
    common.upsample_x = common.upsample_y = common.upsample_z = 1;
    common.unicast = common.unicast_channels = 1;
    common.source_format[0] = common.result_format = ANE_FORMAT_FP16;
    common.source_dma = ANE_SOURCE_DMA_NORMAL;
    return common;
}

/// Copies rows of 32 fp16 values from one BAR to the other.
inline Descriptor copy_task(uint32_t rows = 1) {
    Descriptor task;
    auto& [header, regs] = task;
    header.source_bar[0] = source_bar;
    header.result_bar = result_bar;
    header.source_bar_enable[0] = header.result_bar_enable = 1;
    header.source_in_dram = header.result_in_dram = header.enabled_cores = 1;
    header.switch_ready = header.switch_enable = 1;

    regs.common = copy_shape(rows);
    regs.ne.op_mode = ANE_OP_MODE_COPY;
    regs.ne.unit_weights = 1;
    regs.ne.post_scale = 0x3c00;

    regs.source.enable = regs.source.format_mode = regs.source.interleave = 1;
    regs.result.enable = regs.result.format_mode = regs.result.interleave = regs.result.queue = 1;
    regs.source.memory_format[0] = regs.result.memory_format = ANE_FORMAT_FP16;
    regs.source.truncate[0] = regs.result.truncate = 3;
    regs.source.row_stride[0] = regs.result.row_stride = row_bytes;

    regs.l2.source_type = regs.l2.result_type = ANE_L2_TYPE_STREAMED;
    regs.l2.source_dma_format = regs.l2.result_dma_format = 1;
    regs.l2.source_interleave = regs.l2.result_interleave = regs.l2.result_queue = 1;
    regs.l2.source_channel_stride[0] = regs.l2.source_row_stride[0] = row_bytes;
    regs.l2.result_base = rows * row_bytes;
    regs.l2.source_after_ne_result = regs.l2.source_after_pe_result = 1;
    return task;
}

/// Touches no memory that it should not, but is known to hang the engine.
inline Descriptor hanging_task() {
    Descriptor task = copy_task();
    task.registers.common.tile_height = 0;
    return task;
}

inline TaskStream chain(const std::vector<Descriptor>& tasks) {
    return ane::target::encode(tasks);
}

constexpr uint32_t part_rows = 4096, part_bytes = part_rows * row_bytes;
constexpr uint32_t part_count = ANE_L2_BYTES / part_bytes;

/// Loads one part of L2. A source that is kept needs no tile buffer, nor a result in its place.
inline Descriptor fill_task(uint32_t part) {
    Descriptor task = copy_task(part_rows);
    auto& [header, regs] = task;
    header.result_bar = header.result_bar_enable = header.result_in_dram = 0;
    regs.result.enable = regs.result.queue = regs.l2.result_queue = 0;
    regs.source.base[0] = regs.l2.source_base[0] = regs.l2.result_base = part * part_bytes;
    regs.l2.source_type = ANE_L2_TYPE_KEPT;
    regs.l2.result_type = ANE_L2_TYPE_RESIDENT;
    regs.l2.result_channel_stride = regs.l2.result_row_stride = row_bytes;
    return task;
}

/// Stores one part of L2 that its own program never wrote.
inline Descriptor peek_task(uint32_t part) {
    Descriptor task = copy_task(part_rows);
    auto& [header, regs] = task;
    header.source_bar[0] = header.source_bar_enable[0] = header.source_in_dram = 0;
    regs.source.enable = regs.result.queue = regs.l2.result_queue = 0;
    regs.result.base = regs.l2.source_base[0] = regs.l2.result_base = part * part_bytes;
    regs.l2.source_type = ANE_L2_TYPE_RESIDENT;
    regs.l2.result_type = ANE_L2_TYPE_KEPT;
    regs.l2.result_channel_stride = regs.l2.result_row_stride = row_bytes;
    return task;
}

inline std::vector<Descriptor> over_all_of_l2(Descriptor (*task)(uint32_t)) {
    std::vector<Descriptor> tasks(part_count);
    for (uint32_t part = 0; part < part_count; ++part)
        tasks[part] = task(part);
    return tasks;
}

inline uint32_t word_at(const TaskStream& stream, size_t offset) {
    uint32_t word;
    std::memcpy(&word, &stream.bytes.at(offset), sizeof word);
    return word;
}

/// Changes one field, through its generated setter, of the word at a byte offset.
inline void patch(TaskStream& stream, size_t offset, uint32_t (*set)(uint32_t, uint32_t),
                  uint32_t value) {
    const uint32_t word = set(word_at(stream, offset), value);
    std::memcpy(&stream.bytes.at(offset), &word, sizeof word);
}

/// Where chain() puts the second task, and a task's first burst word.
constexpr size_t second_task = 3 * size_t{ANE_TASK_ALIGNMENT};
constexpr size_t first_burst = (ANE_HEADER_WORDS - 1) * sizeof(uint32_t);

} // namespace sample
