// SPDX-License-Identifier: MIT
// The only file that sees ONNX's protobuf schema.
#include "compiler/onnx/document.hpp"

#include "compiler/onnx/bulk.hpp"
#include "compiler/onnx/census.hpp"
#include "compiler/onnx/functions.hpp"
#include "compiler/onnx/wire.hpp"
#include "compiler/support/error.hpp"
#include "compiler/support/printable.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <climits>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace ane::importer {
namespace {

using graph::ElementType;

using Bytes = std::span<const std::byte>;

void check_size(Bytes bytes, const char* what) {
    if (bytes.empty())
        throw InputError("the file is empty; download or export the {} again", what);
    if (is_lfs_pointer({reinterpret_cast<const char*>(bytes.data()), bytes.size()}))
        throw InputError("the file is a Git LFS pointer, not the {}; run `git lfs pull`", what);
    if (bytes.size() > INT_MAX)
        throw InputError("the file has {} bytes, and the limit for an ONNX {} is 2 GiB; export it "
                         "with external data",
                         bytes.size(), what);
}

[[noreturn]] void refuse_as_malformed(const char* what) {
    throw InputError("the file is truncated or is not an ONNX {}; if it should be one, "
                     "download or export it again",
                     what);
}

void parse(Bytes bytes, google::protobuf::MessageLite& message, const char* what) {
    check_size(bytes, what);
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        refuse_as_malformed(what);
}

/// Merges all but one field into `message`, and returns that one's values.
std::vector<Bytes> parse_without(Bytes bytes, int field, google::protobuf::MessageLite& message) {
    std::optional split = split_field(bytes, field);
    if (!split || !message.MergeFromString(split->rest))
        refuse_as_malformed("model");
    return std::move(split->values);
}

/// Leaves out the raw data of the main graph's initializers, which is most of a file, and returns
/// where each one's is.
std::vector<Bytes> parse_model(Bytes bytes, onnx::ModelProto& model) {
    check_size(bytes, "model");
    take_census(bytes);
    std::vector<Bytes> raw_data;
    for (const Bytes part : parse_without(bytes, onnx::ModelProto::kGraphFieldNumber, model)) {
        onnx::GraphProto& graph = *model.mutable_graph();
        for (const Bytes tensor :
             parse_without(part, onnx::GraphProto::kInitializerFieldNumber, graph)) {
            const std::vector values = parse_without(tensor, onnx::TensorProto::kRawDataFieldNumber,
                                                     *graph.add_initializer());
            raw_data.push_back(values.empty() ? Bytes() : values.back());
        }
    }
    return raw_data;
}

/// `parts` lie within `bytes`, in order, unless they are empty.
Digest digest_without(Bytes bytes, std::span<const Bytes> parts) {
    Digest digest;
    for (const Bytes part : parts) {
        if (part.empty())
            continue;
        const size_t before = part.data() - bytes.data();
        digest.add(bytes.first(before));
        bytes = bytes.subspan(before + part.size());
    }
    digest.add(bytes);
    return digest;
}

/// Keeps the first `width` bytes of each element, which are its low ones.
template <typename Field>
void append_elements(std::string& bytes, const Field& field, size_t width) {
    bytes.reserve(bytes.size() + field.size() * width);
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
StoredTensor take_tensor(onnx::TensorProto& proto, const SharedBytes& raw_data = {}) {
    StoredTensor tensor{
        proto.name(), proto.data_type(), {proto.dims().begin(), proto.dims().end()}};
    std::string bytes;
    if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
        tensor.external.emplace();
        for (const auto& entry : proto.external_data())
            (*tensor.external)[entry.key()] = entry.value();
    } else if (!raw_data.bytes.empty()) {
        tensor.data = raw_data;
    } else if (!proto.raw_data().empty()) {
        bytes = std::move(*proto.mutable_raw_data());
    } else if (const auto narrow = narrow_type(tensor.type)) {
        append_elements(bytes, proto.int32_data(), std::max(narrow->bits / 8, 1));
    } else if (const auto type = find_type(tensor.type)) {
        const size_t width = element_bytes(*type);
        append_elements(bytes, proto.float_data(), width);
        append_elements(bytes, proto.double_data(), width);
        append_elements(bytes, proto.int32_data(), width);
        append_elements(bytes, proto.int64_data(), width);
        append_elements(bytes, proto.uint64_data(), width);
    }
    if (!bytes.empty())
        tensor.data = share(std::move(bytes));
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

/// Reads by number a field that is newer than the schema that distributions ship.
std::vector<std::string> newer_field(const google::protobuf::MessageLite& message, int number) {
    const std::string bytes = message.SerializeAsString();
    const SplitMessage split =
        split_field(std::as_bytes(std::span(bytes)), number).value_or(SplitMessage());
    std::vector<std::string> values;
    values.reserve(split.values.size());
    for (const Bytes value : split.values)
        values.emplace_back(reinterpret_cast<const char*>(value.data()), value.size());
    return values;
}

constexpr int node_overload_field = 8;
constexpr int function_defaults_field = 11;
constexpr int function_overload_field = 13;

std::string callee(const std::string& op, const std::vector<std::string>& overload) {
    return fmt::format("{}:{}", op, overload.empty() ? "" : overload.back());
}

template <typename Proto>
std::optional<int64_t> own_opset(const Proto& proto, std::string_view subject) {
    for (const auto& opset : proto.opset_import()) {
        if (!is_onnx_domain(opset.domain()))
            continue;
        if (opset.version() < oldest_opset || opset.version() > newest_opset)
            throw InputError("{} uses opset {}; export it for an opset from {} to {}, or convert "
                             "it with onnx.version_converter",
                             subject, opset.version(), oldest_opset, newest_opset);
        return opset.version();
    }
    return std::nullopt;
}

class GraphReader {
public:
    GraphReader(const std::set<std::string>& function_names, int64_t opset)
        : function_names_(function_names), opset_(opset) {}

    FunctionDescription take_function(onnx::FunctionProto& proto) {
        FunctionDescription function;
        for (const std::string& bytes : newer_field(proto, function_defaults_field)) {
            onnx::AttributeProto attribute;
            parse(std::as_bytes(std::span(bytes)), attribute, "model");
            function.defaults[attribute.name()] = take_attribute(attribute);
        }
        for (const std::string& name : proto.input())
            function.body.inputs.push_back({name});
        for (const std::string& name : proto.output())
            function.body.outputs.push_back({name});
        take_nodes(proto, function.body);
        return function;
    }

    GraphDescription take_graph(onnx::GraphProto& proto,
                                std::span<const SharedBytes> raw_data = {}) {
        GraphDescription graph;
        for (const auto& input : proto.input())
            graph.inputs.push_back(describe_port(input));
        for (const auto& output : proto.output())
            graph.outputs.push_back(describe_port(output));
        for (const auto& value : proto.value_info())
            graph.annotations.push_back(describe_port(value));
        for (int i = 0; i < proto.initializer_size(); ++i) {
            onnx::TensorProto& initializer = *proto.mutable_initializer(i);
            const SharedBytes data = raw_data.empty() ? SharedBytes() : raw_data[i];
            const std::string name = initializer.name();
            if (!graph.initializers.emplace(name, take_tensor(initializer, data)).second)
                throw InputError("the model has two initializers named '{}'", name);
        }
        for (const auto& sparse : proto.sparse_initializer()) {
            const std::string& name = sparse.values().name();
            graph.initializers[name] = {.name = name, .sparse = true};
        }
        take_nodes(proto, graph);
        return graph;
    }

private:
    void take_nodes(auto& proto, GraphDescription& graph) {
        // A name that the model gives takes precedence over one that is made up.
        for (const auto& node : proto.node())
            given_names_.insert(shortened(node.name()));
        for (auto& node : *proto.mutable_node())
            graph.nodes.push_back(take_node(node, graph.nodes.size()));
    }

    NodeDescription take_node(onnx::NodeProto& proto, size_t position) {
        const std::string op = qualified(proto.domain(), proto.op_type());
        NodeDescription node{
            {unique_name(proto, position), op},
            is_onnx_domain(proto.domain()) ? opset_ : newest_opset,
            function_names_.contains(op) ? callee(op, newer_field(proto, node_overload_field)) : "",
            {proto.input().begin(), proto.input().end()},
            {proto.output().begin(), proto.output().end()}};
        for (auto& attribute : *proto.mutable_attribute())
            if (!node.attributes.emplace(attribute.name(), take_attribute(attribute)).second)
                throw InputError("node '{}' ({}): attribute '{}' is given twice", node.origin.name,
                                 op, attribute.name());
        return node;
    }

    std::string unique_name(const onnx::NodeProto& proto, size_t position) {
        std::string name = shortened(proto.name());
        if (!name.empty() && taken_names_.insert(name).second)
            return name;
        const std::string stem = name.empty() ? shortened(proto.op_type()) : name;
        size_t& number = next_numbers_[stem];
        number = std::max(number, position);
        do
            name = fmt::format("{}_{}", stem, number++);
        while (given_names_.contains(name) || !taken_names_.insert(name).second);
        return name;
    }

    Attribute take_attribute(onnx::AttributeProto& proto) {
        if (!proto.ref_attr_name().empty())
            return AttributeReference{proto.ref_attr_name()};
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
        case onnx::AttributeProto::STRINGS:
            return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
        case onnx::AttributeProto::TENSOR:
            return take_tensor(*proto.mutable_t());
        case onnx::AttributeProto::GRAPH:
            return std::make_shared<GraphDescription>(take_graph(*proto.mutable_g()));
        default:
            return {};
        }
    }

    const std::set<std::string>& function_names_;
    int64_t opset_;
    std::unordered_set<std::string> given_names_;
    std::unordered_set<std::string> taken_names_;
    /// For each stem, so that no number is tried twice.
    std::unordered_map<std::string, size_t> next_numbers_;
};

/// The C API ends a name at a NUL, so two names could become one.
void check_port_names(const std::vector<PortDescription>& ports, std::string_view side) {
    for (const PortDescription& port : ports)
        if (port.name.find('\0') != std::string::npos)
            throw InputError("the name of {} '{}' has a NUL byte; rename it", side,
                             printable(port.name));
}

/// A file that is cut between two fields still parses, but the graph and the opsets come last.
int64_t opset_of(const onnx::ModelProto& model) {
    auto opset = own_opset(model, "the model");
    const auto& nodes = model.graph().node();
    if (!opset && model.opset_import_size() > 0 &&
        std::none_of(nodes.begin(), nodes.end(),
                     [](const auto& node) { return is_onnx_domain(node.domain()); }))
        opset = newest_opset;
    if (!model.has_graph() || !opset)
        throw InputError("the file has no {}: it is truncated or is not an ONNX model; download or "
                         "export it again",
                         model.has_graph() ? "opset for ONNX's own operators" : "graph");
    return *opset;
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
    const std::vector raw_parts = parse_model(bytes, model);
    const std::vector raw_data = copy_aligned(raw_parts);
    const int64_t opset = opset_of(model);
    std::set<std::string> names;
    for (const auto& function : model.functions())
        names.insert(qualified(function.domain(), function.name()));
    Functions functions;
    for (auto& function : *model.mutable_functions()) {
        const std::string name = qualified(function.domain(), function.name());
        const std::string key = callee(name, newer_field(function, function_overload_field));
        GraphReader reader(names,
                           own_opset(function, fmt::format("function '{}'", name)).value_or(opset));
        if (!functions.emplace(key, reader.take_function(function)).second)
            throw InputError("the model defines function '{}' twice", name);
    }
    Document document{GraphReader(names, opset).take_graph(*model.mutable_graph(), raw_data),
                      model_file, digest_without(bytes, raw_parts), raw_data};
    check_port_names(document.graph.inputs, "input");
    check_port_names(document.graph.outputs, "output");
    inline_functions(document.graph, functions);
    return document;
}

graph::Tensor read_tensor_proto(std::span<const std::byte> bytes) {
    onnx::TensorProto proto;
    parse(bytes, proto, "tensor");
    if (!proto.has_data_type())
        throw InputError("the file is truncated or is not an ONNX tensor; export it again");
    return take_tensor(proto).decode({});
}

} // namespace ane::importer
