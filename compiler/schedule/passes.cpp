// SPDX-License-Identifier: MIT
#include "compiler/schedule/passes.hpp"

#include "compiler/schedule/broadcast.hpp"
#include "compiler/schedule/cut.hpp"
#include "compiler/schedule/rebuild.hpp"
#include "compiler/schedule/usage.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/tiling.hpp"

#include <numeric>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

bool is_full(const Chain& chain) {
    return std::ssize(chain.tasks) > max_tasks;
}

bool is_idle_copy(const Chain& chain, const Task& task) {
    const View &from = task.sources[0], &to = task.result;
    return task.is<Copy>() && !task.activation && task.post_scale() == 1 && !task.transposed &&
           chain.in_l2(from) && chain.in_l2(to) && from.offset == to.offset &&
           from.strides == to.strides &&
           chain.buffers[from.buffer].address == chain.buffers[to.buffer].address;
}

void add_tiled(Chain& chain, Task pass) {
    const std::optional tiling = tile(chain, pass, pass.l2_room());
    ensure(tiling.has_value(), "a task that needs no cut fits in L2");
    pass.tiling = *tiling;
    chain.tasks.push_back(std::move(pass));
}

void add_passes(Chain& chain, Task task) {
    if (const std::optional cut = next_cut(chain, task)) {
        ensure(cut->size > 0, "legalization leaves only layers whose pieces fit");
        const int64_t length = task.extent()[cut->axis];
        for (int64_t start = 0; start < length && !is_full(chain); start += cut->size)
            add_passes(chain,
                       piece_of(task, cut->axis, start, std::min(cut->size, length - start)));
        return;
    }
    for (Task& copy : stage_broadcasts(chain, task))
        add_tiled(chain, std::move(copy));
    add_tiled(chain, std::move(task));
}

} // namespace

void drop_idle_copies(Chain& chain) {
    std::vector<BufferId> stands_for(chain.buffers.size());
    std::iota(stands_for.begin(), stands_for.end(), 0);
    auto kept_end = chain.tasks.begin();
    for (Task& task : chain.tasks) {
        for (const Operand operand : operands_of(task))
            view_of(task, operand).buffer = stands_for[view_of(task, operand).buffer];
        if (is_idle_copy(chain, task))
            stands_for[task.result.buffer] = task.sources[0].buffer;
        else
            std::swap(*kept_end++, task);
    }
    chain.tasks.erase(kept_end, chain.tasks.end());
}

void cut_into_passes(Chain& chain) {
    for (Task& task : take_tasks(chain))
        if (!is_full(chain))
            add_passes(chain, std::move(task));
}

} // namespace ane::schedule
