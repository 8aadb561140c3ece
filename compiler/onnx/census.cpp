// SPDX-License-Identifier: MIT
#include "compiler/onnx/census.hpp"

#include "compiler/support/error.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <array>

namespace ane::importer {
namespace {

constexpr int64_t most_nodes = int64_t{1} << 20;
constexpr int64_t most_parts = int64_t{1} << 23;

enum class Message { Model, Function, Graph, Node, Attribute };

struct Nesting {
    Message outer;
    int field;
    Message inner;
};

/// The fields of ONNX's schema that lead to nodes.
constexpr auto nestings = std::to_array<Nesting>({
    {Message::Model, 7, Message::Graph},
    {Message::Model, 25, Message::Function},
    {Message::Function, 7, Message::Node},
    {Message::Function, 11, Message::Attribute},
    {Message::Graph, 1, Message::Node},
    {Message::Node, 5, Message::Attribute},
    {Message::Attribute, 6, Message::Graph},
    {Message::Attribute, 11, Message::Graph},
});

class Census {
public:
    void count(std::span<const std::byte> bytes, Message message, int depth) {
        using Wire = google::protobuf::internal::WireFormatLite;
        google::protobuf::io::CodedInputStream stream(
            reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
        while (const uint32_t tag = stream.ReadTag()) {
            if (Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
                if (!Wire::SkipField(&stream, tag))
                    return;
                continue;
            }
            int length = 0;
            if (!stream.ReadVarintSizeAsInt(&length) || !stream.Skip(length))
                return;
            count_part(bytes.subspan(stream.CurrentPosition() - length, length), message,
                       Wire::GetTagFieldNumber(tag), depth);
        }
    }

private:
    void count_part(std::span<const std::byte> bytes, Message outer, int field, int depth) {
        if (++parts_ > most_parts)
            throw InputError("the model has too many nodes, names, attributes and tensors: the "
                             "limit is {} in all; split it",
                             most_parts);
        const auto* nesting = std::ranges::find_if(nestings, [&](const Nesting& each) {
            return each.outer == outer && each.field == field;
        });
        if (nesting == nestings.end())
            return;
        if (nesting->inner == Message::Node && ++nodes_ > most_nodes)
            throw InputError("the model has too many nodes: the limit is {}; split it", most_nodes);
        const bool is_subgraph = outer == Message::Attribute;
        if (is_subgraph && depth == deepest_subgraph)
            refuse_deep_subgraph();
        count(bytes, nesting->inner, depth + (is_subgraph ? 1 : 0));
    }

    int64_t nodes_ = 0;
    int64_t parts_ = 0;
};

} // namespace

void refuse_deep_subgraph() {
    throw InputError("the model's subgraphs nest too deeply: the limit is {} levels; flatten its "
                     "branches and loops",
                     deepest_subgraph);
}

void take_census(std::span<const std::byte> model) {
    Census().count(model, Message::Model, 0);
}

} // namespace ane::importer
