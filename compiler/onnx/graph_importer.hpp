// SPDX-License-Identifier: MIT
#pragma once

#include "compiler/onnx/document.hpp"

namespace ane::importer {

graph::Graph import_graph(const Document& document, const Options& options);

} // namespace ane::importer
