// SPDX-License-Identifier: MIT
// Looks ahead, so that a tensor which must be copied anyway gets the lane that its reader needs.
#pragma once

#include "compiler/lower/layout.hpp"

#include <map>

namespace ane::lower {

/// Has no entry for a value whose readers take any lane. `wanted` starts with those of the
/// values that leave the segment.
std::map<graph::ValueId, Lane> wanted_lanes(const graph::Graph& graph,
                                            std::span<const graph::Node> nodes,
                                            std::map<graph::ValueId, Lane> wanted);

} // namespace ane::lower
