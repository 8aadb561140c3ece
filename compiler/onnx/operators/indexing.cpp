// SPDX-License-Identifier: MIT
// Operators that pick, join, repeat or surround elements.
#include "compiler/graph/names.hpp"
#include "compiler/graph/shape_rules.hpp"
#include "compiler/onnx/lengths.hpp"
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/support/arithmetic.hpp"

#include <algorithm>
#include <numeric>

namespace ane::importer::operators {
namespace {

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

/// A value of run-time length may only be padded up to a fixed size, as if it filled its room.
ValueId filled_up(Conversion& node, ValueId x, const Sizes& pads, const Integers& axes,
                  graph::Pad::Mode mode) {
    Integers slopes(2 * axes.size());
    const auto length = node.length(x);
    for (size_t i = 0; i < axes.size(); ++i)
        slopes[axes.size() + i] = length && axes[i] == length->axis ? -1 : 0;
    if (mode != graph::Pad::Mode::Constant || pads.slopes != slopes ||
        std::ranges::count(slopes, -1) == 0)
        refuse_length();
    return node.padded(x, node.has_input(2) ? node.reshape(node.input(2), {}) : node.number(0, x));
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

std::vector<ValueId> split_into(Conversion& node, ValueId x, int64_t axis, const Integers& sizes) {
    check_bounds("split", sizes, 0);
    const int64_t total = node.shape(x)[axis];
    if (std::accumulate(sizes.begin(), sizes.end(), int64_t{0}) != total)
        throw InputError("an axis of length {} cannot be split into {}", total,
                         graph::to_string(sizes));
    std::vector<ValueId> parts;
    for (int64_t start = 0; const int64_t size : sizes) {
        parts.push_back(node.slice(x, axis, start, size));
        start += size;
    }
    return parts;
}

ValueId split(Conversion& node) {
    const ValueId x = node.input(0);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", 0), node.rank(x));
    const Integers sizes = split_sizes(node, node.shape(x)[axis]);
    check_length("split", sizes.size(), node.output_count());
    return node.set_outputs(split_into(node, x, axis, sizes));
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

ValueId expand_as_asked(Conversion& node, ValueId x, size_t index) {
    const auto sizes = node.varying_sizes(index, x);
    const Shape asked = sizes ? sizes->largest() : node.integer_input(index, "shape");
    const Shape shape = graph::broadcast(node.shape(x), asked);
    const auto axis = sizes ? sizes->length_axis() : std::nullopt;
    if (!sizes || !axis) {
        if (!node.length(x))
            return node.expand(x, shape);
        // Broadcasting checks that the other shape leaves the length alone.
        return node.where(node.expand(node.cast(node.integer(1), ElementType::Bool), asked), x, x);
    }
    const ValueId valid = node.apply(
        Binary::Kind::Less, node.iota(sizes->room, *axis, std::ssize(asked)), sizes->count);
    return node.where(node.with_length(node.expand(valid, asked), sizes->count, *axis), x, x);
}

ValueId expand(Conversion& node) {
    return expand_as_asked(node, node.input(0), 1);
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
    const auto sizes = node.opset >= 11 && node.length(x) ? node.varying_sizes(1, x) : std::nullopt;
    const Integers pads = sizes ? sizes->largest() : node.required_list("pads", 1, 11);
    const Integers axes = resolve_axes(
        node.opset >= 18 && node.has_input(3) ? node.integer_input(3, "axes") : sequence(0, rank),
        rank);
    check_length("pads", pads.size(), 2 * axes.size());
    check_bounds("pads", pads, -graph::max_elements);
    const auto mode = node.opset < 19
                          ? node.choice("mode", {"constant", "reflect", "edge"})
                          : node.choice("mode", {"constant", "reflect", "edge", "wrap"});
    graph::Pad pad{Integers(rank), Integers(rank),
                   graph::named<graph::Pad::Mode>(mode).value_or(graph::Pad::Mode::Constant),
                   node.opset < 11 ? node.get<float>("value", 0) : 0};
    if (sizes)
        x = filled_up(node, x, *sizes, axes, pad.mode);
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

ValueId center_crop_pad(Conversion& node) {
    ValueId x = node.input(0);
    const Integers axes =
        resolve_axes(node.get<Integers>("axes", sequence(0, node.rank(x))), node.rank(x));
    const Integers sizes = node.integer_input(1, "shape");
    check_length("shape", sizes.size(), axes.size());
    check_bounds("shape", sizes, 0);
    for (size_t i = 0; i < axes.size(); ++i) {
        const int64_t added = sizes[i] - node.shape(x)[axes[i]];
        x = added < 0 ? node.slice(x, axes[i], -added / 2, sizes[i])
                      : node.pad(x, axes[i], added / 2, added - added / 2);
    }
    return x;
}

ValueId trilu(Conversion& node) {
    const ValueId x = node.input(0);
    const int64_t rows = node.shape(x)[resolve_axis(-2, node.rank(x))];
    const ValueId diagonal = diagonals(node, rows, node.shape(x).back());
    const ValueId k = node.has_input(1) ? node.reshape(node.input(1), {}) : node.integer(0);
    const bool upper = node.flag("upper", true);
    const ValueId kept =
        node.apply(Binary::Kind::LessOrEqual, upper ? k : diagonal, upper ? diagonal : k);
    return node.where(kept, x, node.number(0, x));
}

} // namespace ane::importer::operators
