// SPDX-License-Identifier: MIT
// Work units and tile buffers, by the rules that Apple's programs follow. Nobody knows which of
// these values the hardware requires, so none departs from them.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::target {

/// An NE work unit has 2 to this power pixels.
constexpr int ne_unit_log2 = 7;

/// Two work units for each channel in flight: a guess from two programs that fill L2 exactly.
constexpr int64_t result_queue_bytes(int64_t channels) {
    return 2 * channels * (element_bytes << ne_unit_log2);
}
/// Nothing is known of the planar engine's queue, so it gets as much as any NE task needs.
constexpr int64_t largest_queue_bytes = result_queue_bytes(int64_t{ANE_CORE_COUNT} * 32);

/// The tallest tiling whose buffers fit in `room` bytes, if there is one. Views that lie in L2 get
/// no buffer, and a broadcast source will lie there. The task must be within the hardware's
/// extents.
std::optional<Tiling> tile(const Chain& chain, const Task& task, int64_t room);

/// The bytes that each operand takes in the shortest tiling, and the unit. Only a reduction's
/// depend on `room`.
struct LeastTiling {
    std::array<int64_t, 2> sources = {};
    int64_t result = 0;
    int64_t unit_rows = 1;

    int64_t bytes() const { return sources[0] + sources[1] + result; }
};
LeastTiling least_tiling(const Chain& chain, const Task& task, int64_t room);

/// The stride for steps of so many bytes along an axis of a tensor of these sizes, if the hardware
/// touches up to `lines` of them at once.
int64_t padded_stride(int64_t bytes, Axis axis, const PerAxis& sizes, int64_t lines);
/// How many rows of such a plane a work unit or a patch spans at most.
int64_t rows_at_once(const PerAxis& sizes);

/// Apple's order for a whole tensor in L2: channels inside rows.
PerAxis l2_strides(const PerAxis& sizes);
int64_t l2_bytes(const PerAxis& sizes);

struct Plane {
    int64_t rows = 1;
    int64_t columns = 1;
};

/// The most input channels for which a convolution's smallest tile fits in L2.
int64_t l2_channels(const Window& rows, const Window& columns, Plane source, Plane result);

} // namespace ane::target
