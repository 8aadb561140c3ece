// SPDX-License-Identifier: MIT
// Leaves zero weights out of the streams.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// Makes each layer sparse whose streams are then shorter, unless that would make it a guess.
void skip_zeros(target::Chain& chain);

} // namespace ane::schedule
