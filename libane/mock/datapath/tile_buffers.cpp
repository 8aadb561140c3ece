// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/tile_buffers.hpp"

#include <bitset>

namespace ane::mock {
namespace {

constexpr size_t work_unit_pixels = 128;
constexpr size_t halo_unit = 8;

size_t unit_columns(const Task& task) {
    return task.on_ne() ? work_unit_pixels >> task.common.shape_min
                        : size_t{1} << task.common.patch_width_log2;
}

/// The source columns that one vertical strip of the output reads.
size_t strip_columns(const Task& task) {
    const ane_common& common = task.common;
    const size_t unit = halo_unit * common.stride_x;
    const size_t covered = size_t{common.stride_x} + common.pad_left;
    const size_t right = std::max(task.window_width(), covered) - covered;
    return unit_columns(task) * common.stride_x + align_up(common.pad_left, unit) +
           align_up(right, unit);
}

void require_nested(const Operand& operand, const Shape& shape, size_t row_bytes) {
    const Layout& l2 = operand.l2;
    if (!l2.nests(shape, row_bytes))
        refuse("{} overlaps itself in L2: {} x {} x {} rows of {:#x} bytes do not fit {} {:#x}, "
               "{} {:#x} and {} {:#x}",
               operand.name, shape.groups, shape.channels, shape.height, row_bytes,
               operand.l2_field("group_stride"), l2.group_stride,
               operand.l2_field("channel_stride"), l2.channel_stride,
               operand.l2_field("row_stride"), l2.row_stride);
}

/// `rows` rows of one group, with `columns` of each channel.
Extent strided_buffer(const Operand& operand, size_t rows, size_t columns) {
    const Layout& l2 = operand.l2;
    const size_t row_bytes = align_up(
        std::min(operand.row_bytes(), columns * operand.element_bytes()), ANE_L2_ALIGNMENT);
    if (l2.channel_stride < row_bytes)
        refuse("{} is {:#x}, below the {:#x} of one strip, which hangs the engine",
               operand.l2_field("channel_stride"), l2.channel_stride, row_bytes);
    const Shape tile{1, operand.shape.channels, std::min(rows, operand.shape.height), 1};
    require_nested(operand, tile, row_bytes);
    return {l2.base, std::max(l2.end(tile, row_bytes), l2.base + tile.height * l2.row_stride)};
}

Extent source_buffer(const Task& task, const Operand& source) {
    const size_t rows =
        (size_t{task.common.tile_height} - 1) * task.common.stride_y + task.window_height();
    return strided_buffer(source, rows, strip_columns(task));
}

Extent result_buffer(const Task& task, const Operand& result) {
    // What a transposed result keeps of each row is unknown.
    if (!task.l2.result_queue)
        return strided_buffer(result, size_t{task.common.tile_height} * task.common.upsample_y,
                              result.transposed ? 1 : unit_columns(task) * task.common.upsample_x);
    // A guess: two work units for each channel of a round. A planar task's need is unknown.
    const size_t round = task.cores() << task.common.ocg_log2;
    const size_t bytes =
        task.on_ne() ? 2 * round * work_unit_pixels * sizeof(Half) : ANE_L2_ALIGNMENT;
    return {result.l2.base, result.l2.base + bytes};
}

struct Occupant {
    Operand operand;
    Extent extent;

    template <typename Visit>
    void for_each_unit(const Visit& visit) const {
        const auto visit_run = [&](Extent run) {
            for (size_t at = run.begin; at < run.end; at += ANE_L2_ALIGNMENT)
                visit(at / ANE_L2_ALIGNMENT);
        };
        if (operand.streamed())
            visit_run(extent);
        else
            operand.for_each_l2_run(visit_run);
    }

    /// One may lie in the gaps between the other's rows.
    bool touches(const Occupant& other) const {
        if (!extent.meets(other.extent))
            return false;
        std::bitset<ANE_L2_BYTES / ANE_L2_ALIGNMENT> taken;
        bool found = false;
        for_each_unit([&](size_t unit) { taken[unit] = true; });
        other.for_each_unit([&](size_t unit) { found |= taken[unit]; });
        return found;
    }

    std::string describe() const {
        return fmt::format("{}{} ({:#x} to {:#x}, from {})",
                           operand.streamed() ? "the tile buffer of " : "", operand.name,
                           extent.begin, extent.end, operand.l2_field("base"));
    }
};

Occupant occupant(const Task& task, const Operand& operand,
                  Extent (*buffer)(const Task&, const Operand&)) {
    const Occupant found{
        operand, operand.streamed()
                     ? buffer(task, operand)
                     : Extent{operand.l2.base, operand.l2.end(operand.shape, operand.row_bytes())}};
    if (found.extent.end > ANE_L2_BYTES)
        refuse("{} passes the end of L2", found.describe());
    return found;
}

/// Whether each element of the result replaces the one that it is made from, and no other.
bool in_place(const Task& task, const Operand& source, const Operand& result) {
    const auto alike = [&](size_t Shape::*size, size_t Layout::*stride) {
        return source.shape.*size == 1 || source.l2.*stride == result.l2.*stride;
    };
    const bool mixes =
        task.on_ne() && task.fan_in() * task.window_width() * task.window_height() > 1;
    return !mixes && !source.streamed() && !result.streamed() &&
           source.transposed == result.transposed && source.shape == result.shape &&
           source.format == result.format && source.l2.base == result.l2.base &&
           alike(&Shape::groups, &Layout::group_stride) &&
           alike(&Shape::channels, &Layout::channel_stride) &&
           alike(&Shape::height, &Layout::row_stride);
}

void require_apart(const Occupant& one, const Occupant& other) {
    if (one.touches(other))
        refuse("{} overlaps {} in L2", one.describe(), other.describe());
}

} // namespace

TileBuffers locate_tile_buffers(const Task& task) {
    std::array<Occupant, 2> sources{};
    for (unsigned i = 0; i < task.source_count(); ++i)
        sources[i] = occupant(task, task.source_operand(i), source_buffer);
    const Occupant result = occupant(task, task.result_operand(), result_buffer);

    // Apple's programs have a kept result that overlaps itself, but they never read it.
    if (const Operand& first = sources[0].operand; first.l2_type == ANE_L2_TYPE_KEPT)
        require_nested(first, first.shape, first.row_bytes());
    if (!result.operand.uses_dma())
        require_nested(result.operand, result.operand.shape, result.operand.row_bytes());
    if (task.source_count() == 2 &&
        (sources[0].operand.uses_dma() || sources[1].operand.uses_dma()))
        require_apart(sources[0], sources[1]);

    TileBuffers buffers;
    for (unsigned i = 0; i < task.source_count(); ++i) {
        if (!in_place(task, sources[i].operand, result.operand))
            require_apart(sources[i], result);
        if (sources[i].operand.streamed())
            buffers[i] = sources[i].extent;
    }
    if (result.operand.streamed())
        buffers.back() = result.extent;
    return buffers;
}

Extent queue_overrun(const Task& task, Extent queue) {
    constexpr size_t large_planar_queue = 512 << 10;
    const auto size = task.on_ne() ? task.guesses.queue_size : task.guesses.planar_queue_size;
    if (!task.l2.result_queue || size == Guesses::QueueSize::Enough)
        return {};
    const size_t bytes = task.on_ne() ? 2 * (queue.end - queue.begin) : large_planar_queue;
    return {queue.end, std::min<size_t>(queue.begin + bytes, ANE_L2_BYTES)};
}

bool has_several_work_units(const Task& task) {
    const ane_common& common = task.common;
    return common.out_width > work_unit_pixels >> common.shape_preferred ||
           common.out_height > std::min(1U << common.shape_preferred, common.tile_height);
}

} // namespace ane::mock
