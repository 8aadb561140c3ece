// SPDX-License-Identifier: MIT
// A run goes in stages: ONNX Runtime's nodes of a stage, and then that stage's subgraph.
#include "libane/onnxruntime/partition.hpp"

#include <algorithm>

namespace ane::ort {
namespace {

/// True of anchors too.
std::vector<bool> find_followers_of_anchors(const Graph& graph, const std::vector<Role>& roles) {
    std::vector<bool> follows(roles.size());
    for (size_t node = 0; node < roles.size(); ++node)
        follows[node] = roles[node] == Role::Anchor ||
                        std::ranges::any_of(graph.nodes[node].producers,
                                            [&](size_t producer) { return follows[producer]; });
    return follows;
}

/// Work that follows an anchor goes as early as it can. What comes before any, as a mask does, goes
/// with its first reader, or is left if ONNX Runtime reads it: then it never adds a stage.
std::vector<size_t> assign_stages(const Graph& graph, std::vector<Role>& roles) {
    const std::vector follows = find_followers_of_anchors(graph, roles);
    const auto is_left = [&](size_t node) { return roles[node] == Role::Left; };
    std::vector<size_t> stages(roles.size());
    for (size_t node = 0; node < roles.size(); ++node)
        for (const size_t producer : graph.nodes[node].producers) {
            const bool leaves = follows[producer] && !is_left(producer) && is_left(node);
            stages[node] = std::max(stages[node], stages[producer] + leaves);
        }
    for (size_t node = roles.size(); node-- > 0;) {
        const std::vector<size_t>& readers = graph.nodes[node].consumers;
        if (follows[node] || readers.empty())
            continue;
        if (std::ranges::any_of(readers, is_left))
            roles[node] = Role::Left;
        stages[node] = stages[std::ranges::min(readers, {}, [&](size_t x) { return stages[x]; })];
    }
    return stages;
}

/// Of each stage, the anchors and what is joined to them.
std::vector<NodeSet> gather(const Graph& graph, std::vector<Role> roles) {
    const std::vector stages = assign_stages(graph, roles);
    std::map<size_t, NodeSet> by_stage;
    std::vector<size_t> reached;
    for (size_t node = 0; node < roles.size(); ++node)
        if (roles[node] == Role::Anchor)
            reached.push_back(node);
    while (!reached.empty()) {
        const size_t node = reached.back();
        reached.pop_back();
        by_stage[stages[node]].push_back(node);
        for (const auto* side : {&graph.nodes[node].producers, &graph.nodes[node].consumers})
            for (const size_t neighbour : *side)
                if (roles[neighbour] == Role::Optional && stages[neighbour] == stages[node]) {
                    roles[neighbour] = Role::Anchor;
                    reached.push_back(neighbour);
                }
    }
    std::vector<NodeSet> subgraphs;
    for (auto& [stage, members] : by_stage) {
        std::ranges::sort(members);
        if (!graph.boundary_of(members).outputs.empty())
            subgraphs.push_back(std::move(members));
    }
    return subgraphs;
}

/// A sequence, say, must stay on one side. Returns whether any node was given up for that.
bool leave_what_cannot_cross(const Graph& graph, const NodeSet& members, std::vector<Role>& roles) {
    const Boundary boundary = graph.boundary_of(members);
    bool changed = false;
    for (const auto* side : {&boundary.inputs, &boundary.outputs})
        for (const Value* value : *side) {
            if (value->can_cross())
                continue;
            changed = true;
            if (value->producer)
                roles[*value->producer] = Role::Left;
            for (const size_t consumer : value->consumers)
                roles[consumer] = Role::Left;
        }
    return changed;
}

} // namespace

std::vector<NodeSet> partition(const Graph& graph, std::vector<Role> roles) {
    while (true) {
        std::vector subgraphs = gather(graph, roles);
        bool changed = false;
        for (const NodeSet& members : subgraphs)
            changed = leave_what_cannot_cross(graph, members, roles) || changed;
        if (!changed)
            return subgraphs;
    }
}

} // namespace ane::ort
