// SPDX-License-Identifier: MIT
#include "compiler/graph/graph.hpp"

#include "compiler/graph/allowance.hpp"
#include "compiler/graph/demand.hpp"
#include "compiler/graph/evaluate.hpp"
#include "compiler/graph/float_view.hpp"
#include "compiler/graph/shape_rules.hpp"
#include "compiler/graph/view_folding.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>

namespace ane::graph {
namespace {

/// Counts what rewrites have replaced, too.
constexpr size_t most_values = size_t{1} << 22;
/// Of making an operation, whatever its tensors.
constexpr int64_t steps_per_operation = 512;

ValueId append(Graph& graph, Value value) {
    if (graph.values.size() >= most_values)
        throw InputError("the model expands to too many operations and constants: the limit is {}; "
                         "shorten its loops, or split it",
                         most_values);
    graph.values.push_back(std::move(value));
    return static_cast<ValueId>(graph.values.size() - 1);
}

Tensor fold(const Graph& graph, const Node& node, std::span<const Value* const> operands,
            const Value& result) {
    const Shape& shape = result.shape;
    std::vector<const Tensor*> tensors;
    int64_t given = 0;
    for (const Value* operand : operands) {
        tensors.push_back(operand->constant.get());
        given += element_count(operand->shape);
    }
    if (const std::optional view = fold_as_view(node, tensors))
        return {tensors[0]->type, shape, *view};
    if (element_count(shape) > given)
        check_generated(shape);
    check_room(host_bytes(result.type, shape));
    spend(steps_of(node, graph.values, shape));
    return evaluate(node, tensors);
}

} // namespace

void check_generated(const Shape& shape) {
    constexpr int64_t limit = int64_t{1} << 27;
    if (element_count(shape) > limit)
        throw InputError(
            "a constant of shape {} is too large to generate; the limit is {} elements",
            to_string(shape), limit);
}

ValueId Graph::add_input(const std::string& name, ElementType type, Shape shape) {
    check_shape(shape);
    const ValueId id = append(*this, {name, type, std::move(shape), nullptr});
    inputs.push_back({name, id});
    return id;
}

ValueId Graph::add_constant(Tensor tensor) {
    if (!tensor.floats.view())
        spend(element_count(tensor.shape));
    if (tensor.floats.size() >= least_viewed_elements)
        tensor.floats.share();
    // The elements of a view are counted where they are stored.
    const int64_t bytes = tensor.floats.view() ? 0 : host_bytes(tensor.type, tensor.shape);
    const std::shared_ptr constant = leased(std::move(tensor), bytes);
    return append(*this, {{}, constant->type, constant->shape, constant});
}

ValueId Graph::add(Operation op, std::vector<ValueId> inputs, const Origin& origin,
                   std::optional<Unary> activation) {
    spend(steps_per_operation + 4 * std::ssize(origin.name) + 16 * std::ssize(inputs));
    Node node{std::move(op), std::move(inputs), 0, origin, activation};
    std::vector<const Value*> operands;
    operands.reserve(node.inputs.size());
    for (const ValueId id : node.inputs)
        operands.push_back(&values.at(id));
    Value value = infer(node, operands);
    if (std::all_of(operands.begin(), operands.end(),
                    [](const Value* v) { return v->constant != nullptr; }))
        return add_constant(fold(*this, node, operands, value));
    node.output = append(*this, std::move(value));
    nodes.push_back(std::move(node));
    return nodes.back().output;
}

void Graph::prune() {
    std::vector<bool> needed(values.size());
    for (const Port& port : outputs) {
        needed.at(port.value) = true;
        if (port.length)
            needed.at(*port.length) = true;
    }
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node)
        if (needed.at(node->output))
            for (const ValueId input : node->inputs)
                needed.at(input) = true;
    std::erase_if(nodes, [&](const Node& node) { return !needed[node.output]; });
    for (size_t id = 0; id < values.size(); ++id)
        if (!needed[id])
            values[id].constant.reset();
}

int64_t multiply_adds(const Graph& graph, const Node& node) {
    const int64_t results = element_count(graph[node.output].shape);
    if (std::holds_alternative<Conv>(node.op)) {
        const Shape& weights = graph[node.inputs[1]].shape;
        return results * weights[1] * weights[2] * weights[3];
    }
    if (std::holds_alternative<MatMul>(node.op))
        return results * graph[node.inputs[0]].shape.back();
    return 0;
}

} // namespace ane::graph
