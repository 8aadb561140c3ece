// SPDX-License-Identifier: MIT
// A skip connection that is written straight into a concatenation would keep all of that alive, and
// out of any ring, while the network does other work.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// Gives such early parts a buffer of their own, and copies them in when the rest is written.
/// If they have early readers, they wait in a second buffer, which can be spilled by itself.
void separate_skips(target::Chain& chain);

} // namespace ane::schedule
