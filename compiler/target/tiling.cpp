// SPDX-License-Identifier: MIT
#include "compiler/target/tiling.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/cycles.hpp"

#include <algorithm>
#include <numeric>

namespace ane::target {
namespace {

constexpr int tallest_unit_log2 = 4;
constexpr int narrowest_patch_log2 = 4;
constexpr int widest_patch_log2 = 9;
constexpr int patch_area_log2 = 8;
constexpr int64_t bank_cycle = int64_t{64} * ANE_L2_ALIGNMENT;
constexpr int64_t largest_skew = 0x30;

/// What a tile buffer's size depends on.
struct Walk {
    Window rows;
    Window columns;
    Plane source;
    int unit_width_log2 = 0;
    int unit_height_log2 = 0;
    int64_t strip = 0; ///< Result columns that one buffer serves.
    bool planar = false;
};

Walk ne_walk(const Window& rows, const Window& columns, Plane source, Plane result, bool small) {
    const int fit = std::min(ne_unit_log2 - ceil_log2(result.columns), ceil_log2(result.rows));
    const int height = small ? tallest_unit_log2 : std::clamp(fit, 0, tallest_unit_log2);
    const int width = ne_unit_log2 - height;
    return {rows, columns, source, width, height, int64_t{1} << (small ? width : ne_unit_log2)};
}

Walk planar_walk(Plane plane, int widest_log2) {
    const int width = std::clamp(ceil_log2(plane.columns), narrowest_patch_log2, widest_log2);
    const int room = std::min(patch_area_log2 - std::min(width, ceil_log2(plane.columns)),
                              widest_patch_log2 - width);
    const int height = std::min(ceil_log2(plane.rows), std::max(0, room));
    return {{}, {}, plane, width, height, int64_t{1} << width, true};
}

/// Moves the rows of a work unit into different banks. Apple's compiler searches for this by cost;
/// the rule gives its most frequent choices.
int64_t skew(const Walk& walk, int64_t row_bytes) {
    if (walk.planar)
        return walk.unit_width_log2 == narrowest_patch_log2 && row_bytes % bank_cycle == 0 ? 0x20
               : walk.unit_height_log2 > 0                                                 ? 0x10
                                                                                           : 0;
    if (walk.unit_height_log2 == 0 || row_bytes % (bank_cycle / 2) != 0)
        return 0;
    return walk.columns.stride > 1 || row_bytes % bank_cycle != 0 ? 0x20 : 0x30;
}

TileBuffer source_buffer(const Walk& walk, int64_t channels, int64_t tile_height) {
    const Window& x = walk.columns;
    const int64_t beyond = std::max<int64_t>(0, x.padded_taps() - x.stride - x.pad);
    const int64_t halo = align_up(x.pad, 8 * x.stride) + align_up(beyond, 8 * x.stride);
    TileBuffer buffer;
    buffer.channel_stride =
        std::min(align_up(walk.source.columns * element_bytes, ANE_L2_ALIGNMENT),
                 (walk.strip * x.stride + halo) * element_bytes);
    const int64_t row_bytes = channels * buffer.channel_stride;
    buffer.row_stride = row_bytes + skew(walk, row_bytes);
    const int64_t rows = (tile_height - 1) * walk.rows.stride + walk.rows.padded_taps();
    buffer.bytes = std::min(walk.source.rows, rows) * buffer.row_stride;
    return buffer;
}

Plane plane_of(const PerAxis& sizes) {
    return {sizes[Row], sizes[Column]};
}

Tiling tiling_of(const Chain& chain, const Task& task, const Walk& walk, int64_t height) {
    Tiling tiling = {height, walk.unit_width_log2, walk.unit_height_log2};
    for (size_t i = 0; i < task.sources.size(); ++i)
        if (!chain.in_l2(task.sources[i]) && !task.is_broadcast(i) && !task.kept)
            tiling.sources.at(i) = source_buffer(walk, task.sources[i].sizes[Channel], height);
    if (tiling.sources[1].bytes > 0)
        tiling.sources[0].bytes = align_up(tiling.sources[0].bytes, ANE_DMA_ALIGNMENT);
    if (chain.in_l2(task.result))
        return tiling;
    tiling.result.bytes = largest_queue_bytes;
    if (!task.is_planar()) {
        const Deal deal = deal_channels(task);
        tiling.result.bytes = result_queue_bytes(int64_t{1} << (deal.cores_log2 + deal.run_log2));
    }
    return tiling;
}

bool fits(const Tiling& tiling, int64_t room) {
    return tiling.sources[0].bytes + tiling.sources[1].bytes + tiling.result.bytes <= room;
}

/// No sample reduces across tiles, so the tile is the whole height. A single channel that is still
/// too large gets narrower strips.
std::optional<Tiling> tile_reduction(const Chain& chain, const Task& task, int64_t room) {
    const Plane plane = plane_of(task.extent());
    const int narrowest = task.extent()[Channel] == 1 ? narrowest_patch_log2 : widest_patch_log2;
    for (int widest = widest_patch_log2; widest >= narrowest; --widest)
        if (Tiling tiling = tiling_of(chain, task, planar_walk(plane, widest), plane.rows);
            fits(tiling, room))
            return tiling;
    return std::nullopt;
}

Walk walk_of(const Task& task) {
    const Plane result = {task.extent()[Row], task.positions_per_row()};
    if (task.is_planar())
        return planar_walk(result, widest_patch_log2);
    if (const Convolution* conv = task.convolution())
        return ne_walk(conv->rows, conv->columns, plane_of(task.sources[0].sizes), result,
                       deal_channels(task).small_source);
    return ne_walk({}, {}, result, result, false);
}

} // namespace

std::optional<Tiling> tile(const Chain& chain, const Task& task, int64_t room) {
    if (task.is<Reduction>())
        return tile_reduction(chain, task, room);
    const Walk walk = walk_of(task);
    const int64_t unit = int64_t{1} << walk.unit_height_log2;
    const auto fitting = [&](int64_t height) {
        const Tiling tiling = tiling_of(chain, task, walk, height);
        return fits(tiling, room) ? std::optional(tiling) : std::nullopt;
    };
    std::optional<Tiling> tallest = fitting(task.extent()[Row]);
    if (tallest)
        return tallest;
    for (int64_t low = 0, high = ceil_div(task.extent()[Row], unit); high - low > 1;) {
        const int64_t units = std::midpoint(low, high);
        const std::optional tiling = fitting(units * unit);
        tallest = tiling ? tiling : tallest;
        (tiling ? low : high) = units;
    }
    return tallest;
}

LeastTiling least_tiling(const Chain& chain, const Task& task, int64_t room) {
    const Walk walk = walk_of(task);
    const int64_t unit = int64_t{1} << walk.unit_height_log2;
    const Tiling tiling = task.is<Reduction>()
                              ? tile_reduction(chain, task, room).value_or(Tiling{})
                              : tiling_of(chain, task, walk, std::min(task.extent()[Row], unit));
    return {{tiling.sources[0].bytes, tiling.sources[1].bytes}, tiling.result.bytes, unit};
}

int64_t padded_stride(int64_t bytes, Axis axis, const PerAxis& sizes, int64_t lines) {
    // An odd number of 16-byte units puts successive channels in different banks.
    if (axis == Channel && sizes[Row] == 1)
        return bytes | ANE_L2_ALIGNMENT;
    const bool collides = bank_requests(lines, bytes) > 1;
    return collides || (axis == Row && bytes % bank_cycle == 0) ? bytes + 0x20 : bytes;
}

int64_t rows_at_once(const PerAxis& sizes) {
    const Walk walk = planar_walk(plane_of(sizes), widest_patch_log2);
    return std::min(sizes[Row], int64_t{1} << walk.unit_height_log2);
}

PerAxis l2_strides(const PerAxis& sizes) {
    PerAxis strides = {};
    strides[Column] = element_bytes;
    int64_t bytes = align_up(sizes[Column] * element_bytes, ANE_L2_ALIGNMENT);
    for (const Axis axis : {Channel, Group, Row, Batch}) {
        const int64_t lines = axis == Row ? rows_at_once(sizes) : 1;
        strides[axis] = sizes[axis] > 1 ? padded_stride(bytes, axis, sizes, lines) : bytes;
        bytes = sizes[axis] * strides[axis];
    }
    return strides;
}

int64_t l2_bytes(const PerAxis& sizes) {
    return sizes[Batch] * l2_strides(sizes)[Batch];
}

int64_t l2_channels(const Window& rows, const Window& columns, Plane source, Plane result) {
    const bool small = is_small_source(result.rows, result.columns);
    const Walk walk = ne_walk(rows, columns, source, result, small);
    const int64_t height = std::min(result.rows, int64_t{1} << walk.unit_height_log2);
    const TileBuffer one = source_buffer(walk, 1, height);
    const int64_t row_room = (ANE_L2_BYTES - largest_queue_bytes) / (one.bytes / one.row_stride);
    return (row_room - largest_skew) / one.channel_stride;
}

} // namespace ane::target
