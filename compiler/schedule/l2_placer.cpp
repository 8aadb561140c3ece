// SPDX-License-Identifier: MIT
#include "compiler/schedule/l2_placer.hpp"

#include "compiler/schedule/cut.hpp"

#include <algorithm>

namespace ane::schedule {

using namespace target;

bool L2Placer::has_gap(Range tasks, int64_t bytes) const {
    const Claim claim = {tasks, {0, bytes}};
    return space_.lowest_gap({&claim, 1}) + bytes <= ANE_L2_BYTES;
}

bool L2Placer::place(std::span<const BufferId> buffers, std::span<const Claim> claims) {
    const int64_t address = space_.lowest_gap(claims);
    Needs replaced;
    const auto leaves_room = [&](const Claim& claim) {
        return can_do_with(ANE_L2_BYTES - address - claim.bytes.end, claim.tasks, buffers,
                           replaced);
    };
    if (!std::ranges::all_of(claims, leaves_room)) {
        for (; !replaced.empty(); replaced.pop_back())
            space_.set_need(replaced.back().first, replaced.back().second);
        return false;
    }
    space_.take(claims, address);
    for (const BufferId buffer : buffers)
        chain_.buffers[buffer].address = address;
    return true;
}

// A task's need only falls as its operands move to L2, so it is worked out again only when the last
// figure is in the way.
bool L2Placer::can_do_with(int64_t room, Range tasks, std::span<const BufferId> buffers,
                           Needs& replaced) {
    if (room < 0)
        return false;
    const auto is_moving = [&](BufferId buffer) {
        return std::ranges::binary_search(buffers, buffer);
    };
    while (const std::optional index = space_.first_needing_more(tasks, room)) {
        const Task& task = chain_.tasks[*index];
        if (std::ranges::any_of(task.buffers(), is_moving))
            replaced.emplace_back(*index, space_.need_of(*index));
        space_.set_need(*index, std::min(space_.need_of(*index), room_needed(chain_, task)));
        if (space_.need_of(*index) > room)
            return false;
    }
    return true;
}

void L2Placer::set_floors() {
    for (size_t index = 0; index < chain_.tasks.size(); ++index)
        chain_.tasks[index].l2_floor = space_.floor_at(index);
}

} // namespace ane::schedule
