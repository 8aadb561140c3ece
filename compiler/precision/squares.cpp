// SPDX-License-Identifier: MIT
// A norm is one reduction: 1 / sqrt(mean(x * x) + epsilon). If the planar engine rounds its squares
// to fp16, which is unknown, they overflow from 256 and vanish below 2^-12.
#include "compiler/precision/precision.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <cmath>

namespace ane::precision {
namespace {

using namespace graph;
using namespace rewrite;
using enum Binary::Kind;

constexpr float large_input = 64;
constexpr float small_input = 0x1p-4F;

/// An epsilon that rounds to zero still has to keep the result finite. Rounding it up instead would
/// distort small rows.
ValueId inverse_rms(Rewriter& graph, Node norm, ValueId x, float epsilon) {
    const bool vanishes = epsilon > 0 && epsilon < half_min;
    norm.inputs = {x};
    norm.activation = Unary{Unary::Kind::Rsqrt, vanishes ? 0 : epsilon};
    const ValueId inverse = graph.add(norm);
    return vanishes ? graph.by_scalar(Min, inverse, std::min(1 / std::sqrt(epsilon), 0x1p15F))
                    : inverse;
}

/// A rough first norm, of an input scaled so far down that nothing can overflow, gives each row a
/// gain g = 1 / sqrt(m + 1), where m is its mean square. The norm of x * g with an epsilon e, times
/// g, is then 1 / sqrt(m + e (m + 1)). One scale for all rows would starve the small ones.
ValueId in_two_steps(Rewriter& graph, const Node& norm, float epsilon) {
    constexpr float down = 0x1p-8F;
    const ValueId x = norm.inputs[0];
    const ValueId rough = inverse_rms(graph, norm, graph.by_scalar(Mul, x, down), down * down);
    const ValueId gain = graph.by_scalar(Mul, rough, down);
    const ValueId fine =
        inverse_rms(graph, norm, graph.binary(Mul, x, gain), epsilon / (1 - epsilon));
    const ValueId both = graph.binary(Mul, fine, gain);
    return epsilon < 0x1p-11F ? both : graph.by_scalar(Mul, both, 1 / std::sqrt(1 - epsilon));
}

ValueId enlarged(Rewriter& graph, const Node& norm, float epsilon, float range) {
    const float up = std::exp2(-std::max(std::ceil(std::log2(range + std::sqrt(epsilon))), -14.0F));
    const ValueId x = graph.by_scalar(Mul, norm.inputs[0], up);
    return graph.by_scalar(Mul, inverse_rms(graph, norm, x, epsilon * up * up), up);
}

} // namespace

void protect_squares(Graph& graph, const NodeFilter& on_engine, std::span<const float> ranges,
                     bool always) {
    const Rule rule = [&](Rewriter& rewriter, const Node& node) -> Replacement {
        if (!is_mean_square(node) || !node.activation)
            return std::nullopt;
        const float epsilon = node.activation->alpha;
        const ValueId x = node.inputs[0];
        // A value that is newer than the ranges has been shrunk, and so is large.
        const float range = x < ranges.size() ? ranges[x] : large_input;
        if ((always || !ranges.empty()) && range >= large_input && epsilon <= 0.5F)
            return in_two_steps(rewriter, node, epsilon);
        if (range > 0 && range + std::sqrt(epsilon) < small_input)
            return enlarged(rewriter, node, epsilon, range);
        return inverse_rms(rewriter, node, x, epsilon);
    };
    apply(graph, {&rule, 1}, on_engine, Added::Kept);
}

} // namespace ane::precision
