// SPDX-License-Identifier: MIT
// Finds addresses in L2 that leave every task the room for its tiles.
#pragma once

#include "compiler/schedule/l2_space.hpp"

namespace ane::schedule {

class L2Placer {
public:
    explicit L2Placer(target::Chain& chain) : chain_(chain), space_(chain.tasks.size()) {}

    /// Whether `place` could succeed, tiles aside.
    bool has_gap(Range tasks, int64_t bytes) const;
    /// Gives these buffers, in ascending order, one address. They must have the kind L2 and their
    /// users must refer to them; if it fails, the caller undoes that.
    bool place(std::span<const target::BufferId> buffers, std::span<const Claim> claims);
    /// Takes back every address. No buffer may have left L2 since it was placed.
    void start_over() { space_.free_all(); }
    /// Tells each task where the tensors end.
    void set_floors();

private:
    using Needs = std::vector<std::pair<size_t, int64_t>>;

    /// Adds to `replaced` the former needs of the tasks that use those buffers.
    bool can_do_with(int64_t room, Range tasks, std::span<const target::BufferId> buffers,
                     Needs& replaced);

    target::Chain& chain_;
    L2Space space_;
};

} // namespace ane::schedule
