// SPDX-License-Identifier: MIT
#include "compiler/partition/segments.hpp"

#include <algorithm>

namespace ane::partition {
namespace {

void remove_repeats(std::vector<graph::ValueId>& values) {
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
}

} // namespace

std::vector<Segment> make_segments(const graph::Graph& graph, const Placement& placement) {
    // Even stages are the host's and odd ones the engine's.
    constexpr int64_t given = -1;
    std::vector<int64_t> stage_of(graph.values.size(), given);
    std::vector<Segment> stages;
    const auto export_value = [&](graph::ValueId value) {
        if (stage_of[value] != given)
            stages[stage_of[value]].outputs.push_back(value);
    };

    for (const graph::Node& node : graph.nodes) {
        const bool on_host = placement.on_host(node);
        int64_t stage = 0;
        for (const graph::ValueId input : node.inputs)
            stage = std::max(stage, stage_of[input]);
        if ((stage % 2 == 0) != on_host)
            ++stage;
        stages.resize(std::max<size_t>(stages.size(), stage + 1));
        stages[stage].on_host = on_host;
        stages[stage].nodes.push_back(node);
        stage_of[node.output] = stage;
        for (const graph::ValueId input : node.inputs) {
            if (stage_of[input] != stage && !graph[input].constant) {
                stages[stage].inputs.push_back(input);
                export_value(input);
            }
        }
    }
    for (const graph::Port& output : graph.outputs) {
        export_value(output.value);
        if (output.length)
            export_value(*output.length);
    }

    std::erase_if(stages, [](const Segment& segment) { return segment.nodes.empty(); });
    for (Segment& segment : stages) {
        remove_repeats(segment.inputs);
        remove_repeats(segment.outputs);
    }
    return stages;
}

} // namespace ane::partition
