// SPDX-License-Identifier: MIT
// A roofline for each task: work on chip overlaps DMA, and the three DMA engines take turns.
#include "compiler/target/cost.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/target/cycles.hpp"

#include <algorithm>
#include <limits>

namespace ane::target {

// Fitted by tests/timing/run.
constexpr double cycles_per_second = 1.24e9;
constexpr double dram_bytes_per_second = 60.4e9;
constexpr double seconds_per_task = 0.34e-6;

constexpr double multiply_adds_per_second =
    macs_per_core_cycle * ANE_CORE_COUNT * cycles_per_second;

namespace {

/// Fields from a damaged file may multiply to anything, and many costs are summed.
int64_t saturate(double value) {
    return static_cast<int64_t>(std::min(value, double(std::numeric_limits<int64_t>::max() >> 20)));
}

int64_t dma_bytes(const Surface& surface, uint32_t format, uint32_t interleave) {
    const int64_t together = std::max<int64_t>(interleave, 1);
    const int64_t element = format == ANE_FORMAT_FP16 ? 2 : 1;
    const int64_t row = align_up(surface.columns * together * element, ANE_DMA_ALIGNMENT);
    return saturate(double(surface.groups * ceil_div(surface.channels, together)) *
                    double(surface.rows * row));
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

struct Streams {
    double total = 0;
    double longest = 0;
    double groups = 1; ///< That have weights of their own.
};

Streams streams_of(const ane_datapath& registers) {
    const ane_kernel_dma& dma = registers.kernel_dma;
    Streams streams;
    if (!registers.ne.group_reuse)
        streams.groups = std::max(registers.common.groups, 1U);
    for (int core = 0; core < ANE_CORE_COUNT; ++core) {
        if (dma.enable && dma.stream_enable[core]) {
            streams.total += dma.stream_bytes[core];
            streams.longest = std::max<double>(streams.longest, dma.stream_bytes[core]);
        }
    }
    return streams;
}

/// Weights that do not fit in kernel memory pass through it again for each work unit.
double loads_of(const Streams& streams, const Pass& pass) {
    if (streams.longest / streams.groups <= ANE_KERNEL_MEMORY_BYTES)
        return 1;
    return double(pass.extent.groups * pass.work_units()) / streams.groups;
}

/// A sparse stream has a bit for each weight and two bytes for each that it stores, so its length
/// tells how many those are.
double stored_share(const ane_ne& ne, const Streams& streams, const Pass& pass) {
    const double weights = double(pass.results_per_core(1)) * double(pass.terms);
    if (!ne.sparse || ne.palette || ne.kernel_format != ANE_FORMAT_FP16 || weights == 0)
        return 1;
    const double masks =
        double(pass.results_per_core(pass.channel_lanes())) * double(pass.terms) / 8;
    return std::clamp((streams.longest / streams.groups - masks) / 2 / weights, 0.0, 1.0);
}

void add_operands(Pass& pass, const ane_datapath& registers) {
    const ane_common& common = registers.common;
    const ane_l2& l2 = registers.l2;
    const int64_t unit_rows =
        pass.planar ? int64_t{1} << common.patch_height_log2 : pass.unit_rows();
    const auto by_rows = [&](const Surface& surface, int64_t stride) {
        return Pass::Operand{surface, bank_requests(std::min(unit_rows, surface.rows), stride)};
    };
    for (int i = 0; i < source_count(registers); ++i)
        pass.sources.at(i) = by_rows(source_surface(common, i), l2.source_row_stride[i]);
    const Surface result = result_surface(common);
    if (l2.result_queue)
        pass.result = {result};
    else if (transposes_result(common))
        pass.result = {result, bank_requests(result.channels, l2.result_channel_stride)};
    else
        pass.result = by_rows(result, l2.result_row_stride);
}

int64_t padded_taps(uint32_t taps, uint32_t stride) {
    return align_up(taps, std::max(stride, 1U));
}

Pass pass_of(const ane_datapath& registers, const Streams& streams) {
    const ane_common& common = registers.common;
    Pass pass = {
        .planar = common.task_type != ANE_TASK_TYPE_NE,
        .extent = {common.groups, common.out_channels, common.out_height, common.out_width}};
    if (!pass.planar) {
        pass.terms = (common.unicast ? common.unicast_channels : common.in_channels) *
                     padded_taps(common.kernel_height, common.stride_y) *
                     padded_taps(common.kernel_width, common.stride_x);
        pass.results_per_position = int64_t{common.upsample_x} * common.upsample_y;
        pass.mixes_channels = !common.unicast;
        pass.small_source = common.small_source;
        pass.cores_log2 = static_cast<int>(common.cores_log2);
        pass.run_log2 = static_cast<int>(common.ocg_log2);
        pass.unit_height_log2 = static_cast<int>(common.shape_max);
        pass.stored_share = stored_share(registers.ne, streams, pass);
    }
    add_operands(pass, registers);
    return pass;
}

} // namespace

double modelled_seconds(double multiply_adds, double dram_bytes) {
    return std::max(multiply_adds / multiply_adds_per_second, dram_bytes / dram_bytes_per_second) +
           seconds_per_task;
}

Cost cost(const Descriptor& task, double bandwidth) {
    const ane_datapath& registers = task.registers;
    const Streams streams = streams_of(registers);
    const Pass pass = pass_of(registers, streams);
    const double loads = loads_of(streams, pass);
    Cost cost = {.kernel_bytes = saturate(streams.total * loads),
                 .source_bytes = source_bytes(registers),
                 .cycles = cycles_of(pass)};
    if (registers.result.enable)
        cost.result_bytes = dma_bytes(pass.result.surface, registers.common.result_format,
                                      registers.result.interleave);
    for (const L2Region& region : l2_regions(registers))
        cost.l2_bytes = std::max(cost.l2_bytes, region.end);

    const bool multiplies = !pass.planar && registers.ne.op_mode == ANE_OP_MODE_MAC;
    const double performed = pass.multiply_adds() * pass.stored_share;
    cost.multiply_adds = multiplies ? saturate(pass.multiply_adds()) : 0;
    cost.operations = saturate(multiplies ? 2 * performed : performed);
    if (cost.cycles.mac > 0)
        cost.fill = performed / (cost.cycles.mac * macs_per_core_cycle * ANE_CORE_COUNT);

    // Each core has a sixteenth of kernel DMA, so the longest stream decides.
    const double kernel_turn = streams.longest * ANE_CORE_COUNT * loads;
    cost.dma_seconds = (kernel_turn + double(cost.source_bytes + cost.result_bytes)) / bandwidth;
    cost.compute_seconds = cost.cycles.longest() / cycles_per_second;
    cost.seconds = std::max(cost.compute_seconds, cost.dma_seconds) + seconds_per_task;
    return cost;
}

} // namespace ane::target
