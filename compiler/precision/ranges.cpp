// SPDX-License-Identifier: MIT
#include "compiler/precision/ranges.hpp"

#include "compiler/graph/evaluate.hpp"
#include "compiler/support/error.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace ane::precision {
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

float range_of(const Tensor& tensor) {
    // Magnitudes order as their bits do, and a loop over integers becomes vector code.
    constexpr auto masked = std::bit_cast<int32_t>(mask_level) & INT32_MAX;
    constexpr auto infinite = std::bit_cast<int32_t>(std::numeric_limits<float>::infinity());
    int32_t range = 0;
    for (const float value : tensor.floats) {
        const auto bits = std::bit_cast<int32_t>(value);
        const int32_t magnitude = bits & INT32_MAX;
        const int32_t counts = magnitude < (bits < 0 ? masked : infinite);
        range = std::max(range, magnitude & -counts);
    }
    return std::bit_cast<float>(range);
}

} // namespace

void evaluate_on(const Graph& graph, const Sample& sample, const Observer& observe) {
    NamedTensors inputs;
    for (const Port& input : graph.inputs)
        inputs[input.name] = sample_of(graph, input, sample);
    interpret(graph, std::move(inputs), [&](const Node& node, auto operands, Tensor& result) {
        observe(node, operands, result);
        // On the engine, inf - inf and 0 * inf are 0, and masks rely on that.
        for (float& x : result.floats)
            x = std::isnan(x) ? 0 : x;
    });
}

std::vector<float> measure_ranges(const Graph& graph, std::span<const Sample> samples) {
    std::vector<float> ranges(samples.empty() ? 0 : graph.values.size());
    const auto widen = [&](ValueId id, const Tensor& tensor) {
        ranges[id] = std::max(ranges[id], range_of(tensor));
    };
    for (const Sample& sample : samples) {
        for (const Port& input : graph.inputs)
            widen(input.value, sample_of(graph, input, sample));
        evaluate_on(graph, sample, [&](const Node& node, auto /*inputs*/, const Tensor& result) {
            widen(node.output, result);
        });
    }
    return ranges;
}

} // namespace ane::precision
