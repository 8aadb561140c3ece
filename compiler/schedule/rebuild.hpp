// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/target/task.hpp"

#include <utility>

namespace ane::schedule {

/// Empties the chain for a pass that fills it again. Room that stays unused costs nothing, whereas
/// growing a long list step by step faults in twice its pages.
inline std::vector<target::Task> take_tasks(target::Chain& chain) {
    std::vector<target::Task> tasks = std::exchange(chain.tasks, {});
    chain.tasks.reserve(2 * tasks.size());
    return tasks;
}

} // namespace ane::schedule
