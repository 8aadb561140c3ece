// SPDX-License-Identifier: MIT
// The ONNX operators that the importer accepts. Documentation/operators.md is tested against this.
#pragma once

#include "compiler/graph/graph.hpp"

namespace ane::importer {

class Conversion;

struct Operator {
    std::string_view name;
    int64_t since; ///< The first opset that has it, or the oldest that the importer reads.
    graph::ValueId (*convert)(Conversion&); ///< Returns the first output.
    std::string_view limits = {};           ///< What ONNX allows and the importer does not.
};

/// In order of name.
std::span<const Operator> operator_table();
/// Null if the operator is not accepted.
const Operator* find_operator(std::string_view name);

} // namespace ane::importer
