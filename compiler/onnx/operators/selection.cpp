// SPDX-License-Identifier: MIT
// Operators that choose elements by their values, some of them any number of elements.
#include "compiler/onnx/lengths.hpp"
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>
#include <limits>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

/// How many of the flags are set. They stand for `source`.
ValueId count_of(Conversion& node, ValueId flags, ValueId source) {
    const int64_t most = node.shape(flags)[0];
    Notes& notes = node.notes;
    if (notes.counts.contains(source) && notes.most_chosen.at(notes.counts.at(source)) == most)
        return notes.counts.at(source);
    const ValueId set = node.reduce(Reduce::Kind::Sum, node.cast(flags, ElementType::Int64), {0});
    const ValueId count = node.reshape(set, {1});
    if (!node.known(count)) {
        notes.counts[source] = count;
        notes.most_chosen[count] = most;
    }
    return count;
}

/// The positions of the flags that are set, and then the others.
ValueId set_first(Conversion& node, ValueId flags) {
    return node.add(graph::ArgSort{0, node.shape(flags)[0]}, {flags});
}

ValueId flags_of(Conversion& node, ValueId x) {
    const ValueId flags = node.cast(x, ElementType::Bool);
    return node.reshape(node.padded(flags, node.number(0, flags)), {element_count(node.shape(x))});
}

ValueId rectangles(Conversion& node, size_t index) {
    const auto length = node.length(node.input(index));
    if (length && length->axis != 1)
        refuse_length();
    return node.padded(node.input(index));
}

} // namespace

ValueId top_k(Conversion& node) {
    node.keep_exact();
    const ValueId x = node.input(0);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", -1), node.rank(x));
    const int64_t count =
        node.opset < 10 ? node.required<int64_t>("k") : node.single_integer_input(1, "K");
    // Any order will do for an unsorted result.
    node.irrelevant("sorted", 11);
    const ValueId positions =
        node.add(graph::ArgSort{axis, count, node.flag("largest", true, 11)}, {x});
    node.set_output(1, positions);
    return take_along(node, x, axis, positions);
}

ValueId non_zero(Conversion& node) {
    node.keep_exact();
    const Shape shape = node.shape(node.input(0));
    if (shape.empty())
        node.unsupported("a scalar");
    const ValueId flags = flags_of(node, node.input(0));
    const ValueId positions = node.insert_axis(set_first(node, flags), 0);
    std::vector<ValueId> coordinates;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        const ValueId stride = node.integer(product(shape, axis + 1, std::ssize(shape)));
        coordinates.push_back(
            node.apply(Mod, node.apply(Div, positions, stride), node.integer(shape[axis])));
    }
    const ValueId all = node.concat(std::move(coordinates), 0);
    return node.with_length(all, count_of(node, flags, node.input(0)), 1);
}

ValueId compress(Conversion& node) {
    node.keep_exact();
    const auto* given = node.find<int64_t>("axis");
    ValueId x = node.input(0);
    if (!given)
        x = node.reshape(x, {element_count(node.shape(x))});
    const int64_t axis = resolve_axis(given ? *given : 0, node.rank(x));
    const int64_t listed = node.shape(node.input(1), 1, "condition")[0];
    if (const auto length = node.length(x);
        length && node.length(node.input(1)) != Length{length->count, 0})
        refuse_length();
    if (const auto length = node.length(x); length && length->axis != axis)
        refuse_length();
    const ValueId flags =
        node.slice(flags_of(node, node.input(1)), 0, 0, std::min(listed, node.shape(x)[axis]));
    const ValueId order = set_first(node, flags);
    return node.gather(node.padded(x), axis,
                       node.with_length(order, count_of(node, flags, node.input(1)), 0));
}

ValueId non_max_suppression(Conversion& node) {
    node.keep_exact();
    constexpr float never = -std::numeric_limits<float>::infinity();
    const ValueId scores = node.input(1);
    const auto length = node.length(scores);
    if (length ? length->axis != 2 : node.length(node.input(0)).has_value())
        refuse_length();
    const ValueId limit = node.has_input(2) ? node.input(2) : node.integer(0);
    graph::SuppressBoxes op{node.shape(scores, 3, "tensor of scores")[2],
                            node.flag("center_point_box")};
    if (const Tensor* fixed = node.known(limit); fixed && fixed->integers.size() == 1)
        op.most_per_class = std::clamp<int64_t>(fixed->integers[0], 0, op.most_per_class);
    std::vector inputs = {rectangles(node, 0), node.padded(scores, node.number(never, scores)),
                          limit, node.has_input(3) ? node.input(3) : node.number(0, scores)};
    if (node.has_input(4) || length)
        inputs.push_back(node.has_input(4) ? node.input(4) : node.number(never, scores));
    if (std::ranges::any_of(inputs, [&](ValueId x) { return node.length(x).has_value(); }))
        refuse_length();
    const ValueId rows = node.add(op, inputs);
    const ValueId kept = node.apply(LessOrEqual, node.integer(0), node.slice(rows, 1, 0, 1));
    return node.with_length(rows, count_of(node, kept, kept), 0);
}

ValueId one_hot(Conversion& node) {
    node.keep_exact();
    const int64_t depth = node.single_integer_input(1, "depth");
    check_bounds("depth", {depth}, 1);
    const int64_t rank = node.rank(node.input(0)) + 1;
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", -1), rank);
    const ValueId given = node.insert_axis(node.cast(node.input(0), ElementType::Int64), axis);
    const ValueId classes = node.iota(depth, axis, rank);
    ValueId hot = node.apply(Equal, given, classes);
    // Before opset 11, a negative index is out of range.
    if (node.opset >= 11) {
        const ValueId from_end = node.apply(Sub, classes, node.integer(depth));
        hot = node.apply(Max, hot, node.apply(Equal, given, from_end));
    }
    const ValueId values = node.reshape(node.input(2), {2});
    const ValueId off = node.slice(values, 0, 0, 1);
    return node.where(hot, node.slice(values, 0, 1, 1), off);
}

} // namespace ane::importer::operators
