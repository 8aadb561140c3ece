// SPDX-License-Identifier: MIT
// The only file that sees protobuf.
#include "compiler/onnx/document.hpp"

#include "compiler/support/error.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <climits>
#include <set>

namespace ane::importer {
namespace {

using graph::ElementType;

void parse(std::span<const std::byte> bytes, google::protobuf::MessageLite& message,
           const char* what) {
    if (bytes.empty())
        throw InputError("the file is empty; download or export the {} again", what);
    if (is_lfs_pointer({reinterpret_cast<const char*>(bytes.data()), bytes.size()}))
        throw InputError("the file is a Git LFS pointer, not the {}; run `git lfs pull`", what);
    if (bytes.size() > INT_MAX)
        throw InputError("an ONNX file cannot exceed 2 GiB; export it with external data");
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        throw InputError("the file is truncated or is not an ONNX {}; if it should be one, "
                         "download or export it again",
                         what);
}

/// Keeps the first `width` bytes of each element, which are its low ones.
template <typename Field>
void append_elements(std::string& bytes, const Field& field, size_t width) {
    for (const auto& element : field)
        bytes.append(reinterpret_cast<const char*>(&element), std::min(width, sizeof element));
}

std::optional<ElementType> find_type(TypeCode code) {
    using Proto = onnx::TensorProto;
    using enum ElementType;
    static const std::map<TypeCode, ElementType> types = {
        {Proto::FLOAT, Float32}, {Proto::FLOAT16, Float16}, {Proto::DOUBLE, Float64},
        {Proto::INT8, Int8},     {Proto::UINT8, Uint8},     {Proto::INT16, Int16},
        {Proto::UINT16, Uint16}, {Proto::INT32, Int32},     {Proto::UINT32, Uint32},
        {Proto::INT64, Int64},   {Proto::UINT64, Uint64},   {Proto::BOOL, Bool}};
    const auto found = types.find(code);
    return found == types.end() ? std::nullopt : std::optional(found->second);
}

/// Takes the data out of `proto`, so that a model's weights are held once.
StoredTensor take_tensor(onnx::TensorProto& proto) {
    StoredTensor tensor{
        proto.name(), proto.data_type(), {proto.dims().begin(), proto.dims().end()}};
    if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
        tensor.external.emplace();
        for (const auto& entry : proto.external_data())
            (*tensor.external)[entry.key()] = entry.value();
    } else if (!proto.raw_data().empty()) {
        tensor.bytes = std::move(*proto.mutable_raw_data());
    } else if (const auto type = find_type(tensor.type)) {
        const size_t width = element_bytes(*type);
        append_elements(tensor.bytes, proto.float_data(), width);
        append_elements(tensor.bytes, proto.double_data(), width);
        append_elements(tensor.bytes, proto.int32_data(), width);
        append_elements(tensor.bytes, proto.int64_data(), width);
        append_elements(tensor.bytes, proto.uint64_data(), width);
    }
    onnx::TensorProto().Swap(&proto);
    return tensor;
}

PortDescription describe_port(const onnx::ValueInfoProto& proto) {
    const auto& tensor = proto.type().tensor_type();
    PortDescription port{proto.name(), tensor.elem_type(), std::nullopt};
    if (tensor.has_shape()) {
        port.dimensions.emplace();
        for (const auto& dim : tensor.shape().dim())
            port.dimensions->push_back(
                {dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value() : -1,
                 dim.dim_param()});
    }
    return port;
}

bool is_onnx_domain(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

std::string qualified(const std::string& domain, const std::string& name) {
    return is_onnx_domain(domain) ? name : fmt::format("{}.{}", domain, name);
}

class GraphReader {
public:
    explicit GraphReader(const onnx::ModelProto& model) {
        for (const auto& function : model.functions())
            functions_.insert(qualified(function.domain(), function.name()));
    }

    GraphDescription take_graph(onnx::GraphProto& proto) {
        GraphDescription graph;
        for (const auto& input : proto.input())
            graph.inputs.push_back(describe_port(input));
        for (const auto& output : proto.output())
            graph.outputs.push_back(describe_port(output));
        for (auto& initializer : *proto.mutable_initializer()) {
            const std::string name = initializer.name();
            if (!graph.initializers.emplace(name, take_tensor(initializer)).second)
                throw InputError("the model has two initializers named '{}'", name);
        }
        for (const auto& sparse : proto.sparse_initializer()) {
            const std::string& name = sparse.values().name();
            graph.initializers[name] = {.name = name, .sparse = true};
        }
        // A name that the model gives takes precedence over one that is made up.
        for (const auto& node : proto.node())
            given_names_.insert(node.name());
        for (auto& node : *proto.mutable_node())
            graph.nodes.push_back(take_node(node, graph.nodes.size()));
        return graph;
    }

private:
    NodeDescription take_node(onnx::NodeProto& proto, size_t position) {
        const std::string op = qualified(proto.domain(), proto.op_type());
        NodeDescription node{{unique_name(proto, position), op},
                             functions_.contains(op),
                             {proto.input().begin(), proto.input().end()},
                             {proto.output().begin(), proto.output().end()}};
        for (auto& attribute : *proto.mutable_attribute())
            if (!node.attributes.emplace(attribute.name(), take_attribute(attribute)).second)
                throw InputError("node '{}' ({}): attribute '{}' is given twice", node.origin.name,
                                 op, attribute.name());
        return node;
    }

    std::string unique_name(const onnx::NodeProto& proto, size_t position) {
        std::string name = proto.name();
        if (!name.empty() && taken_names_.insert(name).second)
            return name;
        const std::string& stem = proto.name().empty() ? proto.op_type() : proto.name();
        do
            name = fmt::format("{}_{}", stem, position++);
        while (given_names_.contains(name) || !taken_names_.insert(name).second);
        return name;
    }

    Attribute take_attribute(onnx::AttributeProto& proto) {
        switch (proto.type()) {
        case onnx::AttributeProto::INT:
            return int64_t{proto.i()};
        case onnx::AttributeProto::FLOAT:
            return proto.f();
        case onnx::AttributeProto::STRING:
            return proto.s();
        case onnx::AttributeProto::INTS:
            return std::vector<int64_t>(proto.ints().begin(), proto.ints().end());
        case onnx::AttributeProto::FLOATS:
            return std::vector<float>(proto.floats().begin(), proto.floats().end());
        case onnx::AttributeProto::TENSOR:
            return take_tensor(*proto.mutable_t());
        case onnx::AttributeProto::GRAPH:
            return std::make_shared<GraphDescription>(take_graph(*proto.mutable_g()));
        default:
            return {};
        }
    }

    std::set<std::string> functions_;
    std::set<std::string> given_names_;
    std::set<std::string> taken_names_;
};

/// A file that is cut between two fields still parses, but the graph and the opsets come last.
int64_t opset_of(const onnx::ModelProto& model) {
    const auto& opsets = model.opset_import();
    const auto own = std::find_if(opsets.begin(), opsets.end(),
                                  [](const auto& opset) { return is_onnx_domain(opset.domain()); });
    if (!model.has_graph() || own == opsets.end())
        throw InputError("the file has no {}: it is truncated or is not an ONNX model; download or "
                         "export it again",
                         model.has_graph() ? "opset for ONNX's own operators" : "graph");
    if (own->version() < oldest_opset || own->version() > newest_opset)
        throw InputError(
            "the model uses opset {}; export it for an opset from {} to {}, or convert "
            "it with onnx.version_converter",
            own->version(), oldest_opset, newest_opset);
    return own->version();
}

} // namespace

ElementType element_type(TypeCode code) {
    if (const auto type = find_type(code))
        return *type;
    if (code == onnx::TensorProto::UNDEFINED)
        throw InputError("it is not a tensor of a declared type");
    std::string name = fmt::format("number {}", code);
    if (code > 0 && code <= INT_MAX && onnx::TensorProto::DataType_IsValid(static_cast<int>(code)))
        name = onnx::TensorProto::DataType_Name(static_cast<onnx::TensorProto::DataType>(code));
    throw InputError("element type {} is not supported; use float16, float32, float64, an integer "
                     "of 8 to 64 bits, or bool",
                     name);
}

Document parse_document(std::span<const std::byte> bytes, const std::filesystem::path& model_file) {
    onnx::ModelProto model;
    parse(bytes, model, "model");
    return {opset_of(model), GraphReader(model).take_graph(*model.mutable_graph()), model_file};
}

graph::Tensor read_tensor_proto(std::span<const std::byte> bytes) {
    onnx::TensorProto proto;
    parse(bytes, proto, "tensor");
    if (!proto.has_data_type())
        throw InputError("the file is truncated or is not an ONNX tensor; export it again");
    return take_tensor(proto).decode({});
}

} // namespace ane::importer
