// SPDX-License-Identifier: MIT
#include "compiler/partition/exactness.hpp"

#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <cmath>

namespace ane::partition {
namespace {

using namespace graph;
using namespace rewrite;

/// Whether a rounding error in its input can change the node's result out of all proportion.
bool magnifies_errors(const Graph& graph, const Node& node) {
    using enum Unary::Kind;
    const auto* unary = as<Unary>(node);
    return is_comparison(node) || is_binary(node, Binary::Kind::Mod) ||
           (as<Cast>(node) && !is_float(graph[node.output].type)) ||
           (unary && is_one_of(unary->kind, {Floor, Ceil, Round, Sign, Sin, Cos, Tan, Asin, Acos,
                                             Acosh, Atanh}));
}

/// On the engine a comparison would see rounded numbers, which is worth it only to save a job.
void compare_on_host(const Graph& graph, const Stages& stages, bool engine_only,
                     Placement& placement) {
    for (const Node& node : graph.nodes)
        if ((is_comparison(node) || is_unary(node, Unary::Kind::Sign)) &&
            is_float(graph[node.inputs[0]].type) && (!engine_only || is_nan_test(node)) &&
            !(stages.follows_anchor(node) && stages.precedes_anchor(node)))
            placement.send_to_host(node, "it compares numbers, which the engine would round first");
}

/// Work on a side input also goes first: a host node that had to wait for the job would take all
/// that follows it to the host.
void hoist_exact_work(const Graph& graph, const Stages& stages, Placement& placement) {
    std::vector<bool> needed_exactly(graph.values.size());
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        if (needed_exactly[node->output])
            placement.send_to_host(*node,
                                   "it prepares inputs for a host node, before the engine starts");
        if (placement.on_host(*node) && !stages.follows_anchor(*node) &&
            (needed_exactly[node->output] || magnifies_errors(graph, *node) ||
             stages.meets_anchor(*node)))
            for (const ValueId input : node->inputs)
                needed_exactly[input] = true;
    }
}

bool can_make_nan(const Node& node) {
    return is_unary(node, Unary::Kind::Sqrt) || is_unary(node, Unary::Kind::Log) ||
           is_binary(node, Binary::Kind::Div) || is_binary(node, Binary::Kind::Pow);
}

void test_for_nan_on_host(const Graph& graph, Placement& placement) {
    constexpr std::string_view reason = "the model tests for NaN here, and the engine has none";
    std::vector<const Node*> nan_source(graph.values.size());
    for (const Node& node : graph.nodes) {
        nan_source[node.output] = can_make_nan(node) ? &node : nullptr;
        if (const Node* source = nan_source[node.inputs[0]]; source && is_nan_test(node)) {
            placement.send_to_host(*source, reason);
            placement.send_to_host(node, reason);
        }
    }
}

/// The sums of a quantized layer are such integers.
void scale_integers_on_host(const Graph& graph, Placement& placement) {
    std::vector<bool> is_wide(graph.values.size());
    for (const Node& node : graph.nodes) {
        const ElementType source = graph[node.inputs[0]].type;
        is_wide[node.output] = as<Cast>(node) && !is_float(source) && element_bytes(source) > 2;
        if ((is_binary(node, Binary::Kind::Mul) || is_binary(node, Binary::Kind::Div)) &&
            (is_wide[node.inputs[0]] || is_wide[node.inputs[1]]))
            placement.send_to_host(node, "it scales integers, which may be too large for fp16");
    }
}

/// Whether the node keeps its result from zero by a number that fp16 holds badly, or not at all.
bool has_tiny_floor(const Graph& graph, const Node& node) {
    const auto is_tiny = [](float x) { return x > 0 && x < half_min_normal; };
    if (is_unary(node, Unary::Kind::Clip))
        return is_tiny(as<Unary>(node)->alpha);
    return (is_binary(node, Binary::Kind::Add) || is_binary(node, Binary::Kind::Max)) &&
           std::ranges::any_of(node.inputs, [&](ValueId id) {
               return graph[id].constant &&
                      std::ranges::all_of(graph[id].constant->floats, is_tiny);
           });
}

std::vector<bool> floored_values(const Graph& graph) {
    std::vector<bool> floored(graph.values.size());
    const auto passes_on = [&](const Node& node) {
        if (is_binary(node, Binary::Kind::Mul))
            return std::ranges::any_of(node.inputs, [&](ValueId id) { return floored[id]; }) &&
                   std::ranges::any_of(node.inputs,
                                       [&](ValueId id) { return !!graph[id].constant; });
        return (only_moves_data(node) || is_unary(node, Unary::Kind::Sqrt) ||
                is_unary(node, Unary::Kind::Reciprocal)) &&
               floored[node.inputs[0]];
    };
    for (const Node& node : graph.nodes)
        floored[node.output] = has_tiny_floor(graph, node) || passes_on(node);
    return floored;
}

/// As in an overlap score, which is 1 for two empty sets. On the engine that would be 0 * inf.
void divide_epsilons_on_host(const Graph& graph, Placement& placement) {
    const std::vector floored = floored_values(graph);
    for (const Node& node : graph.nodes)
        if ((is_binary(node, Binary::Kind::Div) || is_binary(node, Binary::Kind::Mul)) &&
            node.inputs[0] != node.inputs[1] && floored[node.inputs[0]] && floored[node.inputs[1]])
            placement.send_to_host(node, "both sides have an epsilon, which fp16 would lose");
}

} // namespace

// Where the engine has 0 * inf, which is 0, the host would have 0 / 0.
void keep_floors_with_host(const Graph& graph, Placement& placement) {
    const std::vector floored = floored_values(graph);
    std::vector<bool> read_on_host(graph.values.size());
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        if (floored[node->output] && read_on_host[node->output])
            placement.send_to_host(*node, "a host node needs its epsilon, which fp16 would lose");
        for (const ValueId input : node->inputs)
            read_on_host[input] = read_on_host[input] || placement.on_host(*node);
    }
}

void place_for_exactness(const Graph& graph, const Stages& stages, bool engine_only,
                         Placement& placement) {
    test_for_nan_on_host(graph, placement);
    compare_on_host(graph, stages, engine_only, placement);
    scale_integers_on_host(graph, placement);
    divide_epsilons_on_host(graph, placement);
    hoist_exact_work(graph, stages, placement);
}

} // namespace ane::partition
