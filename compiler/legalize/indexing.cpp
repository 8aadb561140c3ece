// SPDX-License-Identifier: MIT
// Movement that DMA cannot do in one sweep, put together from slices.
#include "compiler/legalize/rules.hpp"

#include <algorithm>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;

namespace {

void add_pieces(Rewriter& graph, ValueId value, int64_t axis, std::span<const int64_t> indices,
                std::vector<ValueId>& pieces) {
    for (const Run& run : runs_of(indices, graph.shape(value)[axis]))
        pieces.push_back(graph.slice(value, axis, run.start, run.count, run.step));
}

ValueId take(Rewriter& graph, ValueId value, int64_t axis, std::span<const int64_t> indices) {
    std::vector<ValueId> pieces;
    add_pieces(graph, value, axis, indices, pieces);
    return graph.add(Concat{axis}, pieces);
}

/// The position that padding shows at `at`, which may lie outside an axis of `length`.
int64_t source_of(int64_t at, int64_t length, Pad::Mode mode) {
    if (mode == Pad::Mode::Edge || length == 1)
        return std::clamp<int64_t>(at, 0, length - 1);
    const int64_t period = mode == Pad::Mode::Wrap ? length : 2 * (length - 1);
    const int64_t phase = (at % period + period) % period;
    return phase < length ? phase : period - phase;
}

} // namespace

Replacement gather_by_slicing(Rewriter& graph, const Node& node) {
    const auto* gather = as<Gather>(node);
    if (!gather)
        return std::nullopt;
    const ValueId taken =
        take(graph, node.inputs[0], gather->axis, graph.constant(node.inputs[1])->integers);
    return graph.reshape(taken, graph.shape(node.output));
}

Replacement reverse_by_slicing(Rewriter& graph, const Node& node) {
    const auto* slice = as<Slice>(node);
    for (size_t axis = 0; slice && axis < slice->steps.size(); ++axis) {
        if (slice->steps[axis] > 0)
            continue;
        std::vector<int64_t> indices(slice->sizes[axis]);
        for (int64_t i = 0; i < std::ssize(indices); ++i)
            indices[i] = slice->starts[axis] + i * slice->steps[axis];
        Slice rest = *slice;
        rest.starts[axis] = 0;
        rest.steps[axis] = 1;
        return graph.add(rest, {take(graph, node.inputs[0], int64_t(axis), indices)});
    }
    return std::nullopt;
}

Replacement mirror_by_slicing(Rewriter& graph, const Node& node) {
    const auto* pad = as<Pad>(node);
    if (!pad || pad->mode == Pad::Mode::Constant)
        return std::nullopt;
    ValueId padded = node.inputs[0];
    for (int64_t axis = 0; axis < std::ssize(pad->before); ++axis) {
        const int64_t length = graph.shape(padded)[axis];
        std::vector<ValueId> pieces;
        const auto add_border = [&](int64_t first, int64_t end) {
            std::vector<int64_t> indices;
            for (int64_t at = first; at < end; ++at)
                indices.push_back(source_of(at, length, pad->mode));
            add_pieces(graph, padded, axis, indices, pieces);
        };
        add_border(-pad->before[axis], 0);
        pieces.push_back(graph.slice(padded, axis, 0, length));
        add_border(length, length + pad->after[axis]);
        padded = graph.add(Concat{axis}, pieces);
    }
    return padded;
}

// Only the planar engine broadcasts, and only between two sources.
Replacement expand_by_adding(Rewriter& graph, const Node& node) {
    if (!as<Expand>(node))
        return std::nullopt;
    Shape added = graph.shape(node.output);
    Shape own = graph.shape(node.inputs[0]);
    own.insert(own.begin(), added.size() - own.size(), 1);
    const ValueId x = graph.reshape(node.inputs[0], own);
    std::ranges::transform(added, own, added.begin(), std::divides());
    if (element_count(added) == 1)
        return x;
    check_generated(added);
    return graph.binary(Binary::Kind::Add, x,
                        graph.add_constant(x, added, std::vector<float>(element_count(added))));
}

} // namespace ane::legalize
