// SPDX-License-Identifier: MIT
// What the engine could run, but where fp16 would change the outcome and not just its last digits.
#pragma once

#include "compiler/partition/stages.hpp"

namespace ane::partition {

void place_for_exactness(const graph::Graph& graph, const Stages& stages, bool engine_only,
                         Placement& placement);

/// Moves each epsilon that fp16 would lose to the host, if its reader is there.
void keep_floors_with_host(const graph::Graph& graph, Placement& placement);

} // namespace ane::partition
