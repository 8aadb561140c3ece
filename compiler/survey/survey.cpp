// SPDX-License-Identifier: MIT
#include "compiler/survey/survey.hpp"

#include "compiler/onnx/graph_importer.hpp"
#include "compiler/onnx/operator_table.hpp"
#include "compiler/partition/placement.hpp"
#include "compiler/precision/precision.hpp"
#include "compiler/rewrite/patterns.hpp"

#include <algorithm>

namespace ane::survey {
namespace {

using graph::element_count;
using graph::Graph;
using graph::Node;
using importer::Operator;

/// In multiply-adds and floats computed. Embeddings, masks and positions stay well below it.
constexpr int64_t heavy_host_work = int64_t{1} << 20;

int64_t work_of(const Graph& graph, const Node& node) {
    if (const int64_t products = multiply_adds(graph, node))
        return products;
    int64_t elements = element_count(graph[node.output].shape);
    if (rewrite::only_moves_data(node) || !is_float(graph[node.inputs[0]].type))
        return 0;
    for (const graph::ValueId input : node.inputs)
        elements = std::max(elements, element_count(graph[input].shape));
    return elements;
}

void judge_by_operator(const Operator& op, Verdict& verdict) {
    if (!importer::is_layer(op))
        return;
    if (op.place == importer::Place::Host) {
        verdict.support = Support::HeavyOnHost;
        verdict.reason = "the engine computes only in floating point";
    } else {
        verdict.support = Support::Layer;
    }
}

void judge_by_steps(const Operator& op, const Graph& graph, std::span<const Node> steps,
                    const partition::Placement& placement, Verdict& verdict) {
    bool computes = false;
    bool multiplies = false;
    int64_t host_work = 0;
    std::string host_reason;
    for (const Node& step : steps) {
        if (!placement.on_host(step)) {
            computes = computes || !rewrite::only_moves_data(step);
            multiplies = multiplies || multiply_adds(graph, step) > 0;
        } else if (const int64_t work = work_of(graph, step); work > host_work) {
            host_work = work;
            host_reason = placement.reason(step);
        }
    }
    if (importer::is_layer(op) && (multiplies || op.place == importer::Place::Host)) {
        judge_by_operator(op, verdict);
    } else if (host_work > heavy_host_work) {
        verdict.support = Support::HeavyOnHost;
        verdict.reason = host_reason;
    } else if (computes) {
        verdict.support = Support::Arithmetic;
    }
}

partition::Placement place(Graph graph) {
    precision::saturate_masks(graph, [](const Node&) { return true; });
    return partition::place_by_constraints(graph, {});
}

struct Findings {
    std::vector<Verdict> verdicts;
    bool guessed_a_size = false;
};

Findings judge_at(const importer::Document& document, importer::TrialSizes sizes) {
    importer::Trial trial(document.graph, sizes);
    Graph graph = importer::try_import(document, trial);
    partition::number_steps(graph);
    const partition::Placement placement = place(graph);
    const auto step_at = [&](graph::ValueId value) {
        return std::ranges::lower_bound(graph.nodes, value, {}, &Node::output);
    };
    Findings findings = {.guessed_a_size = trial.guessed_a_size};
    for (const importer::NodeDescription& node : document.graph.nodes) {
        const importer::Outcome& outcome = trial.outcomes[&node];
        Verdict verdict = {node.origin, Support::Light, outcome.tried,
                           outcome.tried ? outcome.refusal : trial.refusal_untried(node)};
        const Operator* op = importer::find_operator(node.origin.op);
        if (!verdict.reason.empty())
            verdict.support = Support::Refused;
        else if (outcome.tried)
            judge_by_steps(*op, graph, {step_at(outcome.first), step_at(outcome.end)}, placement,
                           verdict);
        else
            judge_by_operator(*op, verdict);
        findings.verdicts.push_back(std::move(verdict));
    }
    return findings;
}

} // namespace

size_t count_nodes(const importer::Model& model) {
    return model.document().graph.nodes.size();
}

std::vector<Verdict> judge_nodes(const importer::Model& model) {
    const importer::Document& document = model.document();
    auto [verdicts, guessed_a_size] = judge_at(document, {1, 64});
    const auto failed = [](const Verdict& v) { return v.tried && v.support == Support::Refused; };
    if (!guessed_a_size || std::ranges::none_of(verdicts, failed))
        return verdicts;

    // A refusal may be the fault of the guessed sizes. It stands if others give the same words.
    const std::vector second = judge_at(document, {2, 224}).verdicts;
    const importer::Trial untried(document.graph, {});
    for (size_t i = 0; i < verdicts.size(); ++i) {
        Verdict& verdict = verdicts[i];
        if (!failed(verdict) || verdict.reason == second[i].reason)
            continue;
        if (!failed(second[i])) {
            verdict = second[i];
        } else if (untried.refusal_untried(document.graph.nodes[i]).empty()) {
            verdict = {verdict.node};
            judge_by_operator(*importer::find_operator(verdict.node.op), verdict);
        }
    }
    return verdicts;
}

} // namespace ane::survey
