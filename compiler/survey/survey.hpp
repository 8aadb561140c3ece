// SPDX-License-Identifier: MIT
// Says of each of a model's nodes whether the compiler takes it, and what work it would be.
#pragma once

#include "compiler/onnx/model.hpp"

namespace ane::survey {

/// ane_node_support describes them.
enum class Support { Refused, HeavyOnHost, Light, Arithmetic, Layer };

struct Verdict {
    graph::Origin node;
    Support support = Support::Light;
    bool tried = false; ///< Otherwise it was judged by its operator and types alone.
    std::string reason; ///< For Refused and HeavyOnHost.
};

size_t count_nodes(const importer::Model& model);

/// One for each node of the main graph, in the file's order. It needs no input's shape or value.
std::vector<Verdict> judge_nodes(const importer::Model& model);

} // namespace ane::survey
