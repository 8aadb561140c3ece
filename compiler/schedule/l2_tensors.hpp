// SPDX-License-Identifier: MIT
// Finds what could lie in L2: whole tensors, single bands, rings, and which of them can share a
// place.
#pragma once

#include "compiler/schedule/l2_layout.hpp"

namespace ane::schedule {

struct L2Tensor {
    target::BufferId buffer;
    target::BufferId whole; ///< The buffer that it was a part of.
    Accesses accesses;
    L2Layout layout;
    std::vector<Claim> claims;

    Range tasks() const { return {claims.front().tasks.start, claims.back().tasks.end}; }
};

/// Tensors that share one address, each made in place of the one before.
using Slot = std::vector<L2Tensor>;

/// Gives each band of a chained tensor a buffer of its own. `digits` and `spilled` are by buffer;
/// a slot's tensors agree in the latter.
std::vector<Slot> find_slots(target::Chain& chain, std::span<const Digits> digits,
                             const std::vector<bool>& spilled);

} // namespace ane::schedule
