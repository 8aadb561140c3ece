// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/trial/transfers.hpp"

#include <algorithm>

namespace ane::selftest {
namespace {

using target::Descriptor;

constexpr uint32_t work_unit_pixels = 128;
constexpr uint32_t halo_unit = 8;
// Apple's values, whose meaning is only named.
constexpr uint32_t fp16_truncate = 3;
constexpr uint32_t idle_hint = 2, output_hint = 3, once_hint = 12, again_hint = 14;
constexpr uint32_t scratch_hint = 15;

uint32_t strip_columns(const ane_common& common) {
    return common.task_type == ANE_TASK_TYPE_NE ? work_unit_pixels >> common.shape_min
                                                : 1U << common.patch_width_log2;
}

Layout tile_buffer(Trial& trial, const Shape& tensor, uint32_t rows, uint32_t columns,
                   uint32_t skew) {
    Layout tile = {
        .channel = round_up(std::min(tensor.columns, columns) * element_bytes, ANE_L2_ALIGNMENT)};
    tile.group = tensor.channels * tile.channel;
    tile.row = tile.group + skew;
    tile.base = trial.take_l2(std::min(tensor.rows, rows) * tile.row);
    return tile;
}

Layout source_buffer(Trial& trial, const ane_common& common, const Shape& source, uint32_t skew) {
    const uint32_t unit = halo_unit * common.stride_x;
    const uint32_t covered = common.stride_x + common.pad_left;
    const uint32_t right = std::max(round_up(common.kernel_width, common.stride_x), covered);
    const uint32_t halo = round_up(common.pad_left, unit) + round_up(right - covered, unit);
    const uint32_t rows = (common.tile_height - 1) * common.stride_y +
                          round_up(common.kernel_height, common.stride_y);
    return tile_buffer(trial, source, rows, strip_columns(common) * common.stride_x + halo, skew);
}

void set_idle_values(ane_datapath& registers) {
    ane_kernel_dma& kernel = registers.kernel_dma;
    std::ranges::fill(kernel.stream_cache_hint, idle_hint);
    std::ranges::fill(kernel.extra_cache_hint, idle_hint);
    std::ranges::replace(kernel.stream_bytes, 0U, uint32_t{ANE_DMA_ALIGNMENT});
    std::ranges::fill(kernel.extra_bytes, ANE_DMA_ALIGNMENT);

    ane_source& source = registers.source;
    std::ranges::fill(source.cache_hint, idle_hint);
    std::ranges::fill(source.cache_hint_reuse, idle_hint);
    std::ranges::fill(source.cache_hint_no_reuse, idle_hint);
    source.interleave = registers.l2.source_interleave = source.unknown_40 = 1;
    registers.result.cache_hint = output_hint;
    registers.l2.source_dma_format = registers.l2.result_dma_format = 1;
}

void load(Descriptor& task, const Tensor& tensor, size_t i) {
    task.header.source_in_dram = task.header.source_bar_enable[i] = 1;
    task.header.source_bar[i] = tensor.bar;

    ane_source& dma = task.registers.source;
    const bool computed = tensor.bar == ANE_BAR_SCRATCH;
    dma.enable = dma.format_mode = 1;
    // Apple declares this beside the enable, which covers both sources.
    dma.dependency_mode[0] |= computed;
    dma.cache_hint[i] = computed ? again_hint : idle_hint;
    dma.cache_hint_reuse[i] = again_hint;
    dma.cache_hint_no_reuse[i] = computed ? again_hint : once_hint;
    dma.truncate[i] = fp16_truncate;
    dma.memory_format[i] = ANE_FORMAT_FP16;
    dma.base[i] = tensor.dram->base;
    dma.row_stride[i] = tensor.dram->row;
    dma.plane_stride[i] = tensor.dram->channel;
    dma.depth_stride[i] = dma.group_stride[i] = tensor.dram->group;
}

void store(Descriptor& task, const Tensor& tensor) {
    task.header.result_in_dram = task.header.result_bar_enable = 1;
    task.header.switch_ready = task.header.switch_enable = 1;
    task.header.result_bar = tensor.bar;

    ane_result& dma = task.registers.result;
    dma.enable = dma.format_mode = dma.zero_pad_first = dma.zero_pad_last = 1;
    dma.queue = task.registers.l2.result_queue;
    if (tensor.bar == ANE_BAR_SCRATCH)
        dma.cache_hint = scratch_hint;
    dma.truncate = fp16_truncate;
    dma.memory_format = ANE_FORMAT_FP16;
    dma.base = tensor.dram->base;
    dma.row_stride = tensor.dram->row;
    dma.plane_stride = tensor.dram->channel;
    dma.depth_stride = dma.group_stride = tensor.dram->group;
}

uint32_t l2_type(const Tensor& tensor) {
    if (!tensor.dram)
        return ANE_L2_TYPE_RESIDENT;
    return tensor.l2 ? ANE_L2_TYPE_KEPT : ANE_L2_TYPE_STREAMED;
}

void connect_sources(Trial& trial, Descriptor& task, const std::vector<Tensor>& sources,
                     const Walk& walk) {
    ane_common& common = task.registers.common;
    ane_l2& l2 = task.registers.l2;
    for (size_t i = 0; i < sources.size(); ++i) {
        const Tensor& tensor = sources[i];
        const Layout place =
            tensor.l2 ? *tensor.l2 : source_buffer(trial, common, tensor.shape, walk.skew);
        common.source_format[i] = ANE_FORMAT_FP16;
        l2.source_base[i] = place.base;
        l2.source_channel_stride[i] = place.channel;
        l2.source_row_stride[i] = place.row;
        l2.source_depth_stride[i] = tensor.shape.channels * place.channel;
        l2.source_group_stride[i] = place.group;
        if (tensor.dram)
            load(task, tensor, i);
    }
    l2.source_type = l2_type(sources[0]);
    l2.second_source_streamed = sources.size() > 1 && sources[1].dram;
    common.source_dma = ANE_SOURCE_DMA_NORMAL;
    if (l2.second_source_streamed)
        common.source_dma = sources[0].dram ? ANE_SOURCE_DMA_BOTH : ANE_SOURCE_DMA_SECOND_ONLY;
    task.header.spl = sources.front().dram && sources.back().dram;
}

void connect_result(Trial& trial, Descriptor& task, const Tensor& result, const Walk& walk) {
    ane_common& common = task.registers.common;
    ane_l2& l2 = task.registers.l2;
    common.result_format = ANE_FORMAT_FP16;
    l2.result_type = l2_type(result);
    l2.result_interleave = task.registers.result.interleave = result.interleave;
    l2.result_queue = !result.l2 && !walk.buffered;
    if (result.dram)
        store(task, result);
    if (l2.result_queue) {
        l2.result_base = trial.take_l2(queue_room);
        return;
    }
    const Layout place = result.l2 ? *result.l2
                                   : tile_buffer(trial, result.shape, common.tile_height,
                                                 strip_columns(common), walk.skew);
    l2.result_base = place.base;
    l2.result_channel_stride = place.channel;
    l2.result_row_stride = place.row;
    l2.result_depth_stride = result.shape.channels * place.channel;
    l2.result_group_stride = place.group;
}

} // namespace

Descriptor& add_task(Trial& trial, Descriptor task, const std::vector<Tensor>& sources,
                     const Tensor& result, const Walk& walk) {
    ane_common& common = task.registers.common;
    common.tile_height = walk.tile_height > 0 ? walk.tile_height : common.out_height;
    set_idle_values(task.registers);
    connect_sources(trial, task, sources, walk);
    connect_result(trial, task, result, walk);
    wait_for_l2(task.registers.l2, true);
    return trial.tasks.emplace_back(task);
}

void wait_for_l2(ane_l2& l2, bool waits) {
    l2.source_after_ne_source = l2.source_after_ne_result = waits;
    l2.source_after_pe_source = l2.source_after_pe_result = waits;
    l2.result_after_ne_source = l2.result_after_ne_result = waits;
    l2.result_after_pe_source = l2.result_after_pe_result = waits;
}

} // namespace ane::selftest
