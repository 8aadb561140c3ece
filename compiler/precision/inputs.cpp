// SPDX-License-Identifier: MIT
#include "compiler/precision/inputs.hpp"

#include "compiler/graph/evaluate.hpp"
#include "compiler/graph/summary.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <cmath>

namespace ane::precision {
namespace {

using namespace graph;
using namespace rewrite;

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
    graph.outputs.clear();
    return graph;
}

bool has_nan(const Tensor* tensor) {
    return !tensor->floats.summary().finite &&
           std::ranges::any_of(tensor->floats, [](float x) { return std::isnan(x); });
}

} // namespace

InputFindings::InputFindings(const Graph& graph, std::span<const Sample> samples)
    : front_(samples.empty() ? Graph() : before_any_layer(graph)), cancels_(graph.values.size()),
      meets_nan_(graph.values.size()), oversized_(graph.values.size()) {
    const auto observe = [&](const Node& node, auto inputs, const Tensor& result) {
        const bool subtracts = as<Softmax>(node) || is_binary(node, Binary::Kind::Sub) ||
                               is_binary(node, Binary::Kind::Add);
        if (subtracts && suffers_from_rounding(node, inputs, result))
            cancels_[node.output] = true;
        if (has_nan(&result) || std::ranges::any_of(inputs, has_nan) ||
            std::ranges::any_of(node.inputs, [&](ValueId id) { return bool(meets_nan_[id]); }))
            meets_nan_[node.output] = true;
        if (std::ranges::any_of(result.floats, overflows_half))
            oversized_[node.output] = true;
    };
    for (const Sample& sample : samples)
        evaluate_on(front_, sample, observe);
    for (auto node = front_.nodes.rbegin(); node != front_.nodes.rend(); ++node)
        for (const ValueId input : node->inputs)
            cancels_[input] = cancels_[input] || cancels_[node->output];
}

void InputFindings::evict(partition::Placement& placement) const {
    std::vector<bool> too_large_to_hand_over(oversized_.size());
    for (const Node& node : front_.nodes) {
        if (cancels_[node.output])
            placement.send_to_host(node, "these inputs are large and close together, and fp16 "
                                         "would lose their differences");
        if (meets_nan_[node.output])
            placement.send_to_host(node, "it meets a NaN on these inputs, and the engine has none");
        for (const ValueId input : node.inputs)
            if (too_large_to_hand_over[input])
                placement.send_to_host(node, "on these inputs it reads a host result beyond 65504");
        too_large_to_hand_over[node.output] = placement.on_host(node) && oversized_[node.output];
    }
}

} // namespace ane::precision
