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

/// A task that does not mix channels is cut into further passes rather than given more than this.
constexpr int64_t modest_room = ANE_L2_BYTES / 16 * 3;
/// Holds the smallest piece of a broadcast source four times over.
constexpr int64_t least_staging_room = 16 << 10;

Cut halve(const Task& task, Axis axis) {
    const int64_t size = task.extent()[axis];
    const int64_t unit = granule(task, axis);
    return {axis, size > unit ? align_up(ceil_div(size, 2), unit) : 0};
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

/// No sample of a computed kernel gives a core more than one run of channels.
std::optional<Cut> cut_for_computed_kernel(const Task& task) {
    const int64_t round = task.kernel ? ANE_CORE_COUNT * task.kernel->interleave : max_channels;
    return task.extent()[Channel] > round ? std::optional(Cut{Channel, round}) : std::nullopt;
}

std::optional<Cut> cut_for_kernel_memory(const Task& task) {
    const int64_t bytes = longest_stream_bytes(task);
    const int64_t limit = stream_limit(task);
    if (bytes <= limit)
        return std::nullopt;
    const int64_t room = limit - std::max<int64_t>(ANE_TABLE_BYTES, preamble_bytes(task));
    const auto share_that_fits = [&](int64_t count) {
        return std::max<int64_t>(1, count * room / bytes);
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

std::optional<Cut> cut_for_broadcasts(const Chain& chain, const Task& task) {
    // The rest is for the tiles of the copies that bring those sources in.
    if (staged_bytes(chain, task) <= task.l2_room() / 4)
        return std::nullopt;
    Axis longest = Group;
    int64_t most_pieces = 0;
    for (size_t source = 0; source < task.sources.size(); ++source) {
        for (const Axis axis : {Group, Channel, Row, Column}) {
            const int64_t pieces = ceil_div(task.sources[source].sizes[axis], granule(task, axis));
            if (needs_staging(chain, task, source) && pieces > most_pieces) {
                longest = axis;
                most_pieces = pieces;
            }
        }
    }
    return halve(task, longest);
}

std::optional<Cut> cut_for_l2(const Chain& chain, const Task& task) {
    if (tile(chain, task, task.l2_room() - staged_bytes(chain, task)))
        return std::nullopt;
    return task.mixes_channels() ? Cut{Channel, 0} : halve(task, Channel);
}

void narrow(View& view, Axis axis, int64_t start, int64_t size) {
    view.offset += start * view.strides[axis];
    view.sizes[axis] = size;
}

/// Rows beyond either end of the source become the piece's padding.
void narrow_window(Task& task, Window& window, int64_t start, int64_t size) {
    const int64_t top = start * window.stride - window.pad;
    const int64_t first = std::max<int64_t>(top, 0);
    const int64_t end =
        std::min(task.sources[0].sizes[Row], top + (size - 1) * window.stride + window.taps);
    window.pad = first - top;
    narrow(task.sources[0], Row, first, end - first);
    if (task.kept)
        narrow(*task.kept, Row, first, end - first);
}

/// Sums up the passes by a first and a last piece of each cut. Nothing if one does not fit.
template <typename OfPass, typename Join>
std::optional<int64_t> over_passes(const Chain& chain, const Task& task, const OfPass& of_pass,
                                   const Join& join) {
    const std::optional cut = next_cut(chain, task);
    if (!cut)
        return of_pass(task);
    if (cut->size == 0)
        return std::nullopt;
    const auto of_piece = [&](int64_t start, int64_t size) {
        return over_passes(chain, piece_of(task, cut->axis, start, size), of_pass, join);
    };
    const int64_t length = task.extent()[cut->axis];
    const int64_t rest = length % cut->size;
    const std::optional first = of_piece(0, cut->size);
    const std::optional<int64_t> last = rest == 0 ? 0 : of_piece(length - rest, rest);
    return first && last ? std::optional(join(length / cut->size, *first, *last)) : std::nullopt;
}

int64_t room_of_pass(const Chain& chain, const Task& pass) {
    const int64_t staged = staged_bytes(chain, pass);
    const int64_t tiles = least_tiling(chain, pass, pass.l2_room() - staged).bytes();
    return staged == 0 ? tiles : std::max({staged + tiles, 4 * staged, least_staging_room});
}

/// Gives the task more and more room, from a modest one, until it fits. Returns the most that a
/// pass takes.
int64_t make_room(const Chain& chain, Task& task) {
    for (int64_t room = modest_room;; room = std::min<int64_t>(2 * room, ANE_L2_BYTES)) {
        task.l2_ceiling = task.l2_floor + room;
        const std::optional most = over_passes(
            chain, task, [&](const Task& pass) { return room_of_pass(chain, pass); },
            [](int64_t, int64_t first, int64_t last) { return std::max(first, last); });
        if (most || room == ANE_L2_BYTES)
            return most.value_or(room);
    }
}

} // namespace

// Along an axis whose elements are adjacent, or alternate, that is a 64-byte boundary.
int64_t granule(const Task& task, Axis axis) {
    const bool close = task.transposed || task.result.interleave > 1;
    if (task.kernel && axis == Channel) // whole rounds of the cores
        return std::max(ANE_CORE_COUNT * task.kernel->interleave, close ? column_alignment : 1);
    return axis == Column || (axis == Channel && close) ? column_alignment : 1;
}

int64_t room_needed(const Chain& chain, Task task) {
    const auto in_l2 = [&](const View& view) { return chain.in_l2(view); };
    return in_l2(task.result) && std::ranges::all_of(task.sources, in_l2) ? 0
                                                                          : make_room(chain, task);
}

Task narrowest_pass(const Chain& chain, Task task) {
    make_room(chain, task);
    for (std::optional<Cut> cut; (cut = next_cut(chain, task)) && cut->size > 0;)
        task = piece_of(std::move(task), cut->axis, 0, cut->size);
    return task;
}

std::optional<Cut> next_cut(const Chain& chain, const Task& task) {
    if (const std::optional cut = cut_for_extents(task))
        return cut;
    if (const std::optional cut = cut_for_computed_kernel(task))
        return cut;
    if (const std::optional cut = cut_for_kernel_memory(task))
        return cut;
    if (const std::optional cut = cut_for_broadcasts(chain, task))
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
    narrow(task.result, axis, start, size);
    if (task.kernel && axis < Row)
        narrow(*task.kernel, axis, start, size);
    if (axis == Channel && task.mixes_channels()) {
        if (task.kept && start > 0) { // the first piece has loaded it
            task.sources[0] = *task.kept;
            task.kept.reset();
        }
        return task;
    }
    if (conv && axis == Row) {
        narrow_window(task, conv->rows, start, size);
        return task;
    }
    for (View& source : task.sources)
        if (source.sizes[axis] > 1)
            narrow(source, axis, start, size);
    if (task.kept)
        narrow(*task.kept, axis, start, size);
    return task;
}

int64_t source_reads(const Chain& chain, const Task& task) {
    const std::optional cut = task.mixes_channels() ? next_cut(chain, task) : std::nullopt;
    const bool rereads = cut && cut->axis == Channel && cut->size > 0;
    return rereads ? ceil_div(task.result.sizes[Channel], cut->size) : 1;
}

std::optional<int64_t> count_passes(const Chain& chain, const Task& task) {
    return over_passes(
        chain, task, [](const Task&) { return int64_t{1}; },
        [](int64_t times, int64_t first, int64_t last) { return times * first + last; });
}

} // namespace ane::schedule
