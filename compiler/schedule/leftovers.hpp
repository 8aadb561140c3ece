// SPDX-License-Identifier: MIT
// The other way to keep the rows that a later band needs: copy them aside, and back in front of the
// next band. Unlike a ring, the tensor then takes no room between its bands, and does not travel.
#pragma once

#include "compiler/schedule/bands.hpp"

namespace ane::schedule {

/// `pieces` are those of one partition, in order. Each band of these tensors, and each set of rows
/// put aside, gets a buffer of its own, which `banded` records.
std::vector<Piece> copy_leftovers(std::vector<Piece> pieces, std::span<const Carried> tensors,
                                  std::span<const Digits> digits, Banded& banded);

} // namespace ane::schedule
