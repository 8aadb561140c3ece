// SPDX-License-Identifier: MIT
#include "compiler/graph/evaluate.hpp"

#include "compiler/graph/evaluator.hpp"
#include "compiler/graph/host/kernels.hpp"
#include "compiler/graph/shape_rules.hpp"

#include <algorithm>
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

/// `result` holds zeros.
void compute(const Node& node, std::span<const Tensor* const> inputs, Tensor& result,
             unsigned threads) {
    if (element_count(result.shape) == 0)
        return;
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
}

/// Gives this thread's kernels their temporaries for as long as it lasts.
class ScratchScope {
public:
    explicit ScratchScope(std::pmr::memory_resource& memory)
        : outer_(std::exchange(host::scratch_memory(), &memory)) {}
    ScratchScope(const ScratchScope&) = delete;
    ScratchScope& operator=(const ScratchScope&) = delete;
    ~ScratchScope() { host::scratch_memory() = outer_; }

private:
    std::pmr::memory_resource* outer_;
};

} // namespace

Tensor evaluate(const Node& node, std::span<const Tensor* const> inputs, unsigned threads) {
    const Value value = infer_result(node, inputs);
    Tensor result = Tensor::zeros(value.type, value.shape);
    compute(node, inputs, result, threads);
    return result;
}

void Evaluator::run(const Node& node, std::span<const Tensor* const> inputs, Tensor& result,
                    unsigned threads) {
    int64_t elements = element_count(result.shape);
    for (const Tensor* input : inputs)
        elements += element_count(input->shape);
    std::ranges::fill(result.floats, 0);
    std::ranges::fill(result.integers, 0);
    const ScratchScope scope(temporaries_);
    compute(node, inputs, result, threads_for(elements * int64_t{sizeof(float)}) > 1 ? threads : 1);
}

} // namespace ane::graph
