// SPDX-License-Identifier: MIT
#include "compiler/precision/eviction.hpp"

#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ane::precision {
namespace {

using namespace graph;
using namespace rewrite;

/// The magnitude at which the node overflows on the engine; 0 if it does not.
float overflowing_value(const Node& node, std::span<const float> ranges, bool sums_get_scaled) {
    const auto* conv = as<Conv>(node);
    const float sum = ranges[node.output] / (conv ? conv->scale : 1);
    if (is_any<Conv, MatMul>(node) && !sums_get_scaled && sum >= target::accumulator_limit)
        return sum;
    // How wide the planar engine's squares are is unknown.
    const bool squares = is_mean_square(node);
    float reached = ranges[node.output];
    for (const ValueId input : node.inputs)
        reached = std::max(reached, squares ? ranges[input] * ranges[input] : ranges[input]);
    return reached > half_max ? reached : 0;
}

} // namespace

bool evict_overflows(const Graph& legal, std::span<const float> ranges,
                     const partition::Placement& placement, bool sums_get_scaled,
                     partition::Placement& evicted) {
    bool found = false;
    for (const Node& node : legal.nodes) {
        const float reached = ranges.empty() || placement.on_host(node)
                                  ? 0
                                  : overflowing_value(node, ranges, sums_get_scaled);
        if (reached != 0) {
            evicted.send_to_host(
                node, fmt::format("a value reaches {:g} on the calibration inputs, which would "
                                  "overflow on the engine",
                                  reached));
            found = true;
        }
    }
    return found;
}

} // namespace ane::precision
