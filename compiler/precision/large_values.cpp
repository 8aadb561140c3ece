// SPDX-License-Identifier: MIT
#include "compiler/precision/precision.hpp"
#include "compiler/rewrite/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace ane::precision {
namespace {

using namespace graph;
using namespace rewrite;

/// Leaves room for inputs four times as large as the samples.
constexpr float largest_stored = 16384;

/// A value times a power of two.
struct Scaled {
    ValueId value;
    float scale;
};

/// Whether scaling all its float inputs by one positive factor scales the result by it too.
bool is_homogeneous(const Node& node) {
    if (const auto* binary = as<Binary>(node))
        return binary->kind != Binary::Kind::Mul && binary->kind != Binary::Kind::Div;
    if (const auto* unary = as<Unary>(node))
        return is_one_of(unary->kind,
                         {Unary::Kind::Relu, Unary::Kind::LeakyRelu, Unary::Kind::Abs});
    if (const auto* pad = as<Pad>(node))
        return pad->value == 0;
    return is_any<Pool, Reduce, Concat, Slice, Transpose, Reshape, Expand>(node);
}

/// Replaces a result with a scaled one and a multiplication that restores it. A reader that can
/// work on scaled values looks past that multiplication, which is dropped if all do.
class Shrinker {
public:
    explicit Shrinker(std::span<const float> ranges) : ranges_(ranges) {}

    Replacement operator()(Rewriter& graph, const Node& node) {
        const float range = is_mean_square(node) ? 0 : ranges_[node.output];
        const float wanted =
            range > largest_stored ? std::exp2(std::floor(std::log2(largest_stored / range))) : 1;
        const auto is_scaled = [&](ValueId id) { return scaled_.contains(id); };
        if (wanted == 1 && std::ranges::none_of(node.inputs, is_scaled))
            return std::nullopt;
        std::optional result = compute(graph, node, wanted);
        if (!result)
            return std::nullopt;
        if (result->scale < wanted)
            result = Scaled{rescaled(graph, *result, wanted), wanted};
        const ValueId restored = rescaled(graph, *result, 1);
        if (result->scale != 1)
            scaled_[restored] = *result;
        return restored;
    }

private:
    Scaled stored(ValueId value) const {
        const auto found = scaled_.find(value);
        return found != scaled_.end() ? found->second : Scaled{value, 1};
    }

    static ValueId rescaled(Rewriter& graph, Scaled from, float scale) {
        return scale == from.scale
                   ? from.value
                   : graph.by_scalar(Binary::Kind::Mul, from.value, scale / from.scale);
    }

    std::optional<Scaled> compute(Rewriter& graph, Node node, float wanted) const {
        const Scaled first = stored(node.inputs[0]);
        if (is_mean_square(node) && node.activation) {
            node.inputs[0] = first.value;
            node.activation->alpha *= first.scale * first.scale;
            return Scaled{graph.add(node), 1 / first.scale};
        }
        float scale = wanted;
        if (is_any<Conv, MatMul>(node) || is_binary(node, Binary::Kind::Mul)) {
            const Scaled second = stored(node.inputs[1]);
            scale = std::min(scale, first.scale * second.scale);
            const bool first_is_smaller =
                !graph.constant(second.value) &&
                element_count(graph.shape(first.value)) < element_count(graph.shape(second.value));
            node.inputs[0] =
                rescaled(graph, first, first_is_smaller ? scale / second.scale : first.scale);
            node.inputs[1] =
                rescaled(graph, second, first_is_smaller ? second.scale : scale / first.scale);
            if (node.inputs.size() > 2)
                node.inputs[2] = rescaled(graph, stored(node.inputs[2]), scale);
        } else if (is_homogeneous(node)) {
            for (const ValueId input : node.inputs)
                scale = std::min(scale, stored(input).scale);
            for (ValueId& input : node.inputs)
                input = rescaled(graph, stored(input), scale);
        } else {
            return std::nullopt;
        }
        return Scaled{graph.add(node), scale};
    }

    std::span<const float> ranges_;
    std::map<ValueId, Scaled> scaled_; ///< By the restored value.
};

} // namespace

void shrink_large_values(Graph& graph, const NodeFilter& on_engine, std::span<const float> ranges) {
    if (ranges.empty())
        return;
    const Rule rule = Shrinker(ranges);
    apply(graph, {&rule, 1}, on_engine, Added::Kept);
}

} // namespace ane::precision
