// SPDX-License-Identifier: MIT
// Writes nodes back as ONNX. Weights go to the compiler beside the protobuf, which would copy them
// twice more and holds only 2 GiB.
#include "libane/onnxruntime/extract.hpp"

#include <onnx/onnx_pb.h>

#include <cstring>

namespace ane::ort {
namespace {

using Attribute = onnx::AttributeProto;
using Weights = std::map<std::string, std::string_view, std::less<>>;

void write_value(const Value& value, onnx::ValueInfoProto& proto) {
    proto.set_name(value.name);
    onnx::TypeProto::Tensor& tensor = *proto.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(static_cast<int>(value.type));
    if (!value.shape)
        return;
    onnx::TensorShapeProto& shape = *tensor.mutable_shape();
    for (size_t axis = 0; axis < value.shape->size(); ++axis) {
        if (const int64_t size = value.shape->at(axis); size >= 0)
            shape.add_dim()->set_dim_value(size);
        else
            shape.add_dim()->set_dim_param(value.symbols[axis]);
    }
}

/// Returns the elements, and leaves them out.
std::string_view describe_tensor(const OrtValue* value, onnx::TensorProto& proto) {
    const Tensor tensor(value);
    proto.set_data_type(static_cast<int>(tensor.type));
    proto.mutable_dims()->Add(tensor.shape.begin(), tensor.shape.end());
    return tensor.bytes;
}

template <typename Element>
std::vector<Element> read_elements(const OrtOpAttr* attribute, OrtOpAttrType type) {
    size_t bytes = 0;
    // Asking with no room fails, and gives the size.
    api->ReleaseStatus(api->ReadOpAttr(attribute, type, nullptr, 0, &bytes));
    std::vector<Element> elements(bytes / sizeof(Element));
    if (bytes > 0)
        check(api->ReadOpAttr(attribute, type, elements.data(), bytes, &bytes));
    return elements;
}

/// One of a kind that no operator of ours takes is left without a type, and so refused.
void write_attribute(const OrtOpAttr* attribute, Attribute& proto) {
    OrtOpAttrType type = ORT_OP_ATTR_UNDEFINED;
    api->ReleaseStatus(api->OpAttr_GetType(attribute, &type));
    switch (type) {
    case ORT_OP_ATTR_INT:
        proto.set_type(Attribute::INT);
        proto.set_i(read_elements<int64_t>(attribute, type).at(0));
        break;
    case ORT_OP_ATTR_INTS:
        proto.set_type(Attribute::INTS);
        for (const int64_t element : read_elements<int64_t>(attribute, type))
            proto.add_ints(element);
        break;
    case ORT_OP_ATTR_FLOAT:
        proto.set_type(Attribute::FLOAT);
        proto.set_f(read_elements<float>(attribute, type).at(0));
        break;
    case ORT_OP_ATTR_FLOATS:
        proto.set_type(Attribute::FLOATS);
        for (const float element : read_elements<float>(attribute, type))
            proto.add_floats(element);
        break;
    case ORT_OP_ATTR_STRING: {
        proto.set_type(Attribute::STRING);
        const std::vector text = read_elements<char>(attribute, type);
        proto.mutable_s()->assign(text.begin(), text.end());
        break;
    }
    case ORT_OP_ATTR_STRINGS: {
        proto.set_type(Attribute::STRINGS);
        const std::vector texts = read_elements<char>(attribute, type);
        for (size_t at = 0; at < texts.size(); at += std::strlen(&texts[at]) + 1)
            proto.add_strings(&texts[at]);
        break;
    }
    case ORT_OP_ATTR_TENSOR: {
        proto.set_type(Attribute::TENSOR);
        const auto value =
            take(api->ReleaseValue, api->OpAttr_GetTensorAttributeAsOrtValue, attribute);
        const std::string_view elements = describe_tensor(value.get(), *proto.mutable_t());
        proto.mutable_t()->mutable_raw_data()->assign(elements);
        break;
    }
    default:
        break;
    }
}

void write_node(const Node& node, onnx::NodeProto& proto) {
    proto.set_name(node.name);
    proto.set_op_type(node.op);
    proto.set_domain(node.domain);
    for (const Value* input : node.inputs)
        proto.add_input(input ? input->name : "");
    for (const Value* output : node.outputs)
        proto.add_output(output ? output->name : "");
    // In order of name, as the bytes are the key in the cache on disk.
    std::map<std::string, const OrtOpAttr*> attributes;
    for (const OrtOpAttr* attribute :
         list<const OrtOpAttr*>(api->Node_GetNumAttributes, api->Node_GetAttributes, node.handle))
        attributes[get<const char*>(api->OpAttr_GetName, attribute)] = attribute;
    for (const auto& [name, attribute] : attributes) {
        Attribute& written = *proto.add_attribute();
        written.set_name(name);
        write_attribute(attribute, written);
    }
}

bool find_weights(void* weights, const char* name, const void** data, size_t* bytes) {
    const std::string_view found = static_cast<const Weights*>(weights)->at(name);
    *data = found.data();
    *bytes = found.size();
    return true;
}

} // namespace

Model extract_model(const Graph& graph, const NodeSet& members) {
    onnx::ModelProto model;
    for (const auto& [domain, version] : graph.opsets) {
        onnx::OperatorSetIdProto& opset = *model.add_opset_import();
        opset.set_domain(domain);
        opset.set_version(version);
    }
    onnx::GraphProto& proto = *model.mutable_graph();
    for (const size_t member : members) {
        write_node(graph.nodes[member], *proto.add_node());
        for (const Value* output : graph.nodes[member].outputs)
            if (output)
                write_value(*output, *proto.add_value_info());
    }
    const Boundary boundary = graph.boundary_of(members);
    for (const Value* input : boundary.inputs)
        write_value(*input, *proto.add_input());
    for (const Value* output : boundary.outputs)
        write_value(*output, *proto.add_output());
    Weights weights;
    for (const Value* constant : boundary.constants) {
        onnx::TensorProto& initializer = *proto.add_initializer();
        initializer.set_name(constant->name);
        initializer.set_data_location(onnx::TensorProto::EXTERNAL);
        weights[constant->name] = describe_tensor(
            get<const OrtValue*>(api->ValueInfo_GetInitializerValue, constant->handle),
            initializer);
    }
    auto options = ANE_SIZED(ane_model_options);
    options.find_data = find_weights;
    options.find_data_context = &weights;
    const std::string bytes = model.SerializeAsString();
    return {bytes.data(), bytes.size(), options};
}

} // namespace ane::ort
