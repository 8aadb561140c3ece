// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/tile_buffers.hpp"

#include <optional>

namespace ane::mock {
namespace {

constexpr size_t work_unit_pixels = 128;
constexpr size_t halo_unit = 8;

/// The source columns that one vertical strip of the output reads.
size_t strip_columns(const Task& task) {
    const ane_common& common = task.common;
    if (!task.on_ne())
        return size_t{1} << common.patch_width_log2;
    const size_t unit = halo_unit * common.stride_x;
    const size_t covered = size_t{common.stride_x} + common.pad_left;
    const size_t right = std::max(task.window_width(), covered) - covered;
    return (work_unit_pixels >> common.shape_min) * common.stride_x +
           align_up(common.pad_left, unit) + align_up(right, unit);
}

/// `rows` rows of one group, with `row_bytes` of each channel.
Extent strided_buffer(const Operand& operand, size_t rows, size_t row_bytes) {
    const Layout& l2 = operand.l2;
    const Shape tile{1, operand.shape.channels, std::min(rows, operand.shape.height), 1};
    require(l2.nests(tile, row_bytes),
            "the tile buffer of {} overlaps itself: {} channels and {} rows do not fit its L2 "
            "channel_stride {:#x} and row_stride {:#x}",
            operand.name, tile.channels, tile.height, l2.channel_stride, l2.row_stride);
    return {l2.base, std::max(l2.end(tile, row_bytes), l2.base + tile.height * l2.row_stride)};
}

Extent source_buffer(const Task& task, const Operand& source) {
    const size_t needed =
        align_up(std::min(source.row_bytes(), strip_columns(task) * source.element_bytes()),
                 ANE_L2_ALIGNMENT);
    require(source.l2.channel_stride >= needed,
            "l2.source_channel_stride of {} is {:#x}, below the {:#x} of one strip, which hangs "
            "the engine",
            source.name, source.l2.channel_stride, needed);
    const size_t rows =
        (size_t{task.common.tile_height} - 1) * task.common.stride_y + task.window_height();
    return strided_buffer(source, rows, needed);
}

Extent result_buffer(const Task& task, const Operand& result) {
    if (!task.l2.result_queue)
        return strided_buffer(result, size_t{task.common.tile_height} * task.common.upsample_y,
                              ANE_L2_ALIGNMENT);
    // A guess: two work units for each channel of a round. A planar task's need is unknown.
    const size_t round = task.cores() << task.common.ocg_log2;
    const size_t bytes =
        task.on_ne() ? 2 * round * work_unit_pixels * sizeof(Half) : ANE_L2_ALIGNMENT;
    return {result.l2.base, result.l2.base + bytes};
}

struct Occupant {
    Operand operand;
    Extent extent;

    bool touches(Extent buffer) const {
        if (!extent.meets(buffer) || operand.streamed())
            return extent.meets(buffer);
        // A buffer may lie in a gap between the rows of a strided tensor.
        bool found = false;
        for_each_l2_row(operand,
                        [&](size_t, size_t, size_t, Extent row) { found |= row.meets(buffer); });
        return found;
    }
};

Occupant occupant(const Task& task, const Operand& operand,
                  Extent (*buffer)(const Task&, const Operand&)) {
    const Extent extent =
        operand.streamed()
            ? buffer(task, operand)
            : Extent{operand.l2.base, operand.l2.end(operand.shape, operand.row_bytes())};
    require(extent.end <= ANE_L2_BYTES, "{} occupies {:#x} to {:#x}, past the end of L2",
            operand.name, extent.begin, extent.end);
    return {operand, extent};
}

} // namespace

TileBuffers locate_tile_buffers(const Task& task) {
    std::array<std::optional<Occupant>, std::tuple_size_v<TileBuffers>> occupants;
    for (unsigned i = 0; i < task.source_count(); ++i)
        occupants[i] = occupant(task, task.source_operand(i), source_buffer);
    occupants.back() = occupant(task, task.result_operand(), result_buffer);

    TileBuffers buffers;
    for (size_t i = 0; i < occupants.size(); ++i) {
        const auto& owner = occupants[i];
        if (!owner || !owner->operand.streamed())
            continue;
        buffers[i] = owner->extent;
        for (const auto& other : occupants)
            if (other && &other != &owner)
                require(!other->touches(owner->extent),
                        "the tile buffer of {} ({:#x} to {:#x}) overlaps {} ({:#x} to {:#x}) in L2",
                        owner->operand.name, owner->extent.begin, owner->extent.end,
                        other->operand.name, other->extent.begin, other->extent.end);
    }
    return buffers;
}

bool has_several_work_units(const Task& task) {
    const ane_common& common = task.common;
    return common.out_width > work_unit_pixels >> common.shape_preferred ||
           common.out_height > std::min(1U << common.shape_preferred, common.tile_height);
}

} // namespace ane::mock
