// SPDX-License-Identifier: MIT
#include "compiler/schedule/cut.hpp"

#include "compiler/schedule/broadcast.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>

namespace ane::schedule {

using namespace target;

namespace {

/// Leaves room for the tiles of the copies that bring those sources in.
constexpr int64_t broadcast_budget = ANE_L2_BYTES / 4;

/// Pieces along an axis whose elements are adjacent must start on a 64-byte boundary.
int64_t granule(const Task& task, Axis axis) {
    return axis == Column || (axis == Channel && task.transposed) ? column_alignment : 1;
}

Cut halve(const Task& task, Axis axis) {
    const int64_t size = task.extent()[axis];
    ensure(size > granule(task, axis), "the smallest piece of a task fits");
    return {axis, align_up(ceil_div(size, 2), granule(task, axis))};
}

std::optional<Cut> cut_for_extents(const Task& task) {
    const std::array<Cut, 4> limits = {{{Group, max_groups},
                                        {Channel, task.transposed ? max_extent : max_channels},
                                        {Row, max_extent},
                                        {Column, max_extent}}};
    for (const Cut& limit : limits)
        if (task.extent()[limit.axis] > limit.size)
            return limit;
    return std::nullopt;
}

std::optional<Cut> cut_for_kernel_memory(const Task& task) {
    const int64_t bytes = longest_stream_bytes(task);
    if (bytes <= ANE_KERNEL_MEMORY_BYTES)
        return std::nullopt;
    const auto share_that_fits = [&](int64_t count) {
        return std::max<int64_t>(1, count * (ANE_KERNEL_MEMORY_BYTES - ANE_TABLE_BYTES) / bytes);
    };
    if (const int64_t groups = task.result.sizes[Group]; groups > 1)
        return Cut{Group, share_that_fits(groups)};
    const int64_t channels = task.result.sizes[Channel];
    ensure(channels > ANE_CORE_COUNT, "a core can hold one channel's weights");
    const int64_t per_core = share_that_fits(ceil_div(channels, ANE_CORE_COUNT));
    // A core yields four channels at a time.
    return Cut{Channel, ANE_CORE_COUNT * (per_core < 4 ? std::min<int64_t>(per_core, 2)
                                                       : align_down(per_core, 4))};
}

std::optional<Cut> cut_for_broadcasts(const Task& task) {
    if (broadcast_bytes(task) <= broadcast_budget)
        return std::nullopt;
    Axis longest = Group;
    int64_t most_pieces = 0;
    for (size_t source = 0; source < task.sources.size(); ++source) {
        for (const Axis axis : {Group, Channel, Row, Column}) {
            const int64_t pieces = ceil_div(task.sources[source].sizes[axis], granule(task, axis));
            if (task.is_broadcast(source) && pieces > most_pieces) {
                longest = axis;
                most_pieces = pieces;
            }
        }
    }
    return halve(task, longest);
}

std::optional<Cut> cut_for_l2(const Chain& chain, const Task& task) {
    if (tile(chain, task, ANE_L2_BYTES - broadcast_bytes(task)))
        return std::nullopt;
    const Convolution* conv = task.convolution();
    ensure(!conv || conv->depthwise, "legalization bounds a convolution's input channels");
    return halve(task, Channel);
}

void narrow(View& view, Axis axis, int64_t start, int64_t size) {
    view.offset += start * view.strides[axis];
    view.sizes[axis] = size;
}

} // namespace

std::optional<Cut> next_cut(const Chain& chain, const Task& task) {
    if (const std::optional cut = cut_for_extents(task))
        return cut;
    if (const std::optional cut = cut_for_kernel_memory(task))
        return cut;
    if (const std::optional cut = cut_for_broadcasts(task))
        return cut;
    if (const std::optional cut = cut_for_l2(chain, task))
        return cut;
    // Last, so that passes with the same weights follow each other. The hardware's own way of
    // sharing a kernel across a batch has been named but never seen.
    return task.extent()[Batch] > 1 ? std::optional(Cut{Batch, 1}) : std::nullopt;
}

Task piece_of(Task task, Axis axis, int64_t start, int64_t size) {
    auto* conv = std::get_if<Convolution>(&task.work);
    if (conv && axis == Group)
        conv->first_channel += start * task.result.sizes[Channel];
    if (conv && axis == Channel)
        conv->first_channel += start;
    const bool reads_all_channels = conv && !conv->depthwise;
    for (View& source : task.sources)
        if (source.sizes[axis] > 1 && !(axis == Channel && reads_all_channels))
            narrow(source, axis, start, size);
    narrow(task.result, axis, start, size);
    return task;
}

} // namespace ane::schedule
