// SPDX-License-Identifier: MIT
// Lets values that are never needed at the same time take turns in one host tensor.
#pragma once

#include "compiler/graph/graph.hpp"

namespace ane::runtime {

/// The steps of a run from the one that writes a value to the last that touches it.
struct Lifetime {
    graph::ValueId value = 0;
    size_t first = 0;
    size_t last = 0;
};

/// For each value, the one whose tensor holds it. That one has at least as many elements, and is
/// its own home. A value without a lifetime shares with no other.
std::vector<graph::ValueId> share_homes(std::span<const graph::Value> values,
                                        std::vector<Lifetime> lifetimes);

} // namespace ane::runtime
