// SPDX-License-Identifier: MIT
#include "compiler/precision/precision.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace ane::precision {
namespace {

using namespace graph;
using namespace rewrite;

/// From here, adding a score could overflow.
constexpr float lowest_safe_mask = -half_max / 2;

/// Whether a very negative input gives a very negative result, or none at all.
bool passes_masks(const Node& node) {
    using enum Binary::Kind;
    const auto* binary = as<Binary>(node);
    return only_moves_data(node) || as<Where>(node) ||
           (binary && is_one_of(binary->kind, {Add, Min, Max}));
}

} // namespace

void saturate_masks(Graph& graph, const NodeFilter& on_engine) {
    std::vector<bool> has_other_use(graph.values.size());
    for (const Port& output : graph.outputs)
        has_other_use[output.value] = true;
    const auto is_mask = [](float x) { return x < lowest_safe_mask; };
    std::map<ValueId, ValueId> saturated;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        const bool masks =
            on_engine(*node) &&
            (as<Softmax>(*node) || (passes_masks(*node) && !has_other_use[node->output]));
        for (ValueId& input : node->inputs) {
            const std::shared_ptr constant = graph[input].constant;
            if (!constant)
                has_other_use[input] = has_other_use[input] || !masks;
            if (!masks || !constant || std::ranges::none_of(constant->floats, is_mask))
                continue;
            if (!saturated.contains(input)) {
                Tensor mask = *constant;
                std::ranges::replace_if(mask.floats, is_mask,
                                        -std::numeric_limits<float>::infinity());
                saturated[input] = graph.add_constant(std::move(mask));
            }
            input = saturated[input];
        }
    }
}

} // namespace ane::precision
