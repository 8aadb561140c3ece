// SPDX-License-Identifier: MIT
// Keeps small constants out of the range in which fp16 and the accumulator lose them.
#include "compiler/legalize/rules.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;

namespace {

/// The most that any output channel amplifies uncorrelated inputs.
double largest_gain(const Tensor& weights) {
    const size_t length = weights.floats.size() / weights.shape[0];
    double largest = 0;
    for (size_t first = 0; first < weights.floats.size(); first += length) {
        const float* row = weights.floats.data() + first;
        largest = std::max(largest, std::inner_product(row, row + length, row, 0.0));
    }
    return std::sqrt(largest);
}

} // namespace

// The accumulator rounds each product to 2^-16. Raising the gain to about 1 saves small products
// and leaves the sums no larger than the inputs; the post-scale undoes it exactly.
Replacement enlarge_small_weights(Rewriter& graph, const Node& node) {
    const auto* conv = as<Conv>(node);
    // A bias rules out the post-scale, and one that is already set was chosen with its weights.
    if (!conv || node.inputs.size() > 2 || conv->scale != 1)
        return std::nullopt;
    const double gain = largest_gain(*graph.constant(node.inputs[1]));
    if (gain == 0 || !(gain < 0.5))
        return std::nullopt;
    Node scaled = node;
    const float scale = std::max(float(std::exp2(std::ceil(std::log2(gain)))), half_min_normal);
    std::get<Conv>(scaled.op).scale = scale;
    scaled.inputs[1] = graph.by_scalar(Binary::Kind::Mul, node.inputs[1], 1 / scale);
    return graph.add(scaled);
}

Replacement split_subnormal_factor(Rewriter& graph, const Node& node) {
    if (!is_binary(node, Binary::Kind::Mul) || !graph.constant(node.inputs[1]))
        return std::nullopt;
    const float largest = largest_magnitude(graph.constant(node.inputs[1])->floats);
    if (largest == 0 || largest >= half_min_normal)
        return std::nullopt;
    Node enlarged = node;
    enlarged.inputs[1] = graph.by_scalar(Binary::Kind::Mul, node.inputs[1], 1 / half_min_normal);
    return graph.by_scalar(Binary::Kind::Mul, graph.add(enlarged), half_min_normal);
}

} // namespace ane::legalize
