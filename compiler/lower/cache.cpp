// SPDX-License-Identifier: MIT
#include "compiler/lower/cache.hpp"

#include <utility>

namespace ane::lower {

Cache lay_out_cache(const graph::Graph& graph, std::span<const GrowingState> states) {
    Cache cache;
    std::vector<Layout> tokens;
    for (const auto& [values, axis] : states) {
        graph::Shape shape = graph[values.output].shape;
        cache.rows = std::exchange(shape[axis], 1);
        const Lane lane = innermost_lane(shape);
        tokens.emplace_back(packed(shape, lane)).offset = cache.row_bytes;
        cache.row_bytes += packed_bytes(shape, lane);
    }
    for (size_t i = 0; i < states.size(); ++i) {
        Layout& layout = tokens[i];
        layout.strides[states[i].axis] = cache.row_bytes;
        for (const graph::ValueId value : {states[i].values.input, states[i].values.output}) {
            layout.shape = graph[value].shape;
            cache.layouts[value] = layout;
        }
    }
    return cache;
}

Lane innermost_lane(const graph::Shape& shape) {
    Lane lane = std::ssize(shape) - 1;
    while (lane != no_lane && shape[lane] == 1)
        --lane;
    return lane;
}

} // namespace ane::lower
