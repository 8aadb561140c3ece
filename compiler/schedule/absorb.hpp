// SPDX-License-Identifier: MIT
// Saves the copies whose work a neighbour can do in an attested form.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// A task takes over the plain or transposing copy of its result, and an addition the ReLU
/// before.
void absorb_copies(target::Chain& chain);

} // namespace ane::schedule
