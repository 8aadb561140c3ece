// SPDX-License-Identifier: MIT
// Follows an axis whose length is known only at run time through the operations that allow it.
#pragma once

#include "compiler/onnx/notes.hpp"

namespace ane::importer {

/// The ONNX operators whose converters take such a value.
std::span<const std::string_view> operators_that_take_lengths();

/// The length of a node's result, if it has one. Throws InputError if the valid part of the result
/// would depend on the rest of an input.
std::optional<Length> carried_length(const graph::Graph& graph, const Notes& notes,
                                     const graph::Node& node);

[[noreturn]] void refuse_length();

} // namespace ane::importer
