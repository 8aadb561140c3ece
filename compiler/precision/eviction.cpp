// SPDX-License-Identifier: MIT
#include "compiler/precision/eviction.hpp"

#include "compiler/graph/evaluate.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ane::precision {
namespace {

using namespace graph;
using namespace rewrite;

/// The magnitude at which the node overflows on the engine; 0 if it does not.
float overflowing_value(const Node& node, std::span<const float> ranges, bool sums_get_scaled) {
    const auto* conv = as<Conv>(node);
    const float sum = ranges[node.output] / (conv ? conv->scale : 1);
    if (is_any<Conv, MatMul>(node) && !sums_get_scaled && sum >= target::accumulator_limit)
        return sum;
    // How wide the planar engine's squares are is unknown.
    const bool squares = is_mean_square(node);
    float reached = ranges[node.output];
    for (const ValueId input : node.inputs)
        reached = std::max(reached, squares ? ranges[input] * ranges[input] : ranges[input]);
    return reached > half_max ? reached : 0;
}

/// Whether rounding the inputs to fp16's 11 bits changes the result by over 2%, in the L2 norm.
bool suffers_from_rounding(const Node& node, std::span<const Tensor* const> inputs,
                           const Tensor& result) {
    std::vector<Tensor> rounded(inputs.size());
    std::vector<const Tensor*> pointers;
    for (size_t i = 0; i < inputs.size(); ++i) {
        rounded[i] = *inputs[i];
        for (float& value : rounded[i].floats)
            if (std::abs(value) >= half_min_normal && std::abs(value) <= half_max)
                value = from_half(to_half(value));
        pointers.push_back(&rounded[i]);
    }
    const Tensor changed = evaluate(node, pointers);
    double error = 0;
    double size = 0;
    for (size_t i = 0; i < result.floats.size(); ++i) {
        error += std::pow(double(changed.floats[i]) - result.floats[i], 2);
        size += std::pow(double(result.floats[i]), 2);
    }
    return std::sqrt(error) > 0.02 * std::sqrt(size);
}

Graph before_any_layer(Graph graph) {
    std::vector<bool> rounded(graph.values.size());
    for (const Node& node : graph.nodes) {
        rounded[node.output] = is_any<Conv, MatMul>(node);
        for (const ValueId input : node.inputs)
            rounded[node.output] = rounded[node.output] || rounded[input];
    }
    std::erase_if(graph.nodes, [&](const Node& node) { return bool(rounded[node.output]); });
    return graph;
}

bool has_nan(const Tensor* tensor) {
    return std::ranges::any_of(tensor->floats, [](float x) { return std::isnan(x); });
}

} // namespace

void evict_for_inputs(const Graph& graph, std::span<const Sample> samples,
                      partition::Placement& placement) {
    const Graph front = before_any_layer(graph);
    std::vector<bool> sensitive(graph.values.size());
    std::vector<bool> unheld(graph.values.size());
    for (const Sample& sample : samples)
        evaluate_on(front, sample, [&](const Node& node, auto inputs, const Tensor& result) {
            const bool subtracts = as<Softmax>(node) || is_binary(node, Binary::Kind::Sub) ||
                                   is_binary(node, Binary::Kind::Add);
            if (subtracts && suffers_from_rounding(node, inputs, result))
                sensitive[node.output] = true;
            const auto is_unheld = [&](ValueId id) { return bool(unheld[id]); };
            const bool overflows = as<Reduce>(node) &&
                                   largest_magnitude(result.floats) > half_max &&
                                   largest_magnitude(inputs[0]->floats) <= half_max;
            if (overflows || has_nan(&result) || std::ranges::any_of(inputs, has_nan) ||
                std::ranges::any_of(node.inputs, is_unheld)) {
                unheld[node.output] = true;
                placement.send_to_host(node, "on these inputs it depends on a NaN, or on a sum "
                                             "beyond 65504, and the engine holds neither");
            }
        });
    for (auto node = front.nodes.rbegin(); node != front.nodes.rend(); ++node) {
        if (!sensitive[node->output])
            continue;
        placement.send_to_host(*node, "these inputs are large and close together, and fp16 would "
                                      "lose their differences");
        for (const ValueId input : node->inputs)
            sensitive[input] = true;
    }
}

bool evict_overflows(const Graph& legal, std::span<const float> ranges,
                     const partition::Placement& placement, bool sums_get_scaled,
                     partition::Placement& evicted) {
    bool found = false;
    for (const Node& node : legal.nodes) {
        const float reached = ranges.empty() || placement.on_host(node)
                                  ? 0
                                  : overflowing_value(node, ranges, sums_get_scaled);
        if (reached != 0) {
            evicted.send_to_host(
                node, fmt::format("a value reaches {:g} on the calibration inputs, which would "
                                  "overflow on the engine",
                                  reached));
            found = true;
        }
    }
    return found;
}

} // namespace ane::precision
