// SPDX-License-Identifier: MIT
#include "compiler/partition/placement.hpp"

#include "compiler/partition/constraints.hpp"
#include "compiler/partition/exactness.hpp"
#include "compiler/partition/stages.hpp"
#include "compiler/rewrite/patterns.hpp"

#include <algorithm>

namespace ane::partition {
namespace {

using namespace graph;
using namespace rewrite;

/// Marks the values that connect to a node that `is_source` through nodes that `conducts`, looking
/// both upstream and downstream.
template <typename Source, typename Conducts>
std::vector<bool> connected_values(const Graph& graph, Source is_source, Conducts conducts) {
    std::vector<bool> marked(graph.values.size());
    const auto is_marked = [&](ValueId id) { return bool(marked[id]); };
    const auto visit = [&](const Node& node) {
        const bool touched = marked[node.output] || std::ranges::any_of(node.inputs, is_marked);
        if (!is_source(node) && !(touched && conducts(node)))
            return;
        marked[node.output] = true;
        for (const ValueId input : node.inputs)
            marked[input] = !graph[input].constant;
    };
    std::for_each(graph.nodes.begin(), graph.nodes.end(), visit);
    std::for_each(graph.nodes.rbegin(), graph.nodes.rend(), visit);
    return marked;
}

/// A trip to the engine only to rearrange the host's data would cost a job and round it to fp16.
void keep_movement_with_host(const Graph& graph, Placement& placement) {
    const auto on_host = [&](const Node& node) { return placement.on_host(node); };
    const auto moves = [&](const Node& node) { return !on_host(node) && only_moves_data(node); };
    const auto computes = [&](const Node& node) { return !on_host(node) && !moves(node); };
    const std::vector<bool> near_engine = connected_values(graph, computes, moves);
    for (const Node& node : graph.nodes)
        if (is_any<Cast>(node) && !near_engine[node.output])
            placement.send_to_host(node, "it only converts a type, and the engine has only fp16");
    const std::vector<bool> near_host = connected_values(graph, on_host, moves);
    for (const Node& node : graph.nodes)
        if (near_host[node.output] && !near_engine[node.output])
            placement.send_to_host(node, "it only rearranges data for other host nodes");
}

} // namespace

void number_steps(Graph& graph) {
    uint32_t step = 0;
    for (Node& node : graph.nodes)
        node.origin.step = step++;
}

Placement place_by_constraints(const Graph& graph, Placement placement) {
    for (const Node& node : graph.nodes)
        for (const Constraint& constraint : engine_constraints())
            if (!placement.on_host(node) && !constraint.holds(graph, node))
                placement.send_to_host(node, constraint.sentence);
    return placement;
}

Placement place_by_preference(const Graph& graph, Placement placement, bool engine_only) {
    const Stages stages(graph, placement);
    place_for_exactness(graph, stages, engine_only, placement);
    for (const Node* node : stages.left_to_host(placement))
        placement.send_to_host(*node, "it is light work beside host nodes, and on the engine it "
                                      "would take a job of its own");
    keep_floors_with_host(graph, placement);
    keep_movement_with_host(graph, placement);
    return placement;
}

} // namespace ane::partition
