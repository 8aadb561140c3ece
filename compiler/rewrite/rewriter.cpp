// SPDX-License-Identifier: MIT
#include "compiler/rewrite/rewriter.hpp"

#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ane::rewrite {
namespace {

template <typename Visit>
void for_each_result(graph::Graph& graph, Visit visit) {
    for (graph::Port& output : graph.outputs) {
        visit(output.value);
        if (output.length)
            visit(*output.length);
    }
}

} // namespace

void apply(graph::Graph& graph, std::span<const Rule> rules, const NodeFilter& eligible,
           Added added) {
    Rewriter rewriter(graph, rules, added);
    rewriter.facts_.resize(graph.values.size());
    for (const Node& node : graph.nodes)
        for (const ValueId input : node.inputs)
            ++rewriter.facts_[input].readers;
    for_each_result(graph, [&](ValueId value) { ++rewriter.facts_[value].readers; });

    std::vector<ValueId> replacement(graph.values.size());
    std::iota(replacement.begin(), replacement.end(), 0);
    std::vector<Node> nodes = std::exchange(graph.nodes, {});
    graph.nodes.reserve(nodes.size() + nodes.size() / 2);
    for (Node& node : nodes) {
        for (ValueId& input : node.inputs)
            input = replacement[input];
        // A rule may have made constants of its inputs.
        const bool folds = std::ranges::all_of(
            node.inputs, [&](ValueId id) { return rewriter.constant(id) != nullptr; });
        const ValueId output = node.output;
        ValueId& result = replacement[output];
        const size_t position = graph.nodes.size();
        graph.nodes.push_back(std::move(node));
        try {
            if (folds) {
                result = rewriter.add(graph.nodes.back());
                graph.nodes.pop_back();
            } else if (eligible(graph.nodes.back())) {
                result = rewriter.rewrite_last_node(rules);
            }
        } catch (const InputError& error) {
            const graph::Origin& origin = graph.nodes[position].origin;
            throw InputError("node '{}' ({}): {}", origin.name, origin.op, error.what());
        }
        if (result == output)
            continue;
        const int64_t readers = rewriter.facts_[output].readers;
        rewriter.change_readers(result, readers);
        rewriter.change_readers(output, -readers);
    }
    for_each_result(graph, [&](ValueId& value) { value = replacement[value]; });
    graph.prune();
}

ValueId Rewriter::rewrite_last_node(std::span<const Rule> rules) {
    const Node node = graph_.nodes.back();
    const size_t known_values = graph_.values.size();
    facts_.resize(known_values);
    facts_[node.output].producer = graph_.nodes.size() - 1;

    const graph::Origin outer = std::exchange(origin_, node.origin);
    std::optional<ValueId> result;
    for (auto rule = rules.begin(); !result && rule != rules.end(); ++rule)
        result = (*rule)(*this, node);
    origin_ = outer;
    if (!result)
        return node.output;

    if (*result >= known_values)
        graph_.values[*result].name = graph_[node.output].name;
    return *result;
}

// A node counts as a reader only while its own result has one. The nodes that a rule adds come to
// life when the model's node has been replaced, as those that they supersede die.
void Rewriter::change_readers(ValueId value, int64_t change) {
    facts_.resize(graph_.values.size());
    std::vector<std::pair<ValueId, int64_t>> pending = {{value, change}};
    while (!pending.empty()) {
        const auto [next, amount] = pending.back();
        pending.pop_back();
        Facts& facts = facts_[next];
        const bool was_read = facts.readers > 0;
        facts.readers += amount;
        if (facts.producer && was_read != (facts.readers > 0))
            for (const ValueId input : graph_.nodes[*facts.producer].inputs)
                pending.emplace_back(input, was_read ? -1 : 1);
    }
}

std::optional<float> Rewriter::scalar(ValueId value) const {
    const graph::Tensor* tensor = constant(value);
    return tensor && tensor->shape.empty() && is_float(tensor->type)
               ? std::optional(tensor->floats.at(0))
               : std::nullopt;
}

bool Rewriter::has_weights(const Node& node) const {
    return as<graph::Conv>(node) ||
           (as<graph::MatMul>(node) && is_single_matrix(constant(node.inputs[1])));
}

std::optional<Node> Rewriter::producer(ValueId value) const {
    if (value >= facts_.size())
        return std::nullopt;
    const std::optional<size_t> index = facts_[value].producer;
    return index ? std::optional(graph_.nodes[*index]) : std::nullopt;
}

std::optional<Node> Rewriter::sole_producer(ValueId value) const {
    return value < facts_.size() && facts_[value].readers <= 1 ? producer(value) : std::nullopt;
}

ValueId Rewriter::before_reshapes(ValueId value) const {
    for (auto node = producer(value); node && as<graph::Reshape>(node); node = producer(value))
        value = node->inputs[0];
    return value;
}

ValueId Rewriter::add(const Node& node) {
    const ValueId result = graph_.add(node.op, node.inputs, node.origin, node.activation);
    if (constant(result))
        return result;
    return rewrite_last_node(added_ == Added::Rewritten ? rules_ : std::span<const Rule>());
}

ValueId Rewriter::add(graph::Operation op, std::vector<ValueId> inputs,
                      std::optional<graph::Unary> activation) {
    return add({std::move(op), std::move(inputs), 0, origin_, activation});
}

ValueId Rewriter::add_constant(ValueId like, graph::Shape shape, std::vector<float> elements) {
    graph::Tensor tensor = graph::Tensor::of_floats(std::move(shape), std::move(elements));
    tensor.type = graph_[like].type;
    return graph_.add_constant(std::move(tensor));
}

ValueId Rewriter::reshape(ValueId value, graph::Shape shape) {
    return shape == graph_[value].shape ? value : add(graph::Reshape{std::move(shape)}, {value});
}

ValueId Rewriter::transpose(ValueId value, std::vector<int64_t> order) {
    return add(graph::Transpose{std::move(order)}, {value});
}

ValueId Rewriter::slice(ValueId value, int64_t axis, int64_t start, int64_t size, int64_t step) {
    const size_t rank = graph_[value].shape.size();
    graph::Slice slice = {std::vector<int64_t>(rank, 0), std::vector<int64_t>(rank, 1),
                          shape(value)};
    slice.starts[axis] = start;
    slice.steps[axis] = step;
    slice.sizes[axis] = size;
    return add(std::move(slice), {value});
}

ValueId Rewriter::pad(ValueId value, int64_t axis, int64_t before, int64_t after, float filler) {
    const std::vector<int64_t> none(graph_[value].shape.size(), 0);
    graph::Pad pad = {none, none, graph::Pad::Mode::Constant, filler};
    pad.before[axis] = before;
    pad.after[axis] = after;
    return add(std::move(pad), {value});
}

ValueId Rewriter::unary(graph::Unary::Kind kind, ValueId value) {
    return add(graph::Unary{kind}, {value});
}

ValueId Rewriter::binary(graph::Binary::Kind kind, ValueId a, ValueId b) {
    return add(graph::Binary{kind}, {a, b});
}

ValueId Rewriter::by_scalar(graph::Binary::Kind kind, ValueId value, float scalar) {
    return binary(kind, value, add_constant(value, {}, {scalar}));
}

} // namespace ane::rewrite
