// SPDX-License-Identifier: MIT
// What is taken of L2, task by task. A question about a lifetime takes logarithmic time, however
// many tensors outlive each other.
#pragma once

#include "compiler/schedule/digits.hpp"

namespace ane::schedule {

/// Bytes that a tensor takes, from its address, while some tasks run.
struct Claim {
    Range tasks;
    Range bytes;
};

class L2Space {
public:
    explicit L2Space(size_t tasks);

    /// The lowest address at which all that is claimed is free and within L2.
    std::optional<int64_t> lowest_gap(std::span<const Claim> claims) const;
    /// Takes that gap, if there is one.
    std::optional<int64_t> take(std::span<const Claim> claims);
    void free_all();

    /// The widest range that is free during a task, if it can also use `own`.
    Range widest_gap(size_t task, Range own) const;

private:
    /// Stands for a run of tasks. Node n has the halves 2n and 2n + 1.
    struct Node {
        std::vector<Range> always;    ///< Taken during the whole run, and not its parent's.
        std::vector<Range> sometimes; ///< Those, and what is taken in either half.
    };

    /// Calls `visit(node, is_covered)` from the root down to the nodes that `tasks` cover.
    template <typename Visit>
    void descend(Range tasks, size_t node, Range run, const Visit& visit) const;

    size_t leaves_;
    std::vector<Node> nodes_;
};

} // namespace ane::schedule
