// SPDX-License-Identifier: MIT
// Groups a graph's nodes into runs on the engine and runs on the host.
#pragma once

#include "compiler/partition/placement.hpp"

namespace ane::partition {

struct Segment {
    bool on_host = false;
    std::vector<graph::Node> nodes;
    std::vector<graph::ValueId> inputs;  ///< What it reads from outside, constants aside.
    std::vector<graph::ValueId> outputs; ///< What is read outside it.
};

/// Each node goes in the earliest segment that can hold it, which makes the fewest segments.
std::vector<Segment> make_segments(const graph::Graph& graph, const Placement& placement);

} // namespace ane::partition
