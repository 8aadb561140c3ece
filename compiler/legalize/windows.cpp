// SPDX-License-Identifier: MIT
// Padding and sliding windows, made of concatenations and slices.
#include "compiler/legalize/rules.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>
#include <limits>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;

namespace {

/// How far `positions` of a window reach beyond an axis of `length`.
int64_t overhang(int64_t length, int64_t taps, const Sweep& sweep, int64_t positions) {
    const int64_t covered = (positions - 1) * sweep.stride + reach(taps, sweep);
    return std::max<int64_t>(0, covered - sweep.pad_before - length);
}

/// Each tap is about to become a task, which is cheaper to find out before it is made.
void check_taps(int64_t taps) {
    if (taps > target::max_tasks)
        throw InputError("a window of {} taps takes a task for each, and the limit is {}; use a "
                         "smaller one",
                         taps, target::max_tasks);
}

/// Padding that changes no maximum. Where it can, that repeats elements which the same windows see
/// anyway, as those need not come from DRAM.
ValueId pad_for_maxima(Rewriter& graph, ValueId value, int64_t axis, int64_t taps,
                       const Sweep& sweep, int64_t positions) {
    const int64_t length = graph.shape(value)[axis];
    const int64_t before = sweep.pad_before;
    const int64_t after = overhang(length, taps, sweep, positions);
    if (sweep.dilation > 1 || std::max(before, after) > std::min(taps / 2, length))
        return graph.pad(value, axis, before, after, -std::numeric_limits<float>::infinity());
    std::vector<ValueId> parts = {value};
    if (before > 0)
        parts.insert(parts.begin(), graph.slice(value, axis, 0, before));
    if (after > 0)
        parts.push_back(graph.slice(value, axis, length - after, after));
    return graph.add(Concat{axis}, parts);
}

/// The largest that each position of a window along `axis` sees.
ValueId window_maxima(Rewriter& graph, ValueId value, int64_t axis, int64_t taps,
                      const Sweep& sweep, int64_t positions) {
    if (sweep.stride > 1)
        check_taps(taps);
    ValueId runs = pad_for_maxima(graph, value, axis, taps, sweep, positions);
    // Neighbouring windows share the maxima of runs of taps, so those double with each task.
    int64_t run = 1;
    for (; sweep.stride == 1 && 2 * run + 1 < taps; run *= 2) {
        const int64_t shift = run * sweep.dilation;
        const int64_t length = graph.shape(runs)[axis] - shift;
        const ValueId earlier = graph.slice(runs, axis, 0, length);
        runs = graph.binary(Binary::Kind::Max, earlier, graph.slice(runs, axis, shift, length));
    }
    const auto seen = [&](int64_t tap) {
        return graph.slice(runs, axis, std::min(tap, taps - run) * sweep.dilation, positions,
                           sweep.stride);
    };
    ValueId largest = seen(0);
    for (int64_t tap = run; tap < taps; tap += run)
        largest = graph.binary(Binary::Kind::Max, largest, seen(tap));
    return largest;
}

} // namespace

ValueId taps_as_channels(Rewriter& graph, ValueId image, int64_t axis, int64_t taps,
                         const Sweep& sweep, int64_t positions) {
    check_taps(taps);
    Shape unfolded = graph.shape(image);
    unfolded[axis] = positions;
    const ValueId padded = graph.pad(image, axis, sweep.pad_before,
                                     overhang(graph.shape(image)[axis], taps, sweep, positions), 0);
    std::vector<ValueId> seen(taps);
    for (int64_t tap = 0; tap < taps; ++tap)
        seen[tap] =
            graph.reshape(graph.slice(padded, axis, tap * sweep.dilation, positions, sweep.stride),
                          {unfolded[0], unfolded[1], 1, unfolded[2], unfolded[3]});
    unfolded[channel_axis] *= taps;
    return graph.reshape(graph.add(Concat{channel_axis + 1}, seen), unfolded);
}

// No descriptor for windowed pooling is known. Planar maxima are proven and exact, whereas picking
// taps with a convolution would round small values and pad with zero.
Replacement pool_by_maxima(Rewriter& graph, const Node& node) {
    const auto* pool = as<Pool>(node);
    if (!pool)
        return std::nullopt;
    ValueId largest = node.inputs[0];
    for (const int64_t axis : {row_axis, column_axis})
        largest = window_maxima(graph, largest, axis, pool->window.at(axis - row_axis),
                                pool->sweep.at(axis - row_axis), graph.shape(node.output)[axis]);
    return largest;
}

Replacement pad_by_concatenating(Rewriter& graph, const Node& node) {
    const auto* pad = as<Pad>(node);
    if (!pad)
        return std::nullopt;
    ValueId padded = node.inputs[0];
    for (int64_t axis = 0; axis < std::ssize(pad->before); ++axis) {
        const auto border = [&](int64_t thickness) {
            Shape shape = graph.shape(padded);
            shape[axis] = thickness;
            return graph.add(Expand{shape}, {graph.add_constant(padded, {}, {pad->value})});
        };
        std::vector<ValueId> parts = {padded};
        if (pad->before[axis] > 0)
            parts.insert(parts.begin(), border(pad->before[axis]));
        if (pad->after[axis] > 0)
            parts.push_back(border(pad->after[axis]));
        padded = graph.add(Concat{axis}, parts);
    }
    return padded;
}

} // namespace ane::legalize
