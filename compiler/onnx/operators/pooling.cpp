// SPDX-License-Identifier: MIT
// Pooling in any number of dimensions, as the core operation's two.
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/onnx/operators/windows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ane::importer::operators {
namespace {

using graph::Pool;

ValueId pool_plane(Conversion& node, ValueId x, Pool pool, const Window& rows,
                   const Window& columns) {
    pool.window = {rows.size, columns.size};
    pool.sweep = {rows.sweep, columns.sweep};
    pool.overhang = {rows.overhang, columns.overhang};
    return node.add(pool, {x});
}

ValueId pool_all(Conversion& node, ValueId x, const Pool& pool,
                 const std::vector<Window>& windows) {
    if (windows.size() == 2)
        return pool_plane(node, x, pool, windows[0], windows[1]);
    // The maximum or the mean of a box can be taken one axis at a time.
    const int64_t rank = node.rank(x);
    for (int64_t axis = 2; axis < rank; ++axis) {
        Shape shape = node.shape(x);
        const Window& window = windows[axis - 2];
        const int64_t planes = product(shape, 1, axis);
        if (axis == rank - 1) {
            x = pool_plane(node, node.reshape(x, {shape[0], planes, 1, shape[axis]}), pool, {},
                           window);
            shape[axis] = node.shape(x)[3];
        } else {
            const Shape rows = {shape[0], planes, shape[axis], product(shape, axis + 1, rank)};
            x = pool_plane(node, node.reshape(x, rows), pool, window, {});
            shape[axis] = node.shape(x)[2];
        }
        x = node.reshape(x, shape);
    }
    return x;
}

std::vector<Window> pool_windows(Conversion& node, int64_t dilations_since) {
    return read_windows(node, node.shape(node.input(0)), node.required<Integers>("kernel_shape"),
                        dilations_since, node.flag("ceil_mode", false, 10));
}

/// For each window along one axis, where its taps lie. One in the padding repeats its neighbour.
Integers tap_positions(const Window& window, int64_t size, int64_t results) {
    graph::check_generated({results, window.size});
    const graph::Sweep& sweep = window.sweep;
    Integers positions;
    for (int64_t result = 0; result < results; ++result) {
        Integers inside;
        for (int64_t tap = 0; tap < window.size; ++tap)
            if (const int64_t at = result * sweep.stride - sweep.pad_before + tap * sweep.dilation;
                at >= 0 && at < size)
                inside.push_back(at);
        if (inside.empty())
            throw InputError("a window lies wholly in the padding, so its maximum has no index");
        inside.resize(window.size, inside.back());
        positions.insert(positions.end(), inside.begin(), inside.end());
    }
    return positions;
}

/// A constant with a row for each window, holding the offset in its plane of each tap.
ValueId tap_offsets(Conversion& node, const Shape& sizes, const Shape& results,
                    const std::vector<Window>& windows, bool column_major) {
    const int64_t count = std::ssize(sizes);
    ValueId offsets = node.integers({}, {0});
    for (int64_t axis = 0; axis < count; ++axis) {
        Integers positions = tap_positions(windows[axis], sizes[axis], results[axis]);
        for (int64_t& position : positions)
            position *= column_major ? product(sizes, 0, axis) : product(sizes, axis + 1, count);
        Shape shape(2 * count, 1);
        shape[axis] = results[axis];
        shape[count + axis] = windows[axis].size;
        offsets = node.apply(Binary::Kind::Add, offsets, node.integers(shape, positions));
    }
    return node.reshape(offsets,
                        {element_count(results), product(node.shape(offsets), count, 2 * count)});
}

/// MaxPool's second output: where in the flattened input each maximum is.
ValueId indices_of_maxima(Conversion& node, const Shape& result, const std::vector<Window>& windows,
                          bool column_major) {
    const ValueId x = node.input(0);
    const Shape sizes = spatial_shape(node.shape(x));
    const int64_t planes = result[0] * result[1];
    const ValueId taps = tap_offsets(node, sizes, spatial_shape(result), windows, false);
    const ValueId reported = tap_offsets(node, sizes, spatial_shape(result), windows, column_major);
    const Shape table = node.shape(taps);
    const auto plus_row_starts = [&](ValueId values, Shape rows, int64_t row_length) {
        const int64_t count = rows[0];
        const ValueId row = node.integers(std::move(rows), sequence(0, count));
        const ValueId starts = node.apply(Binary::Kind::Mul, row, node.integers({}, {row_length}));
        return node.apply(Binary::Kind::Add, values, starts);
    };
    const ValueId met =
        node.add(graph::Gather{1}, {node.reshape(x, {planes, element_count(sizes)}), taps});
    const ValueId best =
        plus_row_starts(node.add(graph::ArgExtreme{2}, {met}), {table[0], 1}, table[1]);
    const ValueId offsets =
        node.add(graph::Gather{0}, {node.reshape(reported, {element_count(table)}), best});
    return node.reshape(plus_row_starts(offsets, {planes, 1, 1}, element_count(sizes)), result);
}

/// The norm of `count` elements of the input at a time, from the `mean` of their powers.
template <typename Mean>
ValueId lp_norm(Conversion& node, int64_t count, const Mean& mean) {
    const auto order = node.get<int64_t>("p", 2);
    check_bounds("p", {order}, 1);
    const auto p = static_cast<float>(order);
    const ValueId x = order % 2 == 0 ? node.input(0) : node.apply(Unary::Kind::Abs, node.input(0));
    return node.scale(node.power(mean(node.power(x, p)), 1 / p),
                      std::pow(static_cast<float>(count), 1 / p));
}

} // namespace

ValueId max_pool(Conversion& node) {
    const std::vector<Window> windows = pool_windows(node, 10);
    const bool column_major = node.flag("storage_order", false, 8);
    const ValueId result = pool_all(node, node.input(0), {.kind = Pool::Kind::Max}, windows);
    if (node.opset >= 8 && node.wants_output(1))
        node.set_output(1, indices_of_maxima(node, node.shape(result), windows, column_major));
    return result;
}

ValueId average_pool(Conversion& node) {
    const Pool pool{.kind = Pool::Kind::Average,
                    .padding_counts = node.flag("count_include_pad", false, 7)};
    return pool_all(node, node.input(0), pool, pool_windows(node, 19));
}

ValueId global_pool(Conversion& node, Reduce::Kind kind) {
    const ValueId x = node.input(0);
    return node.reduce(kind, x, sequence(2, node.rank(x)));
}

ValueId lp_pool(Conversion& node) {
    const ValueId x = node.input(0);
    const auto kernel = node.required<Integers>("kernel_shape");
    auto windows = read_windows(node, node.shape(x), kernel, 18, node.flag("ceil_mode", false, 18));
    for (Window& window : windows)
        window.sweep.pad_after += std::exchange(window.overhang, 0);
    return lp_norm(node, element_count(kernel), [&](ValueId powers) {
        return pool_all(node, powers, {.kind = Pool::Kind::Average, .padding_counts = true},
                        windows);
    });
}

ValueId global_lp_pool(Conversion& node) {
    const Shape shape = node.shape(node.input(0));
    return lp_norm(node, element_count(spatial_shape(shape)), [&](ValueId powers) {
        return node.reduce(Reduce::Kind::Mean, powers, sequence(2, std::ssize(shape)));
    });
}

ValueId max_unpool(Conversion& node) {
    const ValueId x = node.input(0);
    Shape shape = node.shape(x);
    check_shape_is("tensor of indices", node.shape(node.input(1)), shape);
    constexpr int64_t never = newest_opset + 1;
    const auto windows = explicit_windows(node, node.required<Integers>("kernel_shape"), never);
    check_length("kernel_shape", windows.size(), spatial_shape(shape).size());
    for (size_t i = 0; i < windows.size(); ++i) {
        const graph::Sweep& sweep = windows[i].sweep;
        shape[2 + i] = (shape[2 + i] - 1) * sweep.stride + windows[i].reach() - sweep.pad_before -
                       sweep.pad_after;
    }
    if (node.has_input(2))
        shape = node.integer_input(2, "output_shape");
    const ValueId zeros = node.expand(node.number(0, x), {element_count(shape)});
    return node.reshape(node.add(graph::Scatter{}, {zeros, node.input(1), x}), shape);
}

} // namespace ane::importer::operators
