// SPDX-License-Identifier: MIT
#include "compiler/partition/stages.hpp"

#include <algorithm>

namespace ane::partition {
namespace {

using namespace graph;

std::vector<bool> find_anchors(const Graph& graph, const Placement& placement) {
    std::vector<std::pair<int64_t, ValueId>> layers;
    int64_t total = 0;
    for (const Node& node : graph.nodes)
        if (const int64_t work = multiply_adds(graph, node); work > 0 && !placement.on_host(node)) {
            layers.emplace_back(work, node.output);
            total += work;
        }
    std::ranges::sort(layers);
    std::vector<bool> anchors(graph.values.size());
    int64_t lightest = 0;
    for (const auto& [work, result] : layers)
        anchors[result] = (lightest += work) > total / 100;
    return anchors;
}

int64_t stage_of_inputs(const Node& node, std::span<const int64_t> stage_of) {
    int64_t stage = 0;
    for (const ValueId input : node.inputs)
        stage = std::max(stage, stage_of[input]);
    return stage;
}

bool is_for_host(int64_t stage) {
    return stage % 2 == 0;
}

} // namespace

int64_t earliest_stage(const Node& node, std::span<const int64_t> stage_of, bool on_host) {
    const int64_t stage = stage_of_inputs(node, stage_of);
    return is_for_host(stage) == on_host ? stage : stage + 1;
}

Stages::Stages(const Graph& graph, const Placement& placement)
    : graph_(graph), anchors_(find_anchors(graph, placement)), follows_(anchors_),
      precedes_(anchors_), meets_(anchors_) {
    for (const Node& node : graph.nodes)
        for (const ValueId input : node.inputs)
            follows_[node.output] = follows_[node.output] || follows_[input];
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
        for (const ValueId input : node->inputs) {
            precedes_[input] = precedes_[input] || precedes_[node->output];
            meets_[input] = meets_[input] || meets_[node->output] || follows_[node->output];
        }
}

std::vector<int64_t> Stages::latest_stages(const Placement& placement) const {
    const auto is_bound = [&](const Node& node) {
        return placement.on_host(node) || anchors_[node.output];
    };
    std::vector<int64_t> stages(graph_.values.size());
    int64_t last = 2;
    for (const Node& node : graph_.nodes) {
        stages[node.output] = is_bound(node) ? earliest_stage(node, stages, placement.on_host(node))
                                             : stage_of_inputs(node, stages);
        if (!is_for_host(stages[node.output]))
            last = std::max(last, stages[node.output] + 1);
    }
    std::ranges::fill(stages, last);
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
        int64_t& stage = stages[node->output];
        if (is_bound(*node) && is_for_host(stage) != placement.on_host(*node))
            --stage;
        for (const ValueId input : node->inputs)
            stages[input] = std::min(stages[input], stage);
    }
    return stages;
}

std::vector<const Node*> Stages::left_to_host(const Placement& placement) const {
    const std::vector latest = latest_stages(placement);
    std::vector<int64_t> stages(graph_.values.size());
    std::vector<const Node*> left;
    for (const Node& node : graph_.nodes) {
        int64_t& stage = stages[node.output];
        stage = earliest_stage(node, stages, placement.on_host(node));
        if (stage > latest[node.output]) {
            --stage;
            left.push_back(&node);
        }
    }
    return left;
}

} // namespace ane::partition
