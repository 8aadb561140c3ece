// SPDX-License-Identifier: MIT
#include "compiler/onnx/node_order.hpp"

#include "compiler/onnx/context.hpp"

#include <algorithm>
#include <unordered_map>

namespace ane::importer {
namespace {

std::set<std::string> outer_names(const GraphDescription& graph) {
    std::set<std::string> names;
    for (const PortDescription& output : graph.outputs)
        names.insert(output.name);
    for (const NodeDescription& node : graph.nodes)
        names.merge(names_read(node));
    for (const NodeDescription& node : graph.nodes)
        for (const std::string& output : node.outputs)
            names.erase(output);
    for (const PortDescription& input : graph.inputs)
        names.erase(input.name);
    std::erase_if(names,
                  [&](const std::string& name) { return graph.initializers.contains(name); });
    return names;
}

std::unordered_map<std::string_view, size_t> find_producers(const GraphDescription& graph) {
    std::unordered_map<std::string_view, size_t> producers;
    for (size_t index = 0; index < graph.nodes.size(); ++index)
        for (const std::string& name : graph.nodes[index].outputs)
            if (!name.empty() &&
                (!producers.emplace(name, index).second || graph.initializers.contains(name)))
                throw InputError("{}: its output '{}' is defined twice",
                                 describe(graph.nodes[index].origin), name);
    return producers;
}

struct Links {
    std::vector<size_t> consumers;
    size_t awaited = 0;
};

/// Has an entry for each node that the outputs depend on.
std::map<size_t, Links> link_needed_nodes(const GraphDescription& graph) {
    const auto producers = find_producers(graph);
    std::map<size_t, Links> needed;
    std::vector<size_t> unvisited;
    const auto need = [&](const std::string& name) -> Links* {
        const auto producer = producers.find(name);
        if (producer == producers.end())
            return nullptr;
        if (!needed.contains(producer->second))
            unvisited.push_back(producer->second);
        return &needed[producer->second];
    };
    for (const PortDescription& output : graph.outputs)
        need(output.name);
    while (!unvisited.empty()) {
        const size_t index = unvisited.back();
        unvisited.pop_back();
        for (const std::string& name : names_read(graph.nodes[index]))
            if (Links* producer = need(name)) {
                producer->consumers.push_back(index);
                ++needed[index].awaited;
            }
    }
    return needed;
}

} // namespace

std::set<std::string> names_read(const NodeDescription& node) {
    std::set<std::string> names(node.inputs.begin(), node.inputs.end());
    for (const auto& [name, attribute] : node.attributes)
        if (const auto* subgraph = std::get_if<std::shared_ptr<GraphDescription>>(&attribute))
            names.merge(outer_names(**subgraph));
    names.erase("");
    return names;
}

std::vector<const NodeDescription*> execution_order(const GraphDescription& graph) {
    std::map<size_t, Links> needed = link_needed_nodes(graph);
    std::set<size_t> ready;
    for (const auto& [index, links] : needed)
        if (links.awaited == 0)
            ready.insert(index);
    std::vector<const NodeDescription*> order;
    while (!ready.empty()) {
        const size_t index = ready.extract(ready.begin()).value();
        order.push_back(&graph.nodes[index]);
        for (const size_t consumer : needed[index].consumers)
            if (--needed[consumer].awaited == 0)
                ready.insert(consumer);
        needed.erase(index);
    }
    if (!needed.empty())
        throw InputError("{}: it depends on a cycle of nodes; export the model again",
                         describe(graph.nodes[needed.begin()->first].origin));
    return order;
}

} // namespace ane::importer
