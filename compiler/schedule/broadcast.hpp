// SPDX-License-Identifier: MIT
// A broadcast source is first copied to L2, as in all of Apple's programs. Nobody knows whether it
// could come straight from DMA.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

bool needs_staging(const target::Chain& chain, const target::Task& task, size_t source);

/// The room in L2 that the sources which need staging take.
int64_t staged_bytes(const target::Chain& chain, const target::Task& task);

/// Points the task's broadcast sources at new L2 buffers, and returns the copies that fill them.
std::vector<target::Task> stage_broadcasts(target::Chain& chain, target::Task& task);

} // namespace ane::schedule
