// SPDX-License-Identifier: MIT
#include "compiler/schedule/rereads.hpp"

#include "compiler/schedule/cut.hpp"
#include "compiler/schedule/rebuild.hpp"
#include "compiler/schedule/survey.hpp"
#include "compiler/schedule/sweep.hpp"
#include "compiler/schedule/temporaries.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/cost.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

/// Of a piece in the middle, which has no padding in place of rows.
int64_t source_bytes(const Task& task, Cut cut) {
    PerAxis sizes = task.sources[0].sizes;
    const Window window = cut.axis == Row ? task.convolution()->rows : Window{};
    sizes[cut.axis] = std::min(sizes[cut.axis], (cut.size - 1) * window.stride + window.taps);
    sizes[Batch] = 1;
    return l2_bytes(sizes);
}

/// Even pieces whose sources fit in `room`. Their size is 0 if none would.
Cut fewest_pieces(const Task& task, Axis axis, int64_t room) {
    const int64_t unit = granule(task, axis);
    const int64_t units = ceil_div(task.result.sizes[axis], unit);
    int64_t low = 0;
    for (int64_t high = units + 1; high - low > 1;) {
        const int64_t middle = std::midpoint(low, high);
        (source_bytes(task, {axis, middle * unit}) <= room ? low : high) = middle;
    }
    return {axis, low == 0 ? 0 : ceil_div(units, ceil_div(units, low)) * unit};
}

std::optional<Cut> cheaper_cut(const Chain& chain, const Task& task) {
    if (!task.convolution() || task.kept || chain.in_l2(task.sources[0]) ||
        task.result.sizes[Group] > 1)
        return std::nullopt;
    const int64_t reads = source_reads(chain, task);
    if (reads == 1)
        return std::nullopt;
    const int64_t room = task.l2_room() - (chain.in_l2(task.result) ? 0 : largest_queue_bytes);
    const int64_t bytes = packed_bytes(task.sources[0].sizes) / task.result.sizes[Batch];
    const double per_piece =
        price_of_traffic(total_stream_bytes(task)) + double(reads) * seconds_per_task;
    std::optional<Cut> best;
    double least = price_of_traffic((reads - 1) * bytes);
    for (const Axis axis : {Row, Column}) {
        const Cut cut = can_band(task, axis) ? fewest_pieces(task, axis, room) : Cut{axis, 0};
        if (cut.size == 0)
            continue;
        const double price = double(ceil_div(task.result.sizes[axis], cut.size) - 1) * per_piece;
        if (price < least) {
            least = price;
            best = cut;
        }
    }
    return best;
}

/// A smaller piece can have a longer stride, and then goes on streaming.
void keep_source_if_it_fits(Chain& chain, Task& piece) {
    const PerAxis& sizes = piece.sources[0].sizes;
    const int64_t queue = chain.in_l2(piece.result) ? 0 : largest_queue_bytes;
    if (l2_bytes(sizes) + queue > piece.l2_room())
        return;
    const BufferId copy = chain.add_buffer(Buffer::Kind::L2, l2_bytes(sizes));
    chain.buffers[copy].address = std::exchange(piece.l2_floor, piece.l2_floor + l2_bytes(sizes));
    piece.kept = View{copy, 0, sizes, l2_strides(sizes)};
}

} // namespace

void trade_rereads_for_reloads(Chain& chain) {
    for (Task& task : take_tasks(chain)) {
        const std::optional cut = cheaper_cut(chain, task);
        if (!cut) {
            chain.tasks.push_back(std::move(task));
            continue;
        }
        const int64_t length = task.result.sizes[cut->axis];
        for (int64_t member = 0; member < task.result.sizes[Batch]; ++member) {
            for (int64_t start = 0; start < length; start += cut->size) {
                Task piece = piece_of(piece_of(task, Batch, member, 1), cut->axis, start,
                                      std::min(cut->size, length - start));
                keep_source_if_it_fits(chain, piece);
                chain.tasks.push_back(std::move(piece));
            }
        }
    }
}

} // namespace ane::schedule
