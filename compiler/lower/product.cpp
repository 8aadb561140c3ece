// SPDX-License-Identifier: MIT
// The product of two computed tensors. As in Apple's programs, the left one becomes the kernel of a
// 1x1 convolution of the right one. Kernel memory is loaded only from DRAM, so a copy first writes
// it there with a few rows alternating, which is the order of a dense coefficient stream.
// Where that costs less, all three are taken as transposed, so that the sides change places.
#include "compiler/lower/kernel_side.hpp"
#include "compiler/lower/operations.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/arithmetic.hpp"

#include <algorithm>

namespace ane::lower {

using namespace target;
using graph::Shape;

namespace {

/// The matrices of one step along the leading axes, and those that follow as groups. The
/// rows of each are its channels.
struct Matrices {
    View left;
    View right;
    View result;
};

/// A leading axis, and how far each of the three steps along it; 0 where it is broadcast.
struct Leading {
    int64_t size;
    std::array<int64_t, 3> strides;
};

View matrix_of(const Layout& layout) {
    return {layout.buffer,
            layout.offset,
            {1, 1, layout.shape.end()[-2], 1, layout.shape.back()},
            {0, 0, layout.strides.end()[-2], 0, layout.strides.back()}};
}

std::vector<Leading> leading_axes(const std::array<Layout, 3>& layouts) {
    const Shape& shape = layouts.back().shape;
    std::vector<Leading> axes;
    for (int64_t back = 3; back <= std::ssize(shape); ++back) {
        Leading axis = {shape.end()[-back], {}};
        for (size_t i = 0; i < layouts.size(); ++i)
            if (const Layout& each = layouts.at(i);
                back <= std::ssize(each.shape) && each.shape.end()[-back] > 1)
                axis.strides.at(i) = each.strides.end()[-back];
        const auto follows = [&](int64_t outer, int64_t inner) {
            return outer == inner * axes.back().size;
        };
        if (!axes.empty() && std::ranges::equal(axis.strides, axes.back().strides, follows))
            axes.back().size *= axis.size;
        else if (axis.size > 1)
            axes.push_back(axis);
    }
    return axes;
}

View rows_of(View matrix, int64_t first, int64_t count) {
    matrix.offset += first * matrix.strides[Channel];
    matrix.sizes[Channel] = count;
    return matrix;
}

/// Copies `left` so that each core finds its rows, for one group after another, in one plane.
View write_kernel(Store& store, const View& left, int64_t interleave) {
    const int64_t group_bytes =
        align_up(left.sizes[Column] * interleave * element_bytes, ANE_DMA_ALIGNMENT);
    const int64_t row_share = left.sizes[Group] * group_bytes / interleave;
    const View kernel = {store.add_scratch(left.sizes[Channel] * row_share),
                         0,
                         left.sizes,
                         {0, group_bytes, row_share, 0, interleave * element_bytes},
                         interleave};
    if (left.sizes[Column] > 1 ? left.strides[Column] != element_bytes
                               : left.strides[Channel] == element_bytes)
        store.add_task({.work = Copy{},
                        .sources = {left.swapped()},
                        .result = kernel.swapped(),
                        .transposed = true});
    else
        store.add_task({.work = ByScalar{}, .sources = {left}, .result = kernel});
    return kernel;
}

void multiply(Store& store, const Matrices& matrices) {
    for (const auto& [first, count, interleave] : kernel_runs(matrices.left.sizes[Channel])) {
        const View kernel = write_kernel(store, rows_of(matrices.left, first, count), interleave);
        store.add_task({.work = Convolution{},
                        .sources = {matrices.right},
                        .result = rows_of(matrices.result, first, count),
                        .kernel = kernel});
    }
}

void multiply_each(Store& store, Matrices matrices, std::span<const Leading> axes) {
    if (axes.empty())
        return multiply(store, matrices);
    for (int64_t step = 0; step < axes[0].size; ++step) {
        multiply_each(store, matrices, axes.subspan(1));
        matrices.left.offset += axes[0].strides[0];
        matrices.right.offset += axes[0].strides[1];
        matrices.result.offset += axes[0].strides[2];
    }
}

/// The copy that writes a kernel takes either lane.
Layout read_kernel(Store& store, ValueId kernel) {
    const Lane columns = std::ssize(store[kernel].shape) - 1;
    for (const Layout& layout : store.layouts(kernel))
        if (layout.lane() == columns || layout.lane() == columns - 1)
            return layout;
    return store.read(kernel, columns);
}

/// Each core streams its own rows, so groups of a few rows would leave most of kernel DMA idle. If
/// the right matrices lie side by side, as a cache's do, this multiplies all rows by all of them at
/// once. The blocks on the diagonal are the result.
std::optional<Layout> multiply_side_by_side(Store& store, const Layout& left, const Layout& right,
                                            const Shape& result) {
    const int64_t rows = result.end()[-2];
    const int64_t terms = left.shape.back();
    const int64_t columns = result.back();
    const int64_t groups = graph::element_count(result) / (rows * columns);
    const bool takes_one_pass =
        groups * rows <= ANE_CORE_COUNT || groups * rows == int64_t{2} * ANE_CORE_COUNT;
    if (groups == 1 || !takes_one_pass ||
        graph::element_count(left.shape) != groups * rows * terms ||
        graph::element_count(right.shape) != groups * terms * columns)
        return std::nullopt;
    const std::optional tall = reshaped(left, {groups * rows, terms});
    const std::optional each = reshaped(right, {groups, terms, columns});
    const std::optional wide =
        each ? reshaped(transposed(*each, Shape{1, 0, 2}), {terms, groups * columns})
             : std::nullopt;
    if (!tall || !wide || wide->lane() != 1)
        return std::nullopt;
    const Layout all = store.allocate(Buffer::Kind::Scratch, {groups * rows, groups * columns}, 1);
    multiply(store, {matrix_of(*tall), matrix_of(*wide), matrix_of(all)});
    const int64_t row = all.strides[0];
    return reshaped({all.buffer,
                     0,
                     {groups, rows, columns},
                     {rows * row + columns * element_bytes, row, element_bytes}},
                    result);
}

/// Takes the kernel, the source and the result.
void multiply_all(Store& store, const std::array<Layout, 3>& layouts) {
    Matrices matrices = {matrix_of(layouts[0]), matrix_of(layouts[1]), matrix_of(layouts[2])};

    // The hardware walks one leading axis, if no side is broadcast along it.
    std::vector<Leading> axes = leading_axes(layouts);
    const auto walkable = [](const Leading& axis) {
        return std::ranges::count(axis.strides, 0) == 0 ? axis.size : 0;
    };
    if (const auto groups = std::ranges::max_element(axes, {}, walkable);
        groups != axes.end() && walkable(*groups) > 0) {
        const std::array views = {&matrices.left, &matrices.right, &matrices.result};
        for (size_t i = 0; i < views.size(); ++i) {
            views.at(i)->sizes[Group] = groups->size;
            views.at(i)->strides[Group] = groups->strides.at(i);
        }
        axes.erase(groups);
    }
    multiply_each(store, matrices, axes);
}

} // namespace

void lower(Store& store, const graph::Node& node, const graph::MatMul& /*product*/) {
    const ValueId left = node.inputs[0];
    const ValueId right = node.inputs[1];
    const Shape& result = store[node.output].shape;
    const auto last_axis = [&](ValueId value) { return std::ssize(store[value].shape) - 1; };
    if (is_better_transposed(store[left].shape, store[right].shape, result)) {
        std::array layouts = {read_kernel(store, right), store.read(left, last_axis(left) - 1),
                              store.create(node.output, last_axis(node.output) - 1)};
        for (Layout& layout : layouts)
            layout = transposed(layout, rewrite::last_axes_swapped(layout.shape.size()));
        return multiply_all(store, layouts);
    }
    const Layout kernel = read_kernel(store, left);
    const Layout source = store.read(right, last_axis(right));
    if (const std::optional blocks = multiply_side_by_side(store, kernel, source, result))
        return store.record(node.output, *blocks);
    multiply_all(store, {kernel, source, store.create(node.output, last_axis(node.output))});
}

} // namespace ane::lower
