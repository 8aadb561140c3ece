// SPDX-License-Identifier: MIT
// Operators that keep every element, and change only the shape or the order.
#include "compiler/onnx/lengths.hpp"
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>

namespace ane::importer::operators {
namespace {

struct Blocks {
    Shape shape;
    int64_t size = 1;
    bool depth_first = true; ///< A channel index is (row, column, depth), not (depth, row, column).
};

Blocks read_blocks(Conversion& node, int64_t mode_since) {
    Blocks blocks{node.shape(node.input(0)), node.required<int64_t>("blocksize"),
                  node.choice("mode", {"DCR", "CRD"}, mode_since) == "DCR"};
    check_bounds("blocksize", {blocks.size}, 1);
    if (blocks.shape.size() != 4)
        throw InputError("the input has shape {}; it must have 4 axes",
                         graph::to_string(blocks.shape));
    return blocks;
}

/// Reshapes to `split`, reorders those axes, and reshapes to `result`.
ValueId shuffle(Conversion& node, Shape split, Integers order, Shape result) {
    const ValueId parts = node.reshape(node.input(0), std::move(split));
    return node.reshape(node.transpose(parts, std::move(order)), std::move(result));
}

ValueId reshape_as_asked(Conversion& node, ValueId x, const Shape& asked) {
    const Shape from = node.shape(x);
    Shape to = asked;
    if (!node.flag("allowzero", false, 14))
        for (size_t axis = 0; axis < std::min(to.size(), from.size()); ++axis)
            if (to[axis] == 0)
                to[axis] = from[axis];
    if (const auto free = std::find(to.begin(), to.end(), -1); free != to.end()) {
        *free = 1;
        const int64_t others = element_count(to);
        if (others == 0 || element_count(from) % others != 0)
            throw InputError("shape {} cannot be reshaped to {}", graph::to_string(from),
                             graph::to_string(asked));
        *free = element_count(from) / others;
    }
    return node.reshape(x, to);
}

/// The axis of run-time length must stay whole, where the shape has that length, a 0 or a -1.
ValueId reshape_with_length(Conversion& node, ValueId x, const Length& length, const Sizes& sizes) {
    const Shape asked = sizes.largest();
    const bool copies = length.axis < std::ssize(asked) && asked[length.axis] == 0;
    const int64_t otherwise = copies ? length.axis : std::ranges::find(asked, -1) - asked.begin();
    const ValueId result = reshape_as_asked(node, x, asked);
    if (node.length(result) != Length{length.count, sizes.length_axis().value_or(otherwise)})
        refuse_length();
    return result;
}

} // namespace

ValueId reshape(Conversion& node) {
    const ValueId x = node.input(0);
    if (const auto length = node.length(x))
        if (const auto sizes = node.varying_sizes(1, x))
            return reshape_with_length(node, x, *length, *sizes);
    return reshape_as_asked(node, x, node.integer_input(1, "shape"));
}

ValueId flatten(Conversion& node) {
    const ValueId x = node.input(0);
    const int64_t rank = node.rank(x);
    const auto given = node.get<int64_t>("axis", 1);
    const int64_t axis = given == rank ? rank : resolve_axis(given, rank);
    return node.reshape(x, {product(node.shape(x), 0, axis), product(node.shape(x), axis, rank)});
}

ValueId drop_axes(Conversion& node, ValueId x, const Integers& axes) {
    Shape shape = node.shape(x);
    for (const int64_t axis : axes) {
        if (shape[axis] != 1)
            throw InputError("axis {} of shape {} does not have length 1", axis,
                             graph::to_string(node.shape(x)));
        shape[axis] = -1;
    }
    std::erase(shape, -1);
    return node.reshape(x, shape);
}

ValueId squeeze(Conversion& node) {
    const ValueId x = node.input(0);
    if (const auto axes = node.list("axes", 1, 13); axes && !axes->empty())
        return drop_axes(node, x, resolve_axes(*axes, node.rank(x)));
    if (node.length(x))
        refuse_length();
    Shape shape = node.shape(x);
    std::erase(shape, 1);
    return node.reshape(x, shape);
}

ValueId unsqueeze(Conversion& node) {
    const ValueId x = node.input(0);
    const auto given = node.list("axes", 1, 13);
    if (!given)
        throw InputError("'axes' is missing");
    Integers axes = resolve_axes(*given, node.rank(x) + std::ssize(*given));
    std::sort(axes.begin(), axes.end());
    Shape shape = node.shape(x);
    for (const int64_t axis : axes)
        shape.insert(shape.begin() + axis, 1);
    return node.reshape(x, shape);
}

ValueId transpose(Conversion& node) {
    const ValueId x = node.input(0);
    Integers reversed = sequence(0, node.rank(x));
    std::reverse(reversed.begin(), reversed.end());
    return node.transpose(x, node.get<Integers>("perm", reversed));
}

ValueId depth_to_space(Conversion& node) {
    const auto [in, block, depth_first] = read_blocks(node, 11);
    const int64_t depth = in[1] / (block * block);
    const Shape result = {in[0], depth, in[2] * block, in[3] * block};
    if (depth_first)
        return shuffle(node, {in[0], block, block, depth, in[2], in[3]}, {0, 3, 4, 1, 5, 2},
                       result);
    return shuffle(node, {in[0], depth, block, block, in[2], in[3]}, {0, 1, 4, 2, 5, 3}, result);
}

ValueId space_to_depth(Conversion& node) {
    const auto [in, block, depth_first] = read_blocks(node, 28);
    const int64_t height = in[2] / block;
    const int64_t width = in[3] / block;
    return shuffle(node, {in[0], in[1], height, block, width, block},
                   depth_first ? Integers{0, 3, 5, 1, 2, 4} : Integers{0, 1, 3, 5, 2, 4},
                   {in[0], element_count({in[1], block, block}), height, width});
}

} // namespace ane::importer::operators
