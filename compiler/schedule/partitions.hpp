// SPDX-License-Identifier: MIT
// Divides the tasks into partitions that each fit in L2, and chooses what goes to DRAM.
#pragma once

#include "compiler/schedule/bands.hpp"
#include "compiler/schedule/survey.hpp"

namespace ane::schedule {

struct Plan {
    std::vector<Partition> partitions; ///< Those that run in bands, in order.
    std::vector<bool> spilled;         ///< By buffer.

    bool operator==(const Plan&) const = default;
};

/// The cheapest plan found in which the estimate for each task stays within its budget.
Plan plan_partitions(const Survey& survey, std::span<const int64_t> budgets, bool allow_rings);

} // namespace ane::schedule
