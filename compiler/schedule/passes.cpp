// SPDX-License-Identifier: MIT
#include "compiler/schedule/passes.hpp"

#include "compiler/schedule/broadcast.hpp"
#include "compiler/schedule/cut.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/tiling.hpp"

#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

bool is_full(const Chain& chain) {
    return std::ssize(chain.tasks) > max_tasks;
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

void cut_into_passes(Chain& chain) {
    for (Task& task : std::exchange(chain.tasks, {}))
        if (!is_full(chain))
            add_passes(chain, std::move(task));
}

} // namespace ane::schedule
