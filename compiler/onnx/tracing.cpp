// SPDX-License-Identifier: MIT
#include "compiler/onnx/tracing.hpp"

#include <algorithm>

#include "compiler/graph/allowance.hpp"

namespace ane::importer {
namespace {

using namespace graph;

bool is_short_list(const Value& value) {
    const bool wide = value.type == ElementType::Int64 || value.type == ElementType::Int32;
    return wide && element_count(value.shape) <= static_cast<int64_t>(max_rank);
}

std::optional<Term> combined(Binary::Kind kind, const Term& a, const Term& b) {
    Term term = a.source ? a : b;
    bool fails = true;
    if (kind == Binary::Kind::Add && !(a.source && b.source))
        fails = __builtin_add_overflow(a.offset, b.offset, &term.offset);
    else if (kind == Binary::Kind::Sub && !b.source)
        fails = __builtin_sub_overflow(a.offset, b.offset, &term.offset);
    else if (kind == Binary::Kind::Mul && !term.source)
        fails = __builtin_mul_overflow(a.offset, b.offset, &term.offset);
    return fails ? std::nullopt : std::optional(term);
}

Term element(const Graph& graph, ValueId x, int64_t index, int depth) {
    spend(32);
    if (graph[x].constant)
        return {std::nullopt, 0, graph[x].constant->integers[index]};
    const Term itself{x, index, 0};
    // While a graph is being imported, its nodes are in the order of their results.
    const auto node = std::ranges::lower_bound(graph.nodes, x, {}, &Node::output);
    if (depth == 0 || node == graph.nodes.end() || node->output != x ||
        !std::ranges::all_of(node->inputs, [&](ValueId id) { return is_short_list(graph[id]); }))
        return itself;
    const auto count = [&](size_t input) {
        return element_count(graph[node->inputs[input]].shape);
    };
    const auto from = [&](size_t input, int64_t at) {
        return element(graph, node->inputs[input], count(input) == 1 ? 0 : at, depth - 1);
    };
    if (std::holds_alternative<Reshape>(node->op) || std::holds_alternative<Cast>(node->op))
        return from(0, index);
    if (graph[x].shape.size() > 1)
        return itself;
    if (const auto* slice = std::get_if<Slice>(&node->op))
        return from(0, slice->starts[0] + index * slice->steps[0]);
    if (const auto* binary = std::get_if<Binary>(&node->op))
        return combined(binary->kind, from(0, index), from(1, index)).value_or(itself);
    if (!std::holds_alternative<Concat>(node->op))
        return itself;
    size_t part = 0;
    while (index >= count(part))
        index -= count(part++);
    return from(part, index);
}

} // namespace

std::vector<Term> trace(const Graph& graph, ValueId list) {
    constexpr int most_steps = 16;
    std::vector<Term> terms;
    for (int64_t i = 0; is_short_list(graph[list]) && i < element_count(graph[list].shape); ++i)
        terms.push_back(element(graph, list, i, most_steps));
    return terms;
}

} // namespace ane::importer
