// SPDX-License-Identifier: MIT
// Turns a task whose combination of features is a guess into several that are attested.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// Leaves a task's scale, activation or transposition to copies that follow it. Without `all`, it
/// does so for the cheapest tasks only, while the chain's modelled time grows by little.
void split_guesses(target::Chain& chain, bool all);

} // namespace ane::schedule
