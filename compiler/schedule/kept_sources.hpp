// SPDX-License-Identifier: MIT
// A source in DRAM that is read again stays in L2 once a task has loaded it, if there is room.
#pragma once

#include "compiler/schedule/l2_space.hpp"

namespace ane::schedule {

void keep_sources(target::Chain& chain, L2Space& space);

} // namespace ane::schedule
