// SPDX-License-Identifier: MIT
#include "compiler/graph/interpret.hpp"

#include "compiler/graph/evaluate.hpp"
#include "compiler/support/file.hpp"
#include "compiler/support/parallel.hpp"

#include <algorithm>
#include <utility>

namespace ane::graph {

NamedTensors interpret(const Graph& graph, NamedTensors inputs, const Observer& observe) {
    std::vector<int64_t> readers_left(graph.values.size());
    for (const Node& node : graph.nodes)
        for (const ValueId input : node.inputs)
            ++readers_left[input];
    for (const Port& output : graph.outputs)
        ++readers_left[output.value];

    std::vector<Tensor> live(graph.values.size());
    const auto find = [&](ValueId id) -> const Tensor* {
        return graph[id].constant ? graph[id].constant.get() : &live[id];
    };
    for (const Port& input : graph.inputs)
        live[input.value] = std::move(inputs.at(input.name));
    for (Node node : graph.nodes) {
        std::vector<const Tensor*> operands(node.inputs.size());
        std::ranges::transform(node.inputs, operands.begin(), find);
        const std::optional activation = std::exchange(node.activation, std::nullopt);
        const unsigned threads = threads_for(multiply_adds(graph, node) / 8 +
                                             4 * element_count(graph[node.output].shape));
        Tensor& result = live[node.output];
        result = concerning(fmt::format("node '{}' ({})", node.origin.name, node.origin.op),
                            [&] { return evaluate(node, operands, threads); });
        observe(node, operands, result);
        if (activation)
            result = evaluate({.op = *activation}, std::array<const Tensor*, 1>{&result}, threads);
        for (const ValueId input : node.inputs)
            if (--readers_left[input] == 0)
                live[input] = {};
        if (readers_left[node.output] == 0)
            result = {};
    }
    NamedTensors outputs;
    for (const Port& output : graph.outputs)
        outputs[output.name] = *find(output.value);
    return outputs;
}

} // namespace ane::graph
