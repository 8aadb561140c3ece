// SPDX-License-Identifier: MIT
// Computes once what exporters or rewrites spell out several times, such as each layer's mask. The
// readers of a rearranged tensor then also share the copy that changes its layout.
#include "compiler/fuse/rules.hpp"

#include <bit>
#include <map>
#include <set>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;

namespace {

/// Equal for nodes that give the same result.
using Signature = std::vector<int64_t>;

void append(Signature& signature, std::span<const int64_t> numbers) {
    signature.insert(signature.end(), numbers.begin(), numbers.end());
}

void append(Signature& signature, const Unary& function) {
    signature.insert(signature.end(),
                     {int64_t(function.kind), std::bit_cast<int32_t>(function.alpha),
                      std::bit_cast<int32_t>(function.beta)});
}

std::optional<Signature> signature_of(const Rewriter& graph, const Node& node) {
    Signature signature = {int64_t(node.op.index()), std::ssize(node.inputs)};
    for (const ValueId input : node.inputs) {
        // Each rewrite makes its own scalars. No identifier is negative.
        const std::optional scalar = graph.scalar(input);
        signature.push_back(scalar ? -1 - int64_t{std::bit_cast<uint32_t>(*scalar)} : input);
    }
    if (const auto* reshape = as<Reshape>(node)) {
        append(signature, reshape->shape);
    } else if (const auto* transpose = as<Transpose>(node)) {
        append(signature, transpose->order);
    } else if (const auto* slice = as<Slice>(node)) {
        for (const Shape* numbers : {&slice->starts, &slice->steps, &slice->sizes})
            append(signature, *numbers);
    } else if (const auto* concat = as<Concat>(node)) {
        signature.push_back(concat->axis);
    } else if (const auto* cast = as<Cast>(node)) {
        signature.push_back(int64_t(cast->type));
    } else if (const auto* binary = as<Binary>(node)) {
        signature.push_back(int64_t(binary->kind));
    } else if (const auto* unary = as<Unary>(node)) {
        append(signature, *unary);
    } else {
        return std::nullopt;
    }
    if (node.activation)
        append(signature, *node.activation);
    return signature;
}

} // namespace

void merge_duplicates(Graph& graph, const NodeFilter& on_engine) {
    std::set<ValueId> outputs; // a state needs a value of its own
    for (const Port& output : graph.outputs)
        outputs.insert(output.value);
    std::map<Signature, ValueId> known;
    const Rule rule = [&](Rewriter& rewriter, const Node& node) -> Replacement {
        std::optional signature = signature_of(rewriter, node);
        if (!signature)
            return std::nullopt;
        const auto [first, is_new] = known.emplace(std::move(*signature), node.output);
        return is_new || outputs.contains(node.output) ? std::nullopt : Replacement(first->second);
    };
    apply(graph, {&rule, 1}, on_engine);
}

} // namespace ane::fuse
