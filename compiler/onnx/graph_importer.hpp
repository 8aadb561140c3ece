// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/onnx/trial.hpp"

namespace ane::importer {

graph::Graph import_graph(const Document& document, const Options& options);

/// What the nodes that cannot be converted read is an output of the graph, and what they compute
/// is an input. The graph's nodes are in the order of their results.
graph::Graph try_import(const Document& document, Trial& trial);

} // namespace ane::importer
