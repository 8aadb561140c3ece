// SPDX-License-Identifier: MIT
// A source in DRAM that is read again stays in L2 once a task has loaded it, if there is room.
#pragma once

#include "compiler/schedule/l2_placer.hpp"

namespace ane::schedule {

void keep_sources(target::Chain& chain, L2Placer& placer);

} // namespace ane::schedule
