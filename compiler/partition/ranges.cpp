// SPDX-License-Identifier: MIT
#include "compiler/partition/ranges.hpp"

#include "compiler/graph/evaluate.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <utility>

namespace ane::partition {
namespace {

using namespace graph;

Tensor sample_of(const Graph& graph, const Port& input, const Sample& sample) {
    const auto found = sample.find(input.name);
    if (found == sample.end())
        throw InputError("calibration needs a sample of input '{}' too", input.name);
    const Value& value = graph[input.value];
    if (found->second.shape != value.shape)
        throw InputError("the calibration sample of input '{}' has shape {}, not {}", input.name,
                         to_string(found->second.shape), to_string(value.shape));
    const Node cast = {.op = Cast{value.type}};
    return evaluate(cast, std::array{&found->second});
}

void widen_ranges(const Graph& graph, const Sample& sample, std::vector<float>& ranges) {
    std::vector<int64_t> readers_left(graph.values.size());
    for (const Node& node : graph.nodes)
        for (const ValueId input : node.inputs)
            ++readers_left[input];

    std::vector<Tensor> live(graph.values.size());
    const auto record = [&](ValueId id, Tensor tensor) {
        ranges[id] = std::max(ranges[id], rewrite::largest_magnitude(tensor.floats));
        live[id] = std::move(tensor);
    };
    for (const Port& input : graph.inputs)
        record(input.value, sample_of(graph, input, sample));
    for (Node node : graph.nodes) {
        const std::optional activation = std::exchange(node.activation, std::nullopt);
        std::vector<const Tensor*> inputs;
        inputs.reserve(node.inputs.size());
        for (const ValueId input : node.inputs)
            inputs.push_back(graph[input].constant ? graph[input].constant.get() : &live[input]);
        record(node.output, evaluate(node, inputs));
        if (activation)
            live[node.output] =
                evaluate({.op = *activation}, std::array<const Tensor*, 1>{&live[node.output]});
        for (const ValueId input : node.inputs)
            if (--readers_left[input] == 0)
                live[input] = {};
    }
}

} // namespace

std::vector<float> measure_ranges(const Graph& graph, std::span<const Sample> samples) {
    std::vector<float> ranges(samples.empty() ? 0 : graph.values.size());
    for (const Sample& sample : samples)
        widen_ranges(graph, sample, ranges);
    return ranges;
}

} // namespace ane::partition
