// SPDX-License-Identifier: MIT
#include "compiler/onnx/sizes.hpp"

#include "compiler/graph/allowance.hpp"
#include "compiler/graph/demand.hpp"
#include "compiler/graph/evaluate.hpp"
#include "compiler/onnx/lengths.hpp"
#include "compiler/onnx/tracing.hpp"

#include <algorithm>
#include <set>

namespace ane::importer {
namespace {

using namespace graph;

/// The nodes that compute some values, back to the counts of chosen elements.
struct Formula {
    std::vector<const Node*> nodes;
    std::set<ValueId> values;
    std::set<ValueId> unknowns;

    Formula(const Graph& graph, const Notes& notes, std::set<ValueId> results)
        : values(results), unknowns(std::move(results)) {
        spend(8 * std::ssize(graph.nodes));
        for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
            if (!notes.most_chosen.contains(node->output) && unknowns.erase(node->output) > 0) {
                nodes.push_back(&*node);
                values.insert(node->inputs.begin(), node->inputs.end());
                unknowns.insert(node->inputs.begin(), node->inputs.end());
            }
        std::ranges::reverse(nodes);
        std::erase_if(unknowns, [&](ValueId id) { return graph[id].constant != nullptr; });
    }

    std::map<ValueId, Tensor> at(const Graph& graph, int64_t chosen) const {
        std::map<ValueId, Tensor> results = {
            {*unknowns.begin(), Tensor::of_integers({1}, {chosen})}};
        int64_t held = 0;
        for (const Node* node : nodes) {
            std::vector<const Tensor*> inputs;
            inputs.reserve(node->inputs.size());
            for (const ValueId id : node->inputs)
                inputs.push_back(graph[id].constant ? graph[id].constant.get() : &results.at(id));
            const Value& result = graph[node->output];
            spend(256 + steps_of(*node, graph.values, result.shape));
            check_room(held += host_bytes(result.type, result.shape));
            results[node->output] = evaluate(*node, inputs);
        }
        return results;
    }
};

/// Succeeds if each entry is plainly a constant or the length.
bool read_off(const Graph& graph, ValueId list, Sizes& sizes) {
    const Term count = trace(graph, sizes.count).at(0);
    const std::vector<Term> terms = trace(graph, list);
    if (std::ssize(terms) != element_count(graph[list].shape) ||
        std::ranges::any_of(terms, [&](const Term& term) { return term.source && term != count; }))
        return false;
    for (const Term& term : terms) {
        sizes.offsets.push_back(term.source ? 0 : term.offset);
        sizes.slopes.push_back(term.source ? 1 : 0);
    }
    return true;
}

/// Guesses each entry from the least and the greatest count, and then tries every count.
void fit(const Graph& graph, const Notes& notes, ValueId list, Sizes& sizes) {
    constexpr int64_t most_trials = 65536;
    const Formula formula(graph, notes, {list, sizes.count});
    if (formula.unknowns.size() != 1 || graph[list].type != ElementType::Int64 ||
        graph[list].constant)
        refuse_length();
    const int64_t most = notes.most_chosen.at(*formula.unknowns.begin());
    if (most > most_trials)
        refuse_length();
    sizes.offsets = formula.at(graph, 0).at(list).integers;
    const std::vector<int64_t> last = formula.at(graph, most).at(list).integers;
    for (size_t i = 0; i < last.size(); ++i) {
        if (std::clamp(sizes.offsets[i], -max_elements, max_elements) != sizes.offsets[i])
            refuse_length();
        sizes.slopes.push_back(last[i] == sizes.offsets[i]  ? 0
                               : last[i] > sizes.offsets[i] ? 1
                                                            : -1);
    }
    for (int64_t chosen = 0; chosen <= most; ++chosen) {
        const auto results = formula.at(graph, chosen);
        for (size_t i = 0; i < last.size(); ++i)
            if (results.at(list).integers[i] !=
                sizes.offsets[i] + sizes.slopes[i] * results.at(sizes.count).integers[0])
                refuse_length();
    }
}

/// The latest value whose length `list` is computed from.
std::optional<ValueId> measured_by(const Graph& graph, const Notes& notes, ValueId list) {
    if (notes.lengths.empty())
        return std::nullopt;
    const Formula formula(graph, notes, {list});
    std::optional<ValueId> found;
    ValueId latest = 0;
    for (const auto& [id, length] : notes.lengths)
        if (length.count >= latest && formula.values.contains(length.count)) {
            found = id;
            latest = length.count;
        }
    return found;
}

} // namespace

std::optional<int64_t> Sizes::length_axis() const {
    std::optional<int64_t> axis;
    for (int64_t i = 0; i < std::ssize(slopes); ++i) {
        if (slopes[i] == 0)
            continue;
        if (axis || slopes[i] != 1 || offsets[i] != 0)
            refuse_length();
        axis = i;
    }
    return axis;
}

std::vector<int64_t> Sizes::largest() const {
    std::vector<int64_t> entries = offsets;
    for (size_t i = 0; i < entries.size(); ++i)
        entries[i] += slopes[i] * room;
    return entries;
}

std::optional<Sizes> sizes_by_length(const Graph& graph, const Notes& notes, ValueId list,
                                     std::optional<ValueId> x) {
    if (!x || !notes.lengths.contains(*x))
        x = measured_by(graph, notes, list);
    if (!x)
        return std::nullopt;
    const Length& length = notes.lengths.at(*x);
    Sizes sizes{length.count, graph[*x].shape[length.axis]};
    if (notes.lengths.contains(list))
        refuse_length();
    if (!read_off(graph, list, sizes))
        fit(graph, notes, list, sizes);
    return sizes;
}

} // namespace ane::importer
