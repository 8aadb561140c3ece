// SPDX-License-Identifier: MIT
// What a task or a run of them asks of L2, and how many bands that makes necessary.
#pragma once

#include "compiler/schedule/survey.hpp"

namespace ane::schedule {

/// Every figure that does not depend on which tensors are resident.
struct TaskFacts {
    TaskFacts(const Survey& survey, const target::Task& task);

    int64_t passes = 1;
    int64_t weight_bytes = 0;
    double compute_seconds = 0;
    int64_t unit_rows = 1;
    std::array<int64_t, Result + 1> tile_bytes = {}; ///< Of each operand, if it is in DRAM.
};

struct Demand {
    /// A large tensor that the tasks use, and that has to be somewhere as a whole.
    struct Whole {
        target::BufferId buffer = 0;
        /// In L2, whether bands give up its bytes one after another, or take them so.
        bool drains = false, fills = false;
        // In DRAM:
        int64_t tile_bytes = 0;
        double price_per_band = 0;
    };

    std::vector<Whole> wholes;
    /// A source and the result that can take its place.
    std::optional<std::array<target::BufferId, 2>> in_place;
    int64_t fixed_bytes = 0;
    int64_t swept_bytes = 0; ///< A band needs its share of these.
    double price_per_band = 0;
    /// Shares of the banded axis: how far the first tasks run ahead of the last, and the step in
    /// which a band's share can grow.
    double lead = 0;
    double grain = 0;
};

struct Bands {
    int64_t count = 1;
    double share = 1;
};

/// The fewest bands that fit, evenly sized. `handed_over` bytes pass from a source to a result as
/// the bands go by, and only those in between count twice.
std::optional<Bands> bands_within(const Demand& demand, int64_t room, int64_t handed_over);

/// The source that dies at this task, and whose place its result can take.
std::optional<target::BufferId> overwritten_source(const Survey& survey, size_t index);
/// For the operands that never lie in L2.
int64_t fixed_tile_bytes(const Survey& survey, const target::Task& task, const TaskFacts& facts);
Demand demand_of_task(const Survey& survey, const TaskFacts& facts, size_t index);

} // namespace ane::schedule
