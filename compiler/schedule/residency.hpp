// SPDX-License-Identifier: MIT
// Moves temporaries to L2: whole, a band at a time, as rings, or in place of their sources.
#pragma once

#include "compiler/schedule/digits.hpp"

namespace ane::schedule {

/// Sets the addresses of those that fit, and the part of L2 that each task has for its tiles.
/// `digits` and `spilled` are by buffer: the latter get only the room that the others leave.
/// Returns the tasks that are too
/// crowded for a large one of those others.
std::vector<size_t> keep_in_l2(target::Chain& chain, std::span<const Digits> digits,
                               const std::vector<bool>& spilled);

} // namespace ane::schedule
