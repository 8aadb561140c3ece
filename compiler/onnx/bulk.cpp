// SPDX-License-Identifier: MIT
#include "compiler/onnx/bulk.hpp"

namespace ane::importer {
namespace {

struct Bulk {
    int64_t operator()(const auto& scalar) const { return sizeof scalar; }
    int64_t operator()(const std::string& text) const {
        return sizeof(std::string) + std::ssize(text);
    }
    int64_t operator()(const Attribute& attribute) const { return bulk_of(attribute); }
    int64_t operator()(const AttributeReference& to) const { return of(to.name); }
    int64_t operator()(const Dimension& dimension) const { return of(dimension.name); }
    int64_t operator()(const PortDescription& port) const { return of(port.name, port.dimensions); }
    int64_t operator()(const std::shared_ptr<GraphDescription>& graph) const {
        return bulk_of(*graph);
    }
    int64_t operator()(const StoredTensor& tensor) const {
        return of(tensor.name, tensor.shape, tensor.external);
    }
    int64_t operator()(const NodeDescription& node) const {
        return of(node.origin.name, node.origin.op, node.callee, node.inputs, node.outputs,
                  node.attributes);
    }

    template <typename T>
    int64_t operator()(const std::optional<T>& maybe) const {
        return maybe ? of(*maybe) : 0;
    }

    template <typename T>
    int64_t operator()(const std::vector<T>& list) const {
        int64_t total = sizeof list;
        for (const T& element : list)
            total += of(element);
        return total;
    }

    template <typename T, typename Order>
    int64_t operator()(const std::map<std::string, T, Order>& named) const {
        int64_t total = sizeof named;
        for (const auto& [name, element] : named)
            total += of(name, element);
        return total;
    }

    template <typename... Parts>
    int64_t of(const Parts&... parts) const {
        return ((*this)(parts) + ...);
    }
};

} // namespace

int64_t bulk_of(const Attribute& attribute) {
    return int64_t{sizeof attribute} + std::visit(Bulk(), attribute);
}

int64_t bulk_of(const GraphDescription& graph) {
    return Bulk().of(graph.nodes, graph.initializers, graph.inputs, graph.outputs,
                     graph.annotations);
}

std::string shortened(std::string node_name) {
    constexpr size_t longest = 1024;
    if (node_name.size() <= longest)
        return node_name;
    Digest digest;
    digest.add(node_name);
    const std::string ending = "..." + digest.text();
    size_t kept = longest - ending.size();
    while (kept > 0 && (node_name[kept] & 0xc0) == 0x80) // within a character of UTF-8
        --kept;
    return node_name.substr(0, kept) + ending;
}

} // namespace ane::importer
