// SPDX-License-Identifier: MIT
// How a logical tensor lies in DRAM, and when a change of shape needs no copy.
//
// The DMA engines move rows of adjacent elements, each starting on a 64-byte boundary. So at most
// one axis, the lane, has adjacent elements, and all other strides are multiples of 64. Any axis
// can be the lane. With none, each element has a row to itself, and every view is possible.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::lower {

using Lane = int64_t;
constexpr Lane no_lane = -1;

struct Layout {
    target::BufferId buffer = 0;
    int64_t offset = 0;
    graph::Shape shape;
    std::vector<int64_t> strides; ///< In bytes.

    /// An axis of size 1 is never the lane.
    Lane lane() const;
    bool same_as(const Layout& other) const;
};

/// `axis`, unless it has size 1.
Lane lane_along(const graph::Shape& shape, int64_t axis);
/// The longest axis that `allowed` accepts, if any is longer than 1.
template <typename Predicate>
Lane longest_axis(const graph::Shape& shape, Predicate allowed) {
    Lane best = no_lane;
    for (Lane axis = 0; axis < std::ssize(shape); ++axis)
        if (shape[axis] > 1 && allowed(axis) && (best == no_lane || shape[axis] >= shape[best]))
            best = axis;
    return best;
}

/// Whether rows of this length are at most a fifth padding.
bool fills_rows(int64_t length);
/// The first axis that `allowed` accepts and that fills its rows, which leaves an image's rows free
/// to be cut into bands; or else the longest.
template <typename Predicate>
Lane best_lane(const graph::Shape& shape, Predicate allowed) {
    for (Lane axis = 0; axis < std::ssize(shape); ++axis)
        if (fills_rows(shape[axis]) && allowed(axis))
            return axis;
    return longest_axis(shape, allowed);
}

/// Rows along the lane, with the other axes in row-major order. `buffer` is left for the caller.
Layout packed(const graph::Shape& shape, Lane lane);
/// Throws InputError for a tensor that the engine cannot address.
int64_t packed_bytes(const graph::Shape& shape, Lane lane);

Layout transposed(const Layout& layout, std::span<const int64_t> order);
std::optional<Layout> reshaped(const Layout& layout, const graph::Shape& shape);
/// Whether a slice is a view when `lane` is the lane.
bool can_slice(const graph::Slice& slice, Lane lane);
Layout sliced(const Layout& layout, const graph::Slice& slice);
/// Whether each part of a concatenation can be written by itself when `lane` is the lane.
bool can_concatenate(const graph::Graph& graph, const graph::Node& concat, Lane lane);

/// A shape that both shapes are made of by merging neighbouring axes, if there is one.
std::optional<graph::Shape> common_factors(const graph::Shape& a, const graph::Shape& b);

} // namespace ane::lower
