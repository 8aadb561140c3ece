// SPDX-License-Identifier: MIT
// L2 over time. Tensors fill it from the bottom, and each task needs room above them for tiles.
// A question about a lifetime takes logarithmic time, however many tensors outlive each other.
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
    /// Until it is told otherwise, every task needs all of L2.
    explicit L2Space(size_t tasks);

    /// The lowest address at which all that is claimed is free.
    int64_t lowest_gap(std::span<const Claim> claims) const;
    void take(std::span<const Claim> claims, int64_t address);
    /// Forgets what has been taken, and not what the tasks need.
    void free_all();
    /// The end of the highest tensor.
    int64_t floor_at(size_t task) const;

    /// The first of these tasks that needs more than `room`.
    std::optional<size_t> first_needing_more(Range tasks, int64_t room) const;
    int64_t need_of(size_t task) const { return nodes_[leaves_ + task].need; }
    void set_need(size_t task, int64_t bytes);

private:
    /// Stands for a run of tasks. Node n has the halves 2n and 2n + 1.
    struct Node {
        std::vector<Range> always;    ///< Taken during the whole run, and not its parent's.
        std::vector<Range> sometimes; ///< Those, and what is taken in either half.
        int64_t need = ANE_L2_BYTES;  ///< The greatest.
    };

    /// Calls `visit(node, is_covered)` from the root down to the nodes that `tasks` cover, in
    /// order.
    template <typename Visit>
    void descend(Range tasks, size_t node, Range run, const Visit& visit) const;

    size_t leaves_;
    std::vector<Node> nodes_;
};

} // namespace ane::schedule
