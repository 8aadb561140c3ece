// SPDX-License-Identifier: MIT
#include "compiler/target/footprint.hpp"

#include "compiler/support/arithmetic.hpp"

#include <algorithm>

namespace ane::target {
namespace {

using Use = L2Region::Use;

L2Region buffer(int64_t base, int64_t bytes) {
    return {.use = Use::Streamed, .base = base, .end = base + bytes};
}

L2Region tensor(Use use, const Surface& surface, int64_t base, int64_t group_stride,
                int64_t channel_stride, int64_t row_stride) {
    const int64_t last_row = base + (surface.groups - 1) * group_stride +
                             (surface.channels - 1) * channel_stride +
                             (surface.rows - 1) * row_stride;
    const int64_t end = last_row + align_up(surface.row_bytes(), ANE_L2_ALIGNMENT);
    return {use, base, end, surface, group_stride, channel_stride, row_stride};
}

L2Region source_region(const ane_datapath& registers, int source) {
    const ane_common& common = registers.common;
    const ane_l2& l2 = registers.l2;
    if (source == 0 ? l2.source_type == ANE_L2_TYPE_STREAMED : l2.second_source_streamed != 0) {
        const int64_t tile_rows = (int64_t{common.tile_height} - 1) * common.stride_y +
                                  align_up(common.kernel_height, std::max(common.stride_y, 1U));
        return buffer(l2.source_base[source], std::min<int64_t>(common.in_height, tile_rows) *
                                                  l2.source_row_stride[source]);
    }
    const bool loaded = source == 0 && l2.source_type == ANE_L2_TYPE_KEPT;
    return tensor(loaded ? Use::Loaded : Use::Read, source_surface(common, source),
                  l2.source_base[source], l2.source_group_stride[source],
                  l2.source_channel_stride[source], l2.source_row_stride[source]);
}

L2Region result_region(const ane_common& common, const ane_l2& l2) {
    if (l2.result_type == ANE_L2_TYPE_STREAMED)
        return buffer(l2.result_base,
                      l2.result_queue ? 0 : int64_t{common.tile_height} * l2.result_row_stride);
    return tensor(Use::Written, result_surface(common), l2.result_base, l2.result_group_stride,
                  l2.result_channel_stride, l2.result_row_stride);
}

} // namespace

int source_count(const ane_datapath& registers) {
    const bool second = registers.common.task_type != ANE_TASK_TYPE_NE &&
                        registers.pe.second_operand != ANE_SECOND_OPERAND_NONE;
    return second ? 2 : 1;
}

Surface source_surface(const ane_common& common, int source) {
    if (source == 1 && common.task_type == ANE_TASK_TYPE_GAIN_OFFSET)
        return {common.groups, common.in_channels, 2, 1};
    return {common.groups, common.broadcast_channel[source] ? 1 : common.in_channels,
            common.broadcast_height[source] ? 1 : common.in_height,
            common.broadcast_width[source] ? 1 : common.in_width};
}

Surface result_surface(const ane_common& common) {
    Surface surface = {common.groups, common.out_channels,
                       int64_t{common.out_height} * common.upsample_y,
                       int64_t{common.out_width} * common.upsample_x};
    if (common.task_type == ANE_TASK_TYPE_UNARY_REDUCE ||
        common.task_type == ANE_TASK_TYPE_BINARY_REDUCE)
        surface.rows = surface.columns = 1;
    if (transposes_result(common))
        std::swap(surface.channels, surface.columns);
    return surface;
}

bool transposes_result(const ane_common& common) {
    return common.ne_transpose_result || common.pe_transpose_result;
}

int64_t source_reach(const ane_datapath& registers, int source) {
    const ane_common& common = registers.common;
    const ane_source& dma = registers.source;
    const int64_t together = std::max(dma.interleave, 1U);
    const int64_t element = dma.memory_format[source] == ANE_FORMAT_FP16 ? 2 : 1;
    return (int64_t{common.groups} - 1) * dma.group_stride[source] +
           (ceil_div(common.in_channels, together) - 1) * dma.plane_stride[source] +
           (int64_t{common.in_height} - 1) * dma.row_stride[source] +
           align_up(common.in_width * together * element, ANE_DMA_ALIGNMENT);
}

std::vector<L2Region> l2_regions(const ane_datapath& registers) {
    std::vector<L2Region> regions = {source_region(registers, 0)};
    if (source_count(registers) == 2)
        regions.push_back(source_region(registers, 1));
    regions.push_back(result_region(registers.common, registers.l2));
    return regions;
}

} // namespace ane::target
