// SPDX-License-Identifier: MIT
// Counts what an ONNX file holds before it is parsed, as two bytes of it can take hundreds in
// memory.
#pragma once

#include <cstddef>
#include <span>

namespace ane::importer {

/// With the types and shapes inside them, this is all that protobuf's parser would take.
constexpr int deepest_subgraph = 30;
[[noreturn]] void refuse_deep_subgraph();

/// Throws InputError if a model of at most 2 GiB has too many nodes or other parts, or nests too
/// deeply. Whatever is malformed is left for the parser to find.
void take_census(std::span<const std::byte> model);

} // namespace ane::importer
