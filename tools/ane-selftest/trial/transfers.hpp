// SPDX-License-Identifier: MIT
// A task's DMA and L2 settings, in the form that is best attested.
#pragma once

#include "tools/ane-selftest/trial/trial.hpp"

namespace ane::selftest {

/// Departures from the plainest way through a tensor.
struct Walk {
    uint32_t tile_height = 0; ///< 0 for a single tile.
    uint32_t skew = 0;        ///< Spare bytes after each row of a tile buffer.
    bool buffered = false;    ///< The result is staged in a tile buffer, not a queue.
    bool narrow = false;      ///< The cores' work units are as narrow as the rows allow.
};

/// Room for a result queue, unless its size is what a probe asks about. It is the most that the
/// cores are thought to need.
constexpr uint32_t queue_room = 256 << 10;

/// Completes `task`, whose common block is otherwise set, and appends it. The reference lasts
/// until the next task is added.
target::Descriptor& add_task(Trial& trial, target::Descriptor task,
                             const std::vector<Tensor>& sources, const Tensor& result,
                             const Walk& walk);

/// Sets or clears all the bits that make a task wait for earlier uses of L2.
void wait_for_l2(ane_l2& l2, bool waits);

} // namespace ane::selftest
