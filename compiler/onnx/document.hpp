// SPDX-License-Identifier: MIT
// The contents of an ONNX file as plain data, which keeps protobuf out of the rest of the importer.
#pragma once

#include "compiler/onnx/model.hpp"
#include "compiler/support/byte_buffer.hpp"

#include <variant>

namespace ane::importer {

constexpr int64_t oldest_opset = 6;
constexpr int64_t newest_opset = 29;
/// How far functions, loops and recurrences may expand.
constexpr size_t most_unrolled_nodes = size_t{1} << 18;

/// The code of an element type in ONNX's TensorProto.DataType.
using TypeCode = int64_t;
/// Throws InputError for a type that the graph IR lacks.
graph::ElementType element_type(TypeCode code);

/// A type that only constants may have, and the type that they are widened to.
struct NarrowType {
    int bits = 0;
    graph::ElementType widened = graph::ElementType::Int8;
};
std::optional<NarrowType> narrow_type(TypeCode code);

/// A tensor that is decoded, and checked, only when a node needs it.
struct StoredTensor {
    std::string name;
    TypeCode type = 0;
    graph::Shape shape;
    SharedBytes data;                                           ///< Aligned for any type.
    std::optional<std::map<std::string, std::string>> external; ///< Where the bytes are instead.
    bool sparse = false;

    graph::Tensor decode(const std::filesystem::path& model_file) const;
};

struct GraphDescription;

/// In a function: the attribute of this name of the call.
struct AttributeReference {
    std::string name;
};

/// Empty if it is of a kind that no accepted operator takes.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, std::vector<int64_t>,
                               std::vector<float>, std::vector<std::string>, StoredTensor,
                               std::shared_ptr<GraphDescription>, AttributeReference>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct NodeDescription {
    /// The operator's name starts with its domain, unless that is ONNX's own.
    graph::Origin origin;
    int64_t opset = 0;                ///< The newest, for an operator of another domain.
    std::string callee;               ///< The operator and its overload, which may name a function.
    std::vector<std::string> inputs;  ///< An empty name is an input left out.
    std::vector<std::string> outputs; ///< Likewise.
    Attributes attributes;
};

struct Dimension {
    int64_t size = -1; ///< -1 if dynamic.
    std::string name;
};

struct PortDescription {
    std::string name;
    TypeCode type = 0; ///< 0 if it is not declared to be a tensor.
    std::optional<std::vector<Dimension>> dimensions;
};

struct GraphDescription {
    std::vector<NodeDescription> nodes;
    std::map<std::string, StoredTensor> initializers;
    std::vector<PortDescription> inputs;
    std::vector<PortDescription> outputs;
    std::vector<PortDescription> annotations; ///< What the model says of other values.
};

struct Document {
    GraphDescription graph;
    std::filesystem::path model_file;
    /// Between them, these two stand for the whole file. Few callers want the weights digested.
    Digest outline;
    std::vector<SharedBytes> raw_data;
};

Document parse_document(std::span<const std::byte> bytes, const std::filesystem::path& model_file);

/// Whether a file that starts with this text is a Git LFS pointer.
inline bool is_lfs_pointer(std::string_view start) {
    return start.starts_with("version https://git-lfs");
}

} // namespace ane::importer
