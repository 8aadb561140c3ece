// SPDX-License-Identifier: MIT
// Groups nodes into as few subgraphs as can each run in one go.
#pragma once

#include "libane/onnxruntime/graph.hpp"

namespace ane::ort {

enum class Role {
    Left,     ///< To ONNX Runtime.
    Optional, ///< Claimed only along with an anchor.
    Anchor,   ///< Worth a trip to the engine.
};

/// No path leaves a subgraph and comes back to it, also once the others are fused. Each has an
/// anchor and an output, and every value at its edge can cross.
std::vector<NodeSet> partition(const Graph& graph, std::vector<Role> roles);

} // namespace ane::ort
