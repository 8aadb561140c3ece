// SPDX-License-Identifier: MIT
// A roofline: DMA and arithmetic overlap, and the three DMA engines take turns. The constants are
// published rates or guesses, and have not been fitted to measurements.
#include "compiler/target/cost.hpp"

#include "compiler/support/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace ane::target {
namespace {

constexpr double cycles_per_second = 1.34e9; // gives the rated 11 TOP/s
constexpr double macs_per_core_cycle = 256;
constexpr double planar_elements_per_cycle = 64; // a guess
constexpr double dram_bytes_per_second = 60e9;
constexpr double seconds_between_tasks = 1e-6; // a guess; measured chains bound it by 2e-6
constexpr int64_t unit_pixels = 128;

/// Fields from a damaged file may multiply to anything, and many costs are summed.
int64_t saturate(double value) {
    return static_cast<int64_t>(std::min(value, double(std::numeric_limits<int64_t>::max() >> 20)));
}

struct Surface {
    int64_t groups, channels, rows, columns;
};

int64_t dma_bytes(const Surface& surface, uint32_t format, uint32_t interleave) {
    const int64_t together = std::max<int64_t>(interleave, 1);
    const int64_t element = format == ANE_FORMAT_FP16 ? 2 : 1;
    const int64_t row = align_up(surface.columns * together * element, ANE_DMA_ALIGNMENT);
    return saturate(double(surface.groups * ceil_div(surface.channels, together)) *
                    double(surface.rows * row));
}

bool is_reduction(const ane_common& common) {
    return common.task_type == ANE_TASK_TYPE_UNARY_REDUCE ||
           common.task_type == ANE_TASK_TYPE_BINARY_REDUCE;
}

bool has_second_source(const ane_datapath& registers) {
    return registers.common.task_type != ANE_TASK_TYPE_NE &&
           registers.pe.second_operand != ANE_SECOND_OPERAND_NONE;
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
    if (is_reduction(common))
        surface.rows = surface.columns = 1;
    if (common.ne_transpose_result || common.pe_transpose_result)
        std::swap(surface.channels, surface.columns);
    return surface;
}

bool is_streamed(const ane_l2& l2, int source) {
    return source == 0 ? l2.source_type == ANE_L2_TYPE_STREAMED : l2.second_source_streamed != 0;
}

int64_t source_bytes(const ane_datapath& registers) {
    const std::array<bool, 2> loaded = {registers.l2.source_type != ANE_L2_TYPE_RESIDENT,
                                        registers.l2.second_source_streamed != 0};
    int64_t bytes = 0;
    for (int source = 0; source < 2; ++source)
        if (registers.source.enable && loaded.at(source))
            bytes += dma_bytes(source_surface(registers.common, source),
                               registers.common.source_format[source], registers.source.interleave);
    return bytes;
}

int64_t kernel_bytes(const ane_kernel_dma& dma) {
    int64_t bytes = 0;
    for (int core = 0; core < ANE_CORE_COUNT; ++core)
        if (dma.enable && dma.stream_enable[core])
            bytes += dma.stream_bytes[core];
    return bytes;
}

int64_t padded_taps(uint32_t taps, uint32_t stride) {
    return align_up(taps, std::max(stride, 1U));
}

/// The multiply-adds behind one output channel at one position.
int64_t terms(const ane_common& common) {
    return (common.unicast ? common.unicast_channels : common.in_channels) *
           padded_taps(common.kernel_height, common.stride_y) *
           padded_taps(common.kernel_width, common.stride_x) * common.upsample_x *
           common.upsample_y;
}

double compute_cycles(const ane_common& common) {
    if (common.task_type != ANE_TASK_TYPE_NE)
        return double(common.groups) * common.in_channels * common.in_height *
               double(align_up(common.in_width, 16)) / planar_elements_per_cycle;
    const int64_t unit_rows = int64_t{1} << common.shape_max;
    const int64_t unit_columns = (common.small_source ? unit_pixels / 2 : unit_pixels) / unit_rows;
    const int64_t pixels = align_up(common.out_height, unit_rows) *
                           align_up(common.out_width, std::max<int64_t>(unit_columns, 1));
    const int64_t per_core = ceil_div(common.out_channels, int64_t{1} << common.cores_log2);
    return double(common.groups * per_core) * double(pixels) * double(terms(common)) /
           macs_per_core_cycle;
}

int64_t l2_end(const Surface& surface, int64_t base, int64_t group_stride, int64_t channel_stride,
               int64_t row_stride) {
    return base + (surface.groups - 1) * group_stride + (surface.channels - 1) * channel_stride +
           (surface.rows - 1) * row_stride + align_up(surface.columns * 2, ANE_L2_ALIGNMENT);
}

int64_t l2_bytes(const ane_datapath& registers) {
    const ane_common& common = registers.common;
    const ane_l2& l2 = registers.l2;
    int64_t end = l2.result_base;
    if (l2.result_type != ANE_L2_TYPE_STREAMED)
        end = l2_end(result_surface(common), l2.result_base, l2.result_group_stride,
                     l2.result_channel_stride, l2.result_row_stride);
    else if (!l2.result_queue)
        end += int64_t{common.tile_height} * l2.result_row_stride;
    const int64_t tile_rows =
        std::min<int64_t>(common.in_height, (int64_t{common.tile_height} - 1) * common.stride_y +
                                                padded_taps(common.kernel_height, common.stride_y));
    for (int i = 0; i < (has_second_source(registers) ? 2 : 1); ++i)
        end = std::max(end, is_streamed(l2, i)
                                ? l2.source_base[i] + tile_rows * l2.source_row_stride[i]
                                : l2_end(source_surface(common, i), l2.source_base[i],
                                         l2.source_group_stride[i], l2.source_channel_stride[i],
                                         l2.source_row_stride[i]));
    return end;
}

} // namespace

double modelled_seconds(double multiply_adds, double dram_bytes) {
    return std::max(multiply_adds / (macs_per_core_cycle * ANE_CORE_COUNT * cycles_per_second),
                    dram_bytes / dram_bytes_per_second) +
           seconds_between_tasks;
}

Cost cost(const Descriptor& task) {
    const ane_datapath& registers = task.registers;
    const ane_common& common = registers.common;
    Cost cost = {.kernel_bytes = kernel_bytes(registers.kernel_dma),
                 .source_bytes = source_bytes(registers),
                 .l2_bytes = l2_bytes(registers)};
    if (registers.result.enable)
        cost.result_bytes =
            dma_bytes(result_surface(common), common.result_format, registers.result.interleave);
    if (common.task_type == ANE_TASK_TYPE_NE && registers.ne.op_mode == ANE_OP_MODE_MAC)
        cost.multiply_adds = saturate(double(common.groups) * common.out_channels *
                                      common.out_height * common.out_width * double(terms(common)));
    cost.compute_seconds = compute_cycles(common) / cycles_per_second;
    cost.dma_seconds = double(cost.dram_bytes()) / dram_bytes_per_second;
    cost.seconds = std::max(cost.compute_seconds, cost.dma_seconds) + seconds_between_tasks;
    return cost;
}

} // namespace ane::target
