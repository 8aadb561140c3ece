// SPDX-License-Identifier: MIT
// The parts of L2 that a task occupies. The mock works on whole tensors, but the hardware passes
// streamed ones through tile buffers, which must be large enough, in bounds and apart.
#pragma once

#include "libane/mock/datapath/l2.hpp"

namespace ane::mock {

/// Those of source 1, source 2 and the result; empty for an operand that is not streamed.
using TileBuffers = std::array<Extent, 3>;

/// Throws Fault unless every operand, streamed or not, has a valid place in L2.
TileBuffers locate_tile_buffers(const Task& task);

/// Whether the task takes more than one NE work unit, and so uses each weight more than once.
bool has_several_work_units(const Task& task);

/// What the result's `queue` overwrites beyond its room: nothing, unless a switch says so.
Extent queue_overrun(const Task& task, Extent queue);

} // namespace ane::mock
