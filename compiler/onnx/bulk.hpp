// SPDX-License-Identifier: MIT
// How large the parts of a model are, for the limits on what functions and loops repeat.
#pragma once

#include "compiler/onnx/document.hpp"

namespace ane::importer {

/// About the bytes that a copy takes, subgraphs included. Copies share the data of tensors.
int64_t bulk_of(const Attribute& attribute);
int64_t bulk_of(const GraphDescription& graph);

/// A node's name goes with every operation and task that comes from it, so a very long one is cut
/// short, and ends in a digest of the whole.
std::string shortened(std::string node_name);

} // namespace ane::importer
