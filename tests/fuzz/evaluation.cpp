// SPDX-License-Identifier: MIT
#include "tests/fuzz/evaluation.hpp"

#include "compiler/graph/evaluate.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <map>

namespace ane::fuzz {
namespace {

constexpr int64_t most_elements = 1024;
constexpr size_t most_nodes = 64;

graph::Tensor made_up(const graph::Value& value) {
    graph::Tensor tensor = graph::Tensor::zeros(value.type, value.shape);
    for (size_t i = 0; i < tensor.floats.size(); ++i)
        tensor.floats[i] = static_cast<float>(i % 7) - 2.5F;
    for (size_t i = 0; i < tensor.integers.size(); ++i)
        tensor.integers[i] = static_cast<int64_t>(i % 2);
    return tensor;
}

} // namespace

void evaluate_small_nodes(std::span<const graph::Value> values,
                          std::span<const graph::Node> nodes) {
    const auto is_small = [&](graph::ValueId id) {
        return graph::element_count(values[id].shape) <= most_elements;
    };
    std::map<graph::ValueId, graph::Tensor> known;
    const auto operand = [&](graph::ValueId id) -> const graph::Tensor* {
        if (values[id].constant)
            return values[id].constant.get();
        if (!known.contains(id))
            known[id] = made_up(values[id]);
        return &known[id];
    };
    for (const graph::Node& node : nodes.first(std::min(nodes.size(), most_nodes))) {
        if (!is_small(node.output) || !std::ranges::all_of(node.inputs, is_small))
            continue;
        std::vector<const graph::Tensor*> operands(node.inputs.size());
        std::ranges::transform(node.inputs, operands.begin(), operand);
        try {
            const graph::Tensor& result = known[node.output] = graph::evaluate(node, operands);
            ensure(result.shape == values[node.output].shape, "a result has its declared shape");
        } catch (const InputError&) {
            continue; // Such as an index out of range, which is no fault of the node's.
        }
    }
}

} // namespace ane::fuzz
