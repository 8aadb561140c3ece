// SPDX-License-Identifier: MIT
#include "compiler/onnx/functions.hpp"

#include "compiler/onnx/bulk.hpp"
#include "compiler/onnx/census.hpp"
#include "compiler/onnx/context.hpp"

namespace ane::importer {
namespace {

using Subgraph = std::shared_ptr<GraphDescription>;

/// What all calls together have been replaced with.
class Expansion {
public:
    void add_node() {
        if (++nodes_ > most_unrolled_nodes)
            throw InputError("functions expand to too many nodes: the limit is {}; check that none "
                             "calls itself",
                             most_unrolled_nodes);
    }

    void add_bytes(int64_t bytes) {
        constexpr int64_t most = int64_t{256} << 20;
        if ((bytes_ += bytes) > most)
            throw InputError("functions expand to too many names and attributes: the limit is {} "
                             "MiB; pass long lists as inputs",
                             most >> 20);
    }

private:
    size_t nodes_ = 0;
    int64_t bytes_ = 0;
};

/// Subgraphs are expanded in place, so no two nodes may share one.
Attribute unshared(Attribute attribute) {
    if (auto* subgraph = std::get_if<Subgraph>(&attribute)) {
        *subgraph = std::make_shared<GraphDescription>(**subgraph);
        for (NodeDescription& node : (*subgraph)->nodes)
            for (auto& [name, inner] : node.attributes)
                inner = unshared(std::move(inner));
    }
    return attribute;
}

/// Copies a function's nodes for one call.
class Instance {
public:
    Instance(const NodeDescription& call, const FunctionDescription& function, Expansion& expansion)
        : call_(call), function_(function), expansion_(expansion) {}

    std::vector<NodeDescription> nodes() {
        const GraphDescription& body = function_.body;
        if (call_.inputs.size() > body.inputs.size() || call_.outputs.size() > body.outputs.size())
            throw InputError("the function has only {} inputs and {} outputs", body.inputs.size(),
                             body.outputs.size());
        expansion_.add_node();
        expansion_.add_bytes(bulk_of(body));
        for (size_t i = 0; i < body.inputs.size(); ++i)
            outer_names_[body.inputs[i].name] = i < call_.inputs.size() ? call_.inputs[i] : "";
        std::vector<NodeDescription> nodes;
        for (size_t i = 0; i < call_.outputs.size(); ++i) {
            const std::string& result = call_.outputs[i];
            if (!result.empty() && !outer_names_.emplace(body.outputs[i].name, result).second)
                nodes.push_back({.origin = {node_name(fmt::format("output {}", i)), "Identity"},
                                 .opset = call_.opset,
                                 .inputs = {renamed(body.outputs[i].name)},
                                 .outputs = {result}});
        }
        for (const NodeDescription& node : body.nodes)
            nodes.push_back(copy(node));
        return nodes;
    }

private:
    /// Exporters name values after their nodes with a slash, so this uses another separator.
    std::string renamed(const std::string& name) const {
        const auto outer = outer_names_.find(name);
        const bool is_outer = outer != outer_names_.end();
        expansion_.add_bytes(std::ssize(is_outer ? outer->second : call_.origin.name));
        if (is_outer)
            return outer->second;
        return name.empty() ? name : fmt::format("{}::{}", call_.origin.name, name);
    }

    /// Counts the node, too.
    std::string node_name(const std::string& own) const {
        expansion_.add_node();
        expansion_.add_bytes(std::ssize(call_.origin.name));
        return shortened(fmt::format("{}/{}", call_.origin.name, own));
    }

    const Attribute* argument(const std::string& name) const {
        for (const Attributes* given : {&call_.attributes, &function_.defaults})
            if (const auto found = given->find(name); found != given->end())
                return &found->second;
        return nullptr;
    }

    Attribute passed(const Attribute& given) const {
        expansion_.add_bytes(bulk_of(given));
        return unshared(given);
    }

    NodeDescription copy(const NodeDescription& original) const {
        NodeDescription node{original.origin, original.opset, original.callee};
        node.origin.name = node_name(original.origin.name);
        for (const std::string& name : original.inputs)
            node.inputs.push_back(renamed(name));
        for (const std::string& name : original.outputs)
            node.outputs.push_back(renamed(name));
        for (const auto& [name, attribute] : original.attributes) {
            if (const auto* subgraph = std::get_if<Subgraph>(&attribute))
                node.attributes[name] = copy(**subgraph);
            else if (const auto* reference = std::get_if<AttributeReference>(&attribute);
                     !reference)
                node.attributes[name] = attribute;
            else if (const Attribute* given = argument(reference->name))
                node.attributes[name] = passed(*given);
        }
        return node;
    }

    Subgraph copy(const GraphDescription& original) const {
        auto graph = std::make_shared<GraphDescription>(
            GraphDescription{.inputs = original.inputs, .outputs = original.outputs});
        for (auto* ports : {&graph->inputs, &graph->outputs})
            for (PortDescription& port : *ports)
                port.name = renamed(port.name);
        for (const auto& [name, tensor] : original.initializers)
            graph->initializers[renamed(name)] = tensor;
        for (const NodeDescription& node : original.nodes)
            graph->nodes.push_back(copy(node));
        return graph;
    }

    const NodeDescription& call_;
    const FunctionDescription& function_;
    Expansion& expansion_;
    std::map<std::string, std::string> outer_names_;
};

class Inliner {
public:
    explicit Inliner(const Functions& functions) : functions_(functions) {}

    void expand(GraphDescription& graph, int depth) {
        if (open_graphs_++ > deepest_subgraph)
            refuse_deep_subgraph();
        std::vector<NodeDescription> nodes;
        for (NodeDescription& node : graph.nodes)
            append(std::move(node), nodes, depth);
        graph.nodes = std::move(nodes);
        --open_graphs_;
    }

private:
    void append(NodeDescription node, std::vector<NodeDescription>& nodes, int depth) {
        constexpr int deepest = 64;
        const auto function = functions_.find(node.callee);
        if (function == functions_.end()) {
            for (auto& [name, attribute] : node.attributes)
                if (const auto* subgraph = std::get_if<Subgraph>(&attribute))
                    expand(**subgraph, depth);
            nodes.push_back(std::move(node));
            return;
        }
        auto body = within(describe(node.origin), [&] {
            if (depth == deepest)
                throw InputError("functions nest too deeply: the limit is {} levels; check that "
                                 "none calls itself",
                                 deepest);
            return Instance(node, function->second, expansion_).nodes();
        });
        for (NodeDescription& inner : body)
            append(std::move(inner), nodes, depth + 1);
    }

    const Functions& functions_;
    Expansion expansion_;
    int open_graphs_ = 0;
};

} // namespace

void inline_functions(GraphDescription& graph, const Functions& functions) {
    if (!functions.empty())
        Inliner(functions).expand(graph, 0);
}

} // namespace ane::importer
