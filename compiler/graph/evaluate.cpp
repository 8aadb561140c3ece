// SPDX-License-Identifier: MIT
#include "compiler/graph/evaluate.hpp"

#include "compiler/graph/host/kernels.hpp"
#include "compiler/graph/shape_rules.hpp"

#include <utility>

namespace ane::graph {
namespace {

Value infer_result(const Node& node, std::span<const Tensor* const> inputs) {
    std::vector<Value> values(inputs.size());
    std::vector<const Value*> operands(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
        values[i] = {{}, inputs[i]->type, inputs[i]->shape, nullptr};
        operands[i] = &values[i];
    }
    return infer(node, operands);
}

} // namespace

Tensor evaluate(const Node& node, std::span<const Tensor* const> inputs, unsigned threads) {
    const Value value = infer_result(node, inputs);
    Tensor result = Tensor::zeros(value.type, value.shape);
    if (element_count(result.shape) == 0)
        return result;
    const auto wrap_integers = [&] {
        for (int64_t& element : result.integers)
            element = wrap(result.type, element);
    };
    std::visit([&](const auto& op) { host::run(op, {inputs, result, threads}); }, node.op);
    wrap_integers();
    if (node.activation) {
        host::run(*node.activation, {std::array{&std::as_const(result)}, result, threads});
        wrap_integers();
    }
    return result;
}

} // namespace ane::graph
