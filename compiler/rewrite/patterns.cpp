// SPDX-License-Identifier: MIT
#include "compiler/rewrite/patterns.hpp"

#include "compiler/graph/summary.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace ane::rewrite {

std::optional<int64_t> axis_after_reshape(const graph::Shape& from, int64_t axis,
                                          const graph::Shape& to) {
    const int64_t outer = graph::element_count({from.begin(), from.begin() + axis});
    int64_t passed = 1;
    for (size_t candidate = 0; candidate < to.size(); passed *= to[candidate++])
        if (passed == outer && to[candidate] == from[axis])
            return static_cast<int64_t>(candidate);
    return std::nullopt;
}

std::optional<std::vector<float>> values_along(const graph::Tensor& constant,
                                               const graph::Shape& shape, int64_t axis) {
    const int64_t missing = std::ssize(shape) - std::ssize(constant.shape);
    if (missing < 0)
        return std::nullopt;
    if (constant.floats.size() == 1)
        return std::vector<float>(shape[axis], constant.floats[0]);
    if (axis >= missing && constant.shape[axis - missing] == shape[axis] &&
        std::ssize(constant.floats) == shape[axis])
        return constant.floats;
    return std::nullopt;
}

graph::Shape vector_shape(size_t rank, int64_t axis, int64_t size) {
    graph::Shape shape(rank, 1);
    shape[axis] = size;
    return shape;
}

std::vector<Run> runs_of(std::span<const int64_t> indices, int64_t length) {
    std::vector<Run> runs;
    int64_t previous = length;
    for (const int64_t given : indices) {
        const int64_t index = given < 0 ? given + length : given;
        const int64_t step = index - std::exchange(previous, index);
        if (!runs.empty() && step > 0 && (runs.back().count == 1 || runs.back().step == step))
            runs.back() = {runs.back().start, runs.back().count + 1, step};
        else
            runs.push_back({index});
    }
    return runs;
}

std::vector<int64_t> last_axes_swapped(size_t rank) {
    std::vector<int64_t> order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::reverse(order.end() - 2, order.end());
    return order;
}

bool is_single_matrix(const graph::Tensor* constant) {
    return constant &&
           graph::element_count({constant->shape.begin(), constant->shape.end() - 2}) == 1;
}

float largest_magnitude(std::span<const float> values) {
    return graph::summarize(values).largest;
}

} // namespace ane::rewrite
