// SPDX-License-Identifier: MIT
// Operators that pick, join, repeat or surround elements.
#include "compiler/graph/names.hpp"
#include "compiler/graph/shape_rules.hpp"
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/support/arithmetic.hpp"

#include <algorithm>
#include <numeric>

namespace ane::importer::operators {
namespace {

Integers required_list(Conversion& node, std::string_view name, size_t index, int64_t moved_in) {
    if (auto list = node.list(name, index, moved_in))
        return std::move(*list);
    throw InputError("'{}' is missing", name);
}

/// For a list that has only ever been an input.
Integers optional_input(Conversion& node, std::string_view name, size_t index, int64_t since,
                        const Integers& otherwise) {
    return node.opset >= since && node.has_input(index) ? node.integer_input(index, name)
                                                        : otherwise;
}

void narrow(graph::Slice& part, int64_t axis, int64_t start, int64_t end, int64_t step) {
    if (step == 0)
        throw InputError("a step is 0");
    const int64_t size = part.sizes[axis];
    if (size == 0)
        return;
    step = std::clamp(step, -size, size);
    const int64_t last = step > 0 ? size : size - 1;
    start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, last);
    end = std::clamp<int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
    const int64_t distance = std::max<int64_t>(step > 0 ? end - start : start - end, 0);
    part.starts[axis] = start;
    part.sizes[axis] = ceil_div(distance, std::abs(step));
    part.steps[axis] = part.sizes[axis] > 1 ? step : 1;
}

Integers split_sizes(Conversion& node, int64_t total) {
    const auto parts = static_cast<int64_t>(node.output_count());
    const auto* declared = node.find<int64_t>("num_outputs", 18);
    if (declared && *declared != parts)
        throw InputError("'num_outputs' is {}, but the node has {} outputs", *declared, parts);
    if (auto given = node.list("split", 1, 13); given && !given->empty())
        return std::move(*given);
    Integers sizes(parts, ceil_div(total, parts));
    if (node.opset >= 18)
        sizes.back() = total - sizes[0] * (parts - 1);
    return sizes;
}

/// A negative amount crops the input, and then the other side's padding.
void crop_and_pad(graph::Slice& kept, graph::Pad& pad, int64_t axis, int64_t before,
                  int64_t after) {
    const int64_t size = kept.sizes[axis];
    const int64_t result = before + size + after;
    if (result < 0)
        throw InputError("pads of {} and {} remove more than an axis of length {} has", before,
                         after, size);
    kept.starts[axis] = std::clamp<int64_t>(-before, 0, size);
    kept.sizes[axis] = std::clamp(size + after, kept.starts[axis], size) - kept.starts[axis];
    pad.before[axis] = std::clamp<int64_t>(before, 0, result);
    pad.after[axis] = result - pad.before[axis] - kept.sizes[axis];
}

/// For a filler that Pad's own float cannot hold: one that is computed, or an integer.
ValueId pad_with_tensor(Conversion& node, ValueId x, const graph::Pad& pad, ValueId filler) {
    for (int64_t axis = 0; axis < node.rank(x); ++axis) {
        const auto border = [&](int64_t width) {
            Shape shape = node.shape(x);
            shape[axis] = width;
            return node.add(graph::Expand{shape}, {filler});
        };
        if (pad.before[axis] > 0)
            x = node.concat({border(pad.before[axis]), x}, axis);
        if (pad.after[axis] > 0)
            x = node.concat({x, border(pad.after[axis])}, axis);
    }
    return x;
}

} // namespace

ValueId concat(Conversion& node) {
    const int64_t axis = resolve_axis(node.required<int64_t>("axis"), node.rank(node.input(0)));
    std::vector<ValueId> parts = {node.input(0)};
    for (size_t index = 1; index < node.input_count(); ++index)
        parts.push_back(node.input(index));
    const ValueId whole = node.concat(parts, axis);
    // Now that the shapes have been checked, leave out empty parts, which the engine cannot hold.
    const auto dropped =
        std::erase_if(parts, [&](ValueId part) { return node.shape(part)[axis] == 0; });
    return dropped == 0 || parts.empty() ? whole : node.concat(std::move(parts), axis);
}

ValueId split(Conversion& node) {
    const ValueId x = node.input(0);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", 0), node.rank(x));
    const int64_t total = node.shape(x)[axis];
    const Integers sizes = split_sizes(node, total);
    check_length("split", sizes.size(), node.output_count());
    check_bounds("split", sizes, 0);
    if (std::accumulate(sizes.begin(), sizes.end(), int64_t{0}) != total)
        throw InputError("an axis of length {} cannot be split into {}", total,
                         graph::to_string(sizes));
    const ValueId first = node.slice(x, axis, 0, sizes[0]);
    int64_t start = sizes[0];
    for (size_t index = 1; index < sizes.size(); start += sizes[index++])
        node.set_output(index, node.slice(x, axis, start, sizes[index]));
    return first;
}

ValueId slice(Conversion& node) {
    const ValueId x = node.input(0);
    const Integers starts = required_list(node, "starts", 1, 10);
    const Integers ends = required_list(node, "ends", 2, 10);
    const Integers axes = resolve_axes(
        node.list("axes", 3, 10).value_or(sequence(0, std::ssize(starts))), node.rank(x));
    const Integers steps = optional_input(node, "steps", 4, 10, Integers(starts.size(), 1));
    check_length("ends", ends.size(), starts.size());
    check_length("axes", axes.size(), starts.size());
    check_length("steps", steps.size(), starts.size());
    graph::Slice part = node.whole(x);
    for (size_t i = 0; i < axes.size(); ++i)
        narrow(part, axes[i], starts[i], ends[i], steps[i]);
    return node.slice(x, part);
}

ValueId gather(Conversion& node) {
    const ValueId x = node.input(0);
    const ValueId positions = node.input(1);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", 0), node.rank(x));
    if (!node.known(positions) || node.is_float(positions))
        return node.add(graph::Gather{axis}, {x, positions});
    Shape shape = node.shape(x);
    Integers indices = node.known(positions)->integers;
    for (int64_t& index : indices) {
        if (index < -shape[axis] || index >= shape[axis])
            throw InputError("index {} is out of range for an axis of length {}", index,
                             shape[axis]);
        index += index < 0 ? shape[axis] : 0;
    }
    const Shape inserted = node.shape(positions);
    shape.insert(shape.erase(shape.begin() + axis), inserted.begin(), inserted.end());
    return node.reshape(node.take(x, axis, indices), shape);
}

ValueId expand(Conversion& node) {
    ValueId x = node.input(0);
    const Shape to = graph::broadcast(node.shape(x), node.integer_input(1, "shape"));
    graph::check_shape(to);
    if (to != node.shape(x) && (node.known(x) || !node.is_float(x)))
        return node.add(graph::Expand{to}, {x});
    x = node.reshape(x, graph::broadcast(node.shape(x), Shape(to.size(), 1)));
    for (int64_t axis = std::ssize(to); axis-- > 0;)
        if (node.shape(x)[axis] != to[axis])
            x = node.tile(x, axis, to[axis]);
    return x;
}

ValueId tile(Conversion& node) {
    ValueId x = node.input(0);
    const Integers repeats = node.integer_input(1, "repeats");
    check_length("repeats", repeats.size(), node.rank(x));
    check_bounds("repeats", repeats, 0);
    Shape shape = node.shape(x);
    std::transform(shape.begin(), shape.end(), repeats.begin(), shape.begin(), std::multiplies());
    graph::check_shape(shape);
    if (node.known(x))
        graph::check_generated(shape);
    for (int64_t axis = std::ssize(repeats); axis-- > 0;)
        x = node.tile(x, axis, repeats[axis]);
    return x;
}

ValueId pad(Conversion& node) {
    ValueId x = node.input(0);
    const int64_t rank = node.rank(x);
    const Integers pads = required_list(node, "pads", 1, 11);
    const Integers axes =
        resolve_axes(optional_input(node, "axes", 3, 18, sequence(0, rank)), rank);
    check_length("pads", pads.size(), 2 * axes.size());
    check_bounds("pads", pads, -graph::max_elements);
    const auto mode = node.opset < 19
                          ? node.choice("mode", {"constant", "reflect", "edge"})
                          : node.choice("mode", {"constant", "reflect", "edge", "wrap"});
    graph::Pad pad{Integers(rank), Integers(rank),
                   graph::named<graph::Pad::Mode>(mode).value_or(graph::Pad::Mode::Constant),
                   node.opset < 11 ? node.get<float>("value", 0) : 0};
    graph::Slice kept = node.whole(x);
    for (size_t i = 0; i < axes.size(); ++i)
        crop_and_pad(kept, pad, axes[i], pads[i], pads[axes.size() + i]);
    x = node.slice(x, kept);
    if (node.opset >= 11 && node.has_input(2)) {
        const ValueId filler = node.reshape(node.input(2), {});
        if (const auto number = node.known_number(filler))
            pad.value = *number;
        else if (pad.mode == graph::Pad::Mode::Constant)
            return pad_with_tensor(node, x, pad, filler);
    }
    const bool adds = pad.before != Integers(rank) || pad.after != Integers(rank);
    return adds ? node.add(pad, {x}) : x;
}

} // namespace ane::importer::operators
