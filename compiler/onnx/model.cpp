// SPDX-License-Identifier: MIT
#include "compiler/onnx/model.hpp"

#include "compiler/onnx/graph_importer.hpp"
#include "compiler/onnx/inputs.hpp"

namespace ane::importer {

struct Model::Contents {
    Document document;
};

Model::Model(std::span<const std::byte> bytes, const std::filesystem::path& folder)
    : contents_(std::make_unique<Contents>(Contents{parse_document(bytes, folder)})) {}

Model::~Model() = default;

std::vector<DeclaredInput> Model::inputs() const {
    const GraphDescription& graph = contents_->document.graph;
    std::vector<DeclaredInput> declared;
    for (const PortDescription& input : graph.inputs)
        if (!graph.initializers.contains(input.name))
            declared.push_back(declare(input));
    return declared;
}

graph::Graph Model::import(const Options& options) const {
    return import_graph(contents_->document, options);
}

} // namespace ane::importer
