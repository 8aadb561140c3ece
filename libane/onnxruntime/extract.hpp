// SPDX-License-Identifier: MIT
#pragma once

#include "libane/onnxruntime/graph.hpp"

#include <ane/compiler.hpp>

namespace ane::ort {

/// A model of just these nodes, in their order, with its own copy of their weights.
Model extract_model(const Graph& graph, const NodeSet& members);

} // namespace ane::ort
