// SPDX-License-Identifier: MIT
// A broadcast source is first copied to L2, as in all of Apple's programs. Nobody knows whether it
// could come straight from DMA.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// The room in L2 that the task's broadcast sources take.
int64_t broadcast_bytes(const target::Task& task);

/// Points the task's broadcast sources at new L2 buffers, and returns the copies that fill them.
std::vector<target::Task> stage_broadcasts(target::Chain& chain, target::Task& task);

} // namespace ane::schedule
