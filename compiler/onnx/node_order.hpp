// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/onnx/document.hpp"

#include <set>

namespace ane::importer {

/// The names that a node reads: its inputs, and what its subgraphs take from outside themselves.
std::set<std::string> names_read(const NodeDescription& node);

/// The nodes that the outputs depend on, each after its producers, and otherwise in the file's
/// order. Throws InputError for a cycle.
std::vector<const NodeDescription*> execution_order(const GraphDescription& graph);

} // namespace ane::importer
