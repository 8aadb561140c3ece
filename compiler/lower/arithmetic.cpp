// SPDX-License-Identifier: MIT
// Operations that compute: each becomes a whole-layer task.
#include "compiler/lower/operations.hpp"
#include "compiler/rewrite/patterns.hpp"

#include <algorithm>

namespace ane::lower {

using namespace graph;
using rewrite::channel_axis;
using rewrite::column_axis;
using rewrite::row_axis;

namespace {

target::View image_view(const Layout& image, int64_t groups) {
    const int64_t channels = image.shape[channel_axis] / groups;
    const std::vector<int64_t>& strides = image.strides;
    return {image.buffer,
            image.offset,
            {image.shape[0], groups, channels, image.shape[row_axis], image.shape[column_axis]},
            {strides[0], channels * strides[channel_axis], strides[channel_axis], strides[row_axis],
             target::element_bytes}};
}

/// The lane in which to compute `result` from `source`: the wanted one, if that costs no copy.
Lane working_lane(Store& store, ValueId source, ValueId result) {
    const std::vector<Layout>& known = store.layouts(source);
    const int64_t added = std::ssize(store[result].shape) - std::ssize(store[source].shape);
    const auto result_lane = [&](const Layout& layout) {
        return layout.lane() == no_lane ? no_lane : layout.lane() + added;
    };
    for (const Layout& layout : known)
        if (result_lane(layout) == store.wanted_lane(result))
            return result_lane(layout);
    return result_lane(known.at(0));
}

/// The operand with `lane` of the result as its lane, and axes of size 1 added to reach `rank`.
Layout read_operand(Store& store, ValueId operand, size_t rank, Lane lane) {
    const int64_t added = int64_t(rank) - std::ssize(store[operand].shape);
    Layout layout = store.read(operand, std::max(lane - added, no_lane));
    layout.shape.insert(layout.shape.begin(), added, 1);
    layout.strides.insert(layout.strides.begin(), added, 0);
    return layout;
}

/// The lane for a Binary. It follows the largest computed operand, so that a smaller one is copied.
Lane binary_lane(Store& store, const Node& node) {
    const auto weight = [&](ValueId id) {
        return store[id].constant ? 0 : element_count(store[id].shape);
    };
    const ValueId leader = *std::ranges::max_element(node.inputs, {}, weight);
    const Lane lane = working_lane(store, leader, node.output);
    const Shape& shape = store[node.output].shape;
    if (lane != no_lane || weight(leader) == element_count(shape))
        return lane;
    // Broadcasting along the lane is free, so an axis that the leader lacks makes a good one.
    // A pair is too short to pay for the copy that changes the lane again.
    const Shape& own = store[leader].shape;
    return longest_axis(shape, [&](int64_t axis) {
        const int64_t own_axis = axis - std::ssize(shape) + std::ssize(own);
        return shape[axis] > 2 && (own_axis < 0 || own[own_axis] == 1);
    });
}

} // namespace

void lower(Store& store, const Node& node, const Conv& conv) {
    const auto& weights = store[node.inputs[1]].constant;
    const auto window = [&](int64_t axis) {
        const Sweep& sweep = conv.sweep.at(axis - row_axis);
        return target::Window{weights->shape[axis], sweep.stride, sweep.pad_before};
    };
    target::Convolution work = target::convolution_over(
        window(row_axis), window(column_axis), rewrite::is_depthwise(conv, weights->shape));
    work.weights = weights;
    work.bias = node.inputs.size() > 2 ? store[node.inputs[2]].constant : nullptr;
    work.scale = conv.scale;
    const int64_t groups = work.depthwise ? 1 : conv.groups;
    const target::View source = image_view(store.read(node.inputs[0], column_axis), groups);
    const target::View result = image_view(store.create(node.output, column_axis), groups);
    store.add_task(
        {.work = work, .sources = {source}, .result = result, .activation = node.activation});
    // Transposing at once lets scheduling merge the copy into the convolution.
    if (store.wanted_lane(node.output) == channel_axis)
        store.move(node.output, channel_axis);
}

void lower(Store& store, const Node& node, const Binary& binary) {
    const size_t rank = store[node.output].shape.size();
    const Lane lane = binary_lane(store, node);
    target::Task task = {.work = target::Combine{binary.kind}, .activation = node.activation};
    std::vector<ValueId> operands = node.inputs;
    const auto size = [&](size_t i) { return element_count(store[operands[i]].shape); };
    if (const Value& second = store[operands[1]]; second.constant && second.shape.empty()) {
        task.work = target::ByScalar{binary.kind, second.constant->floats[0]};
        operands.pop_back();
    } else if (binary.kind != Binary::Kind::Sub && size(0) < size(1)) {
        std::swap(operands[0], operands[1]); // the second source can broadcast along more axes
    }

    std::vector<Layout> sources;
    sources.reserve(operands.size());
    for (const ValueId operand : operands)
        sources.push_back(read_operand(store, operand, rank, lane));
    store.add_task(task, sources, store.create(node.output, lane));
}

void lower(Store& store, const Node& node, const Unary& unary) {
    const Lane lane = working_lane(store, node.inputs[0], node.output);
    const Layout source = store.read(node.inputs[0], lane);
    // The planar engine needs no table for an absolute value.
    const target::Work work =
        unary.kind == Unary::Kind::Abs ? target::Work(target::ByScalar{}) : target::Copy{};
    store.add_task({.work = work, .activation = unary}, {source}, store.create(node.output, lane));
}

void lower(Store& store, const Node& node, const Reduce& reduce) {
    const ValueId input = node.inputs[0];
    const Shape& shape = store[input].shape;
    const auto is_reduced = [&](Lane axis) {
        return axis != no_lane && store[node.output].shape[axis] != shape[axis];
    };
    const auto reduced_axes = std::ranges::count_if(reduce.axes, is_reduced);

    // The plane is the lane and one more axis.
    const Lane original = store.layouts(input).at(0).lane();
    const Lane longest = longest_axis(shape, is_reduced);
    std::optional<Lane> at_hand;
    for (const Layout& layout : store.layouts(input))
        if (is_reduced(layout.lane()) || (layout.lane() == no_lane && reduced_axes == 1 &&
                                          reduce.kind != Reduce::Kind::MeanSquare))
            at_hand = layout.lane();
    if (!at_hand && reduce.kind == Reduce::Kind::Max && reduced_axes == 1 &&
        shape[longest] <= target::max_pointwise_inputs) {
        const Layout source = store.read(input, original);
        return store.add_task({.work = target::ChannelMax{}}, {source},
                              store.create(node.output, original));
    }
    const Lane lane = at_hand.value_or(longest);
    const Layout source = store.read(input, lane);
    // Apple transposes the results of single rows, which restores a lane that had to make way.
    const bool restore = reduced_axes == 1 && lane != no_lane;
    store.add_task({.work = target::Reduction{reduce.kind}, .activation = node.activation},
                   {source}, store.create(node.output, restore ? original : no_lane));
}

} // namespace ane::lower
