// SPDX-License-Identifier: MIT
#include "compiler/program/anec_binding.hpp"

#include "kernel/userspace/ane_core.hpp"

#include <algorithm>
#include <bitset>
#include <compare>
#include <numeric>

namespace ane::program {
namespace {

using BarSet = std::bitset<ANE_BAR_COUNT>;
using Ports = std::vector<uint32_t>;
using Tasks = std::span<const target::DecodedTask>;

constexpr uint32_t page_shift = 14;
constexpr uint32_t small_shift = 9;
static_assert(1 << page_shift == ANE_PAGE_BYTES);

uint64_t units_in(uint64_t bytes, uint64_t unit) {
    return (bytes + unit - 1) / unit;
}

/// What the tasks do with each BAR.
struct Usage {
    BarSet used, written;
    /// As the validator bounds it. All zeros if it cannot bound some task.
    std::array<uint64_t, ANE_BAR_COUNT> reach = {};
};

Usage usage_of(Tasks tasks) {
    Usage usage;
    ane_program facts = {};
    bool bounded = true;
    for (const target::DecodedTask& task : tasks) {
        const ane_task state = {.header = task.header, .regs = task.registers};
        ane_refusal why;
        bounded &= ane_task_bound_dma(&state, &facts, &why) == 0;
        if (task.registers.result.enable)
            usage.written.set(task.header.result_bar);
    }
    usage.used = BarSet(facts.used_bars) | usage.written;
    if (bounded)
        std::ranges::copy(facts.extent, usage.reach.begin());
    return usage;
}

/// The outputs are the `candidates` that the tasks write, and each group ascends. Those that no
/// task touches make up the numbers. Nothing if the numbers are then not the header's.
std::optional<Ports> ports_among(BarSet candidates, const AnecCounts& counts, const Usage& usage) {
    Ports outputs, inputs, untouched;
    for (uint32_t bar = ANE_BAR_FIRST_IO; bar < ANE_BAR_COUNT; ++bar)
        if (candidates[bar])
            (usage.written[bar] ? outputs : usage.used[bar] ? inputs : untouched).push_back(bar);
    for (const uint32_t bar : untouched) {
        if (outputs.size() < counts.outputs)
            outputs.push_back(bar);
        else if (inputs.size() < counts.inputs)
            inputs.push_back(bar);
    }
    if (outputs.size() != counts.outputs || inputs.size() != counts.inputs)
        return std::nullopt;
    std::ranges::sort(outputs);
    std::ranges::sort(inputs);
    outputs.insert(outputs.end(), inputs.begin(), inputs.end());
    return outputs;
}

/// The format says that the outputs come first, but files converted from Apple's later compilers
/// have tasks that write elsewhere. A shape tells a port from scratch, if the header has shapes.
Ports find_ports(const AnecFields& header, const Usage& usage) {
    BarSet shaped, sized;
    for (uint32_t bar = 0; bar < ANE_BAR_COUNT; ++bar) {
        shaped[bar] = header.tables.geometry[bar] != AnecGeometry{};
        sized[bar] = header.tables.units[bar] != 0;
    }
    for (const BarSet candidates : {shaped, sized})
        if (const std::optional<Ports> ports = ports_among(candidates, header.counts, usage))
            return *ports;
    Ports ports(header.counts.outputs + header.counts.inputs);
    std::iota(ports.begin(), ports.end(), ANE_BAR_FIRST_IO);
    return ports;
}

uint64_t distance(uint64_t a, uint64_t b) {
    return std::max(a, b) - std::min(a, b);
}

uint64_t elements_written(const ane_common& task) {
    const bool reduces = task.task_type == ANE_TASK_TYPE_UNARY_REDUCE ||
                         task.task_type == ANE_TASK_TYPE_BINARY_REDUCE;
    const uint64_t rows = uint64_t{task.out_height} * task.upsample_y;
    const uint64_t plane = reduces ? 1 : rows * task.out_width * task.upsample_x;
    return plane * task.out_channels * task.groups;
}

/// How badly a header's shapes suit the tasks. The earlier members decide.
struct Misfit {
    uint64_t bytes_reached = 0;
    uint64_t elements_written = 0;
    size_t result_strides = 0;
    size_t source_strides = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 sees the 0 that it compares with.
    auto operator<=>(const Misfit&) const = default;
};

size_t other_strides(const AnecGeometry& shape, uint64_t plane_stride, uint64_t row_stride) {
    return (plane_stride != shape.plane_bytes) + (row_stride != shape.row_bytes);
}

Misfit misfit(const AnecTables& tables, const Ports& ports, const Usage& usage, Tasks tasks) {
    Misfit sum;
    for (const uint32_t bar : ports) {
        const AnecGeometry& shape = tables.geometry[bar];
        // The DMA moves whole granules.
        const uint64_t end = units_in(shape.end(), ANE_DMA_ALIGNMENT) * ANE_DMA_ALIGNMENT;
        if (usage.reach[bar] > 0)
            sum.bytes_reached += distance(end, usage.reach[bar]);
        uint64_t written = 0;
        for (const target::DecodedTask& task : tasks) {
            const ane_source& source = task.registers.source;
            for (uint32_t i = 0; i < std::size(task.header.source_bar); ++i)
                if (ane_source_is_loaded(&task.registers, i) && task.header.source_bar[i] == bar)
                    sum.source_strides +=
                        other_strides(shape, source.plane_stride[i], source.row_stride[i]);
            const ane_result& result = task.registers.result;
            if (result.enable && task.header.result_bar == bar) {
                written += elements_written(task.registers.common);
                sum.result_strides += other_strides(shape, result.plane_stride, result.row_stride);
            }
        }
        if (written > 0)
            sum.elements_written +=
                distance(written, shape.batch * shape.channels * shape.height * shape.width);
    }
    return sum;
}

/// anecc describes the outputs first even where the tasks have them in later BARs, while other
/// converters describe each tensor under its BAR. Only the tasks tell which was done.
AnecTables indexed_by_bar(const AnecTables& stored, const Ports& ports, const Usage& usage,
                          Tasks tasks) {
    if (std::ranges::is_sorted(ports) || std::ranges::max(ports) >= ANE_BAR_FIRST_IO + ports.size())
        return stored;
    AnecTables moved = stored;
    for (size_t port = 0; port < ports.size(); ++port) {
        moved.units[ports[port]] = stored.units[ANE_BAR_FIRST_IO + port];
        moved.geometry[ports[port]] = stored.geometry[ANE_BAR_FIRST_IO + port];
    }
    return misfit(stored, ports, usage, tasks) < misfit(moved, ports, usage, tasks) ? stored
                                                                                    : moved;
}

std::optional<uint32_t> find_short_bar(const AnecTables& tables, uint32_t unit_shift, Bytes payload,
                                       const Usage& usage) {
    const auto bytes = [&](uint32_t bar) { return uint64_t{tables.units[bar]} << unit_shift; };
    if (bytes(ANE_BAR_TASKS) < payload.size())
        return ANE_BAR_TASKS;
    for (uint32_t bar = ANE_BAR_CONSTANTS + 1; bar < ANE_BAR_COUNT; ++bar) {
        const AnecGeometry& geometry = tables.geometry[bar];
        // The driver's buffers have whole pages.
        if (usage.reach[bar] > units_in(bytes(bar), ANE_PAGE_BYTES) * ANE_PAGE_BYTES ||
            (geometry.fits(UINT64_MAX) && !geometry.fits(bytes(bar))))
            return bar;
    }
    return std::nullopt;
}

/// No field gives the unit. Pages are taken unless BAR 0 would then be larger than the payload
/// needs, and everything fits in the small unit.
uint32_t find_unit_shift(const AnecTables& tables, Bytes payload, const Usage& usage) {
    const bool small = tables.units[ANE_BAR_TASKS] > units_in(payload.size(), ANE_PAGE_BYTES) &&
                       !find_short_bar(tables, small_shift, payload, usage);
    return small ? small_shift : page_shift;
}

/// The earlier libraries load the whole payload, so tasks may read on into its padding.
Bytes find_weights(const AnecFile& file, const Usage& usage) {
    const AnecCounts& counts = file.header.counts;
    const Bytes rest = file.payload.subspan(counts.weights_offset());
    return rest.first(
        std::clamp<uint64_t>(usage.reach[ANE_BAR_CONSTANTS], counts.weight_bytes, rest.size()));
}

} // namespace

AnecBinding bind_anec(const AnecFile& file, std::optional<uint32_t> unit_shift) {
    const std::vector<target::DecodedTask> tasks = target::decode(file.tasks);
    const Usage usage = usage_of(tasks);
    const Ports ports = find_ports(file.header, usage);
    const AnecTables tables = indexed_by_bar(file.header.tables, ports, usage, tasks);
    const uint32_t shift = unit_shift.value_or(find_unit_shift(tables, file.payload, usage));
    return {ports, tables, shift, find_weights(file, usage),
            find_short_bar(tables, shift, file.payload, usage)};
}

} // namespace ane::program
