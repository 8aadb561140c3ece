// SPDX-License-Identifier: MIT
// Decides which of a graph's nodes the provider takes, and logs what runs where.
#pragma once

#include "libane/onnxruntime/graph.hpp"
#include "libane/onnxruntime/subgraph.hpp"

namespace ane::ort {

struct Claim {
    NodeSet members;
    std::unique_ptr<Subgraph> subgraph;
};

/// Subgraphs of static shapes are compiled here, while ONNX Runtime can still have them back.
std::vector<Claim> claim(const Engine& engine, const Graph& graph);

} // namespace ane::ort
