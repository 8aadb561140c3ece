// SPDX-License-Identifier: MIT
// A layer with too many weights for one pass reads its source in every pass. If that source is too
// large for L2, either it or the weights have to cross from DRAM several times.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// Where it costs less, cuts such a layer into pieces whose source stays in its room in L2.
void trade_rereads_for_reloads(target::Chain& chain);

} // namespace ane::schedule
