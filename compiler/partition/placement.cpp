// SPDX-License-Identifier: MIT
#include "compiler/partition/placement.hpp"

#include "compiler/partition/constraints.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ane::partition {
namespace {

using namespace graph;
using rewrite::is_any;

/// The magnitude at which the node overflows on the engine; 0 if it does not.
float overflowing_value(const Node& node, std::span<const float> ranges) {
    const auto* conv = rewrite::as<Conv>(node);
    const float sum = ranges[node.output] / (conv ? conv->scale : 1);
    if (is_any<Conv, MatMul>(node) && sum >= target::accumulator_limit)
        return sum;
    // How wide the planar engine's squares are is unknown.
    const auto* reduce = rewrite::as<Reduce>(node);
    const bool squares = reduce && reduce->kind == Reduce::Kind::MeanSquare;
    float reached = ranges[node.output];
    for (const ValueId input : node.inputs)
        reached = std::max(reached, squares ? ranges[input] * ranges[input] : ranges[input]);
    return reached > half_max ? reached : 0;
}

bool only_moves_data(const Node& node) {
    return is_any<Concat, Slice, Transpose, Reshape, Pad, Cast>(node);
}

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

bool evict_overflows(const Graph& legal, std::span<const float> ranges, Placement& placement) {
    bool evicted = false;
    for (const Node& node : legal.nodes) {
        const float reached =
            ranges.empty() || placement.on_host(node) ? 0 : overflowing_value(node, ranges);
        if (reached != 0) {
            placement.send_to_host(
                node, fmt::format("a value reaches {:g} on the calibration inputs, which would "
                                  "overflow on the engine",
                                  reached));
            evicted = true;
        }
    }
    return evicted;
}

Placement place(const Graph& graph, Placement placement) {
    for (const Node& node : graph.nodes)
        for (const Constraint& constraint : engine_constraints())
            if (!placement.on_host(node) && !constraint.holds(graph, node))
                placement.send_to_host(node, constraint.sentence);
    keep_movement_with_host(graph, placement);
    return placement;
}

} // namespace ane::partition
