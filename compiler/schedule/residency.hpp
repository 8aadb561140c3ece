// SPDX-License-Identifier: MIT
// Keeps tensors in L2 between the tasks that use them, first come, first served.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// A temporary lives in L2, and a source that is read again stays there, if it fits as a whole and
/// costs no task a further pass. Sets the addresses of these tensors and each task's `l2_floor`.
void keep_in_l2(target::Chain& chain);

} // namespace ane::schedule
