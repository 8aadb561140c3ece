// SPDX-License-Identifier: MIT
// The ONNX operators that the importer accepts. Documentation/operators.md is made from this.
#pragma once

#include "compiler/graph/graph.hpp"

namespace ane::importer {

class Conversion;

/// Where an operator runs on float tensors. The engine's own limits may still move a node.
enum class Place {
    Engine,
    Either, ///< It depends on its types, or on whether its indices are constant.
    Both,   ///< The host works out positions, and the engine computes.
    Host,
    Compiler, ///< It leaves no work of its own in the program.
};

struct Operator {
    std::string_view name;
    int64_t since; ///< The first opset that has it, or the oldest that the importer reads.
    graph::ValueId (*convert)(Conversion&); ///< Returns the first output.
    Place place;
    std::string_view limits = {}; ///< What ONNX allows and the importer does not.
};

/// In order of name.
std::span<const Operator> operator_table();
/// Null if the operator is not accepted.
const Operator* find_operator(std::string_view name);
/// Whether it is built on convolutions or matrix products.
bool is_layer(const Operator& op);
/// Whether the size of its result depends on the data.
bool has_run_time_size(const Operator& op);

} // namespace ane::importer
