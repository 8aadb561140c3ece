// SPDX-License-Identifier: MIT
// Stores weights as int8 or as indices into a palette. Both layouts are partly guesses.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::schedule {

/// Gives `format` to each layer that then moves fewer bytes, counting the tasks that it needs
/// around it to be right whichever way the hardware orders scale, sum and bias.
void compress_weights(target::Chain& chain, target::WeightFormat format);

} // namespace ane::schedule
