// SPDX-License-Identifier: MIT
#include "compiler/lower/layout.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <set>

namespace ane::lower {

using graph::Shape;
using target::element_bytes;

namespace {

int64_t row_bytes(const Shape& shape, Lane lane) {
    return align_up((lane == no_lane ? 1 : shape[lane]) * element_bytes, ANE_DMA_ALIGNMENT);
}

struct Run {
    int64_t size;
    int64_t stride;
};

/// The layout's axes from the innermost, with neighbours merged wherever their strides allow.
std::vector<Run> runs_of(const Layout& layout) {
    std::vector<Run> runs;
    for (size_t axis = layout.shape.size(); axis-- > 0;) {
        if (layout.shape[axis] == 1)
            continue;
        if (!runs.empty() && layout.strides[axis] == runs.back().size * runs.back().stride)
            runs.back().size *= layout.shape[axis];
        else
            runs.push_back({layout.shape[axis], layout.strides[axis]});
    }
    return runs;
}

} // namespace

Lane Layout::lane() const {
    return longest_axis(shape, [&](int64_t axis) { return strides[axis] == element_bytes; });
}

bool Layout::same_as(const Layout& other) const {
    if (buffer != other.buffer || offset != other.offset || shape != other.shape)
        return false;
    for (size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] > 1 && strides[axis] != other.strides[axis])
            return false;
    return true;
}

Lane lane_along(const Shape& shape, int64_t axis) {
    return axis >= 0 && shape[axis] > 1 ? axis : no_lane;
}

bool fills_rows(int64_t length) {
    return 4 * align_up(length, target::column_alignment) <= 5 * length;
}

Layout packed(const Shape& shape, Lane lane) {
    Layout layout = {.shape = shape, .strides = std::vector<int64_t>(shape.size(), element_bytes)};
    int64_t stride = row_bytes(shape, lane);
    for (Lane axis = std::ssize(shape); axis-- > 0;) {
        if (axis != lane) {
            layout.strides[axis] = stride;
            stride *= shape[axis];
        }
    }
    return layout;
}

int64_t packed_bytes(const Shape& shape, Lane lane) {
    const int64_t elements = graph::element_count(shape);
    const int64_t rows = elements / (lane == no_lane ? 1 : shape[lane]);
    if (elements > target::address_space_bytes ||
        rows * row_bytes(shape, lane) > target::address_space_bytes)
        throw InputError(
            "a tensor of shape {} does not fit: the limit is the engine's 3.5 GiB of addresses; "
            "use a smaller input or batch",
            graph::to_string(shape));
    return rows * row_bytes(shape, lane);
}

Layout transposed(const Layout& layout, std::span<const int64_t> order) {
    Layout result = layout;
    for (size_t axis = 0; axis < order.size(); ++axis) {
        result.shape[axis] = layout.shape[order[axis]];
        result.strides[axis] = layout.strides[order[axis]];
    }
    return result;
}

std::optional<Layout> reshaped(const Layout& layout, const Shape& shape) {
    Layout result = {layout.buffer, layout.offset, shape, std::vector<int64_t>(shape.size())};
    std::vector<Run> runs = runs_of(layout);
    auto run = runs.begin();
    for (size_t axis = shape.size(); axis-- > 0;) {
        if (shape[axis] == 1)
            continue;
        if (run->size % shape[axis] != 0 ||
            (run->stride != element_bytes && run->stride % ANE_DMA_ALIGNMENT != 0))
            return std::nullopt;
        result.strides[axis] = run->stride;
        *run = {run->size / shape[axis], run->stride * shape[axis]};
        if (run->size == 1)
            ++run;
    }
    return result;
}

bool can_slice(const graph::Slice& slice, Lane lane) {
    return lane == no_lane || (slice.starts[lane] % target::column_alignment == 0 &&
                               (slice.steps[lane] == 1 || slice.sizes[lane] == 1));
}

Layout sliced(const Layout& layout, const graph::Slice& slice) {
    Layout result = {layout.buffer, layout.offset, slice.sizes, layout.strides};
    for (size_t axis = 0; axis < slice.sizes.size(); ++axis) {
        result.offset += slice.starts[axis] * layout.strides[axis];
        if (slice.sizes[axis] > 1)
            result.strides[axis] *= slice.steps[axis];
    }
    return result;
}

// A write destroys the rest of its last 64-byte unit, so parts must not share one.
bool can_concatenate(const graph::Graph& graph, const graph::Node& concat, Lane lane) {
    return lane != std::get<graph::Concat>(concat.op).axis ||
           std::all_of(concat.inputs.begin(), concat.inputs.end() - 1, [&](graph::ValueId part) {
               return graph[part].shape[lane] % target::column_alignment == 0;
           });
}

std::optional<Shape> common_factors(const Shape& a, const Shape& b) {
    std::set<int64_t> boundaries;
    for (const Shape* shape : {&a, &b}) {
        int64_t product = 1;
        for (const int64_t size : *shape)
            boundaries.insert(product *= size);
    }
    Shape factors;
    int64_t previous = 1;
    for (const int64_t boundary : boundaries) {
        if (boundary % previous != 0)
            return std::nullopt;
        factors.push_back(boundary / previous);
        previous = boundary;
    }
    return factors;
}

} // namespace ane::lower
