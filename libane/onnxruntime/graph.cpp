// SPDX-License-Identifier: MIT
#include "libane/onnxruntime/graph.hpp"

#include <algorithm>
#include <set>

namespace ane::ort {
namespace {

using Handles = std::vector<const OrtValueInfo*>;

void read_type(Value& value) {
    const auto* type = get<const OrtTypeInfo*>(api->GetValueInfoTypeInfo, value.handle);
    if (!type || get<ONNXType>(api->GetOnnxTypeFromTypeInfo, type) != ONNX_TYPE_TENSOR)
        return;
    const auto* tensor = get<const OrtTensorTypeAndShapeInfo*>(api->CastTypeInfoToTensorInfo, type);
    value.type = get<ONNXTensorElementDataType>(api->GetTensorElementType, tensor);
    if (!api->TensorTypeAndShape_HasShape(tensor))
        return;
    value.shape = list<int64_t>(api->GetDimensionsCount, api->GetDimensions, tensor);
    for (const char* symbol :
         list<const char*>(api->GetDimensionsCount, api->GetSymbolicDimensions, tensor))
        value.symbols.emplace_back(symbol ? symbol : "");
}

std::map<std::string, int64_t> opsets_of(const OrtGraph* graph) {
    const auto count = get<size_t>(api->Graph_GetNumOperatorSets, graph);
    std::vector<const char*> domains(count);
    std::vector<int64_t> versions(count);
    check(api->Graph_GetOperatorSets(graph, domains.data(), versions.data(), count));
    std::map<std::string, int64_t> opsets;
    for (size_t i = 0; i < count; ++i)
        opsets[domains[i]] = versions[i];
    return opsets;
}

} // namespace

Graph::Graph(const OrtGraph* graph)
    : title(get<const char*>(api->Graph_GetModelPath, graph)), opsets(opsets_of(graph)) {
    if (title.empty())
        title = fmt::format("graph '{}'", get<const char*>(api->Graph_GetName, graph));
    for (const OrtNode* node :
         list<const OrtNode*>(api->Graph_GetNumNodes, api->Graph_GetNodes, graph))
        add(node);
}

Value* Graph::find_or_add(const OrtValueInfo* handle) {
    if (!handle)
        return nullptr;
    const auto [place, is_new] =
        values_.try_emplace(get<const char*>(api->GetValueInfoName, handle));
    Value& value = place->second;
    if (is_new) {
        value.handle = handle;
        value.name = place->first;
        value.is_constant = get<bool>(api->ValueInfo_IsConstantInitializer, handle);
        value.is_graph_output = get<bool>(api->ValueInfo_IsGraphOutput, handle);
        read_type(value);
    }
    return &value;
}

void Graph::add(const OrtNode* handle) {
    const size_t index = nodes.size();
    const char* provider = get<const char*>(api->Node_GetEpName, handle);
    Node node = {handle,
                 get<const char*>(api->Node_GetName, handle),
                 get<const char*>(api->Node_GetOperatorType, handle),
                 get<const char*>(api->Node_GetDomain, handle),
                 provider ? provider : "",
                 get<size_t>(api->Node_GetNumSubgraphs, handle) > 0};
    Handles reads = list<const OrtValueInfo*>(api->Node_GetNumInputs, api->Node_GetInputs, handle);
    std::ranges::copy(list<const OrtValueInfo*>(api->Node_GetNumImplicitInputs,
                                                api->Node_GetImplicitInputs, handle),
                      std::back_inserter(reads));
    for (const OrtValueInfo* input : reads) {
        Value* value = find_or_add(input);
        node.inputs.push_back(value);
        if (value)
            value->consumers.push_back(index);
        if (const auto producer = value ? value->producer : std::nullopt) {
            node.producers.push_back(*producer);
            nodes[*producer].consumers.push_back(index);
        }
    }
    for (const OrtValueInfo* output :
         list<const OrtValueInfo*>(api->Node_GetNumOutputs, api->Node_GetOutputs, handle)) {
        Value* value = find_or_add(output);
        node.outputs.push_back(value);
        if (value)
            value->producer = index;
    }
    nodes.push_back(std::move(node));
}

Boundary Graph::boundary_of(const NodeSet& members) const {
    const auto is_member = [&](size_t node) { return std::ranges::binary_search(members, node); };
    Boundary boundary;
    std::set<const Value*> seen = {nullptr};
    for (const size_t member : members) {
        for (const Value* input : nodes[member].inputs)
            if (seen.insert(input).second)
                (input->is_constant ? boundary.constants : boundary.inputs).push_back(input);
        for (const Value* output : nodes[member].outputs)
            if (seen.insert(output).second &&
                (output->is_graph_output || !std::ranges::all_of(output->consumers, is_member)))
                boundary.outputs.push_back(output);
    }
    return boundary;
}

} // namespace ane::ort
