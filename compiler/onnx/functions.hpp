// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/onnx/document.hpp"

namespace ane::importer {

struct FunctionDescription {
    GraphDescription body; ///< Its ports have only names.
    Attributes defaults;
};

/// By NodeDescription::callee.
using Functions = std::map<std::string, FunctionDescription>;

/// Replaces each call with the function's nodes, whose names then start with the caller's.
void inline_functions(GraphDescription& graph, const Functions& functions);

} // namespace ane::importer
