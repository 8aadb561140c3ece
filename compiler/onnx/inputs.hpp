// SPDX-License-Identifier: MIT
// Settles the shape or the value of each of a model's inputs.
#pragma once

#include "compiler/onnx/document.hpp"

#include <set>

namespace ane::importer {

DeclaredInput declare(const PortDescription& input);

/// Adds the inputs to `graph`, as constants if the options fix them or if they are `hinted`. An
/// input that keeps its initializer is left out.
std::map<std::string, graph::ValueId> add_inputs(graph::Graph& graph, const GraphDescription& model,
                                                 const Options& options,
                                                 const std::set<std::string>& hinted);

} // namespace ane::importer
