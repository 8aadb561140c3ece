// SPDX-License-Identifier: MIT
#include "tests/kernel/soundness/edits.hpp"

#include <array>

namespace soundness {
namespace {

using ane::target::Descriptor;

constexpr uint32_t unit_count_bits = 22;

bool on_ne(const ane_common& common) {
    return common.task_type == ANE_TASK_TYPE_NE;
}

void change_bytes(uint32_t& bytes, Random& random) {
    const uint32_t units = random.of_any_size(unit_count_bits) * ANE_DMA_ALIGNMENT;
    bytes = random.pick({units, bytes + units, bytes + ANE_DMA_ALIGNMENT, 2 * bytes, 0 - units});
}

uint32_t resized(uint32_t size, Random& random) {
    return random.pick(
        {1 + random.below(size + 1), 1 + random.below(size + 1), size + 1, 2 * size});
}

void move_source(Descriptor& task, Random& random) {
    ane_source& source = task.registers.source;
    const uint32_t i = task.registers.l2.second_source_streamed && random.one_in(2);
    change_bytes(random.pick({source.base, source.row_stride, source.plane_stride,
                              source.depth_stride, source.group_stride})[i],
                 random);
}

void move_result(Descriptor& task, Random& random) {
    ane_result& result = task.registers.result;
    change_bytes(*random.pick({&result.base, &result.row_stride, &result.plane_stride,
                               &result.depth_stride, &result.group_stride}),
                 random);
}

void move_stream(Descriptor& task, Random& random) {
    ane_kernel_dma& dma = task.registers.kernel_dma;
    const uint32_t core = random.below(ANE_CORE_COUNT);
    if (dma.stream_enable[core])
        change_bytes(random.one_in(4) ? dma.stream_bytes[core] : dma.stream_base[core], random);
}

void change_bar(Descriptor& task, Random& random) {
    ane_header& header = task.header;
    *random.pick({&header.source_bar[0], &header.source_bar[1], &header.result_bar,
                  &header.kernel_bar[0]}) = random.below(random.one_in(2) ? 8 : ANE_BAR_COUNT);
}

void change_interleave(Descriptor& task, Random& random) {
    ane_datapath& regs = task.registers;
    const uint32_t interleave = random.pick({1, 2, 4, 8});
    if (random.one_in(2))
        regs.source.interleave = regs.l2.source_interleave = interleave;
    else
        regs.result.interleave = regs.l2.result_interleave = interleave;
}

/// Sometimes the common block keeps the old format, which the mock's DMA goes by.
void change_format(Descriptor& task, Random& random) {
    ane_datapath& regs = task.registers;
    if (on_ne(regs.common) && regs.ne.op_mode == ANE_OP_MODE_MAC)
        return;
    const bool everywhere = !random.one_in(4);
    if (random.one_in(2)) {
        regs.result.memory_format = ANE_FORMAT_UINT8;
        regs.result.truncate = 0;
        if (everywhere)
            regs.common.result_format = regs.result.format_mode = regs.l2.result_dma_format = 0;
        return;
    }
    for (const uint32_t i : {0, 1}) {
        regs.source.memory_format[i] = ANE_FORMAT_UINT8;
        regs.source.truncate[i] = 0;
        if (everywhere)
            regs.common.source_format[i] = regs.source.format_mode = regs.l2.source_dma_format = 0;
    }
}

/// Only a convolution's input and output can differ in size.
void change_plane(Descriptor& task, Random& random) {
    ane_common& common = task.registers.common;
    const bool rows = random.one_in(2);
    uint32_t& in = rows ? common.in_height : common.in_width;
    uint32_t& out = rows ? common.out_height : common.out_width;
    if (on_ne(common) && task.registers.ne.op_mode == ANE_OP_MODE_MAC) {
        uint32_t& size = random.one_in(2) ? in : out;
        size = resized(size, random);
    } else {
        in = out = resized(in, random);
    }
}

/// Streams would no longer have the right length, so tasks that have some are mostly spared.
void change_planes(Descriptor& task, Random& random) {
    ane_common& common = task.registers.common;
    if (task.registers.kernel_dma.enable && !random.one_in(4))
        return;
    if (random.one_in(2))
        common.groups = resized(common.groups, random);
    else
        common.in_channels = common.out_channels = resized(common.in_channels, random);
}

void reshape_result(Descriptor& task, Random& random) {
    ane_common& common = task.registers.common;
    if (on_ne(common)) {
        if (random.one_in(4))
            *random.pick({&common.upsample_x, &common.upsample_y}) ^= 3;
        else
            common.ne_transpose_result ^= 1;
    } else if (random.one_in(2)) {
        common.pe_transpose_result ^= 1;
    } else {
        const bool reduces = common.task_type >= ANE_TASK_TYPE_UNARY_REDUCE;
        constexpr uint32_t step = ANE_TASK_TYPE_UNARY_REDUCE - ANE_TASK_TYPE_UNARY;
        common.task_type = reduces ? common.task_type - step : common.task_type + step;
        task.registers.pe.reduction = task.registers.pe.post_function = 0;
        task.registers.pe.epsilon = 0;
    }
}

void reshape_source(Descriptor& task, Random& random) {
    ane_common& common = task.registers.common;
    const uint32_t i = task.registers.pe.second_operand && random.one_in(2);
    if (!on_ne(common))
        random.pick({common.broadcast_width, common.broadcast_height, common.broadcast_channel,
                     common.transpose_source})[i] ^= 1;
}

/// A result that stayed in L2 is written to DRAM as well.
void add_store(Descriptor& task, Random& random) {
    auto& [header, regs] = task;
    if (regs.result.enable)
        return;
    header.result_in_dram = header.result_bar_enable = 1;
    header.result_bar = random.below(ANE_BAR_COUNT);
    regs.l2.result_type = ANE_L2_TYPE_KEPT;
    regs.l2.result_dma_format = regs.l2.result_interleave = 1;
    regs.result = {.enable = 1,
                   .format_mode = 1,
                   .truncate = 3,
                   .memory_format = ANE_FORMAT_FP16,
                   .interleave = 1};
    move_result(task, random);
    move_result(task, random);
}

constexpr std::array edits = {move_source,   move_source,    move_source,   move_result,
                              move_result,   move_result,    move_stream,   change_bar,
                              change_format, change_plane,   change_planes, change_interleave,
                              add_store,     reshape_source, reshape_result};

} // namespace

void edit_transfers(Descriptor& task, Random& random) {
    random.among(edits)(task, random);
}

} // namespace soundness
