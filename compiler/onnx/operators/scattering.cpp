// SPDX-License-Identifier: MIT
// Gathering and scattering by coordinates, as the core operations' single axis of flattened data.
#include "compiler/graph/names.hpp"
#include "compiler/onnx/lengths.hpp"
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

/// Looking the offsets up counts negative indices from the end, and fails for one out of range.
ValueId offsets(Conversion& node, ValueId indices, int64_t size, int64_t stride) {
    return node.gather(node.apply(Mul, node.iota(size), node.integer(stride)), 0, indices);
}

/// Where in flattened `data` each element of `indices` points, when it replaces its own `axis`.
ValueId element_offsets(Conversion& node, const Shape& data, int64_t axis, ValueId indices) {
    const int64_t rank = std::ssize(data);
    const Shape shape = node.shape(indices, rank, "tensor of indices");
    ValueId base = node.integer(0);
    for (int64_t other = 0; other < rank; ++other)
        if (other != axis)
            base = node.apply(Add, base,
                              offsets(node, node.iota(shape[other], other, rank), data[other],
                                      product(data, other + 1, rank)));
    return node.apply(Add, base, offsets(node, indices, data[axis], product(data, axis + 1, rank)));
}

/// Data with the axes that tuples of coordinates address merged into one, and positions along it.
struct Rows {
    ValueId data = 0;
    ValueId positions = 0;
};

Rows rows_at(Conversion& node, ValueId x, ValueId tuples, int64_t batch_axes) {
    Shape data = node.shape(x);
    Shape shape = node.shape(tuples);
    if (batch_axes < 0 || batch_axes >= std::ssize(shape) ||
        batch_axes + shape.back() > std::ssize(data) ||
        !std::equal(shape.begin(), shape.begin() + batch_axes, data.begin()))
        throw InputError("indices of shape {} with {} batch axes do not fit data of shape {}",
                         graph::to_string(shape), batch_axes, graph::to_string(data));
    const int64_t merged = batch_axes + shape.back();
    shape.pop_back();
    const int64_t rank = std::ssize(shape);
    if (merged == 1 && batch_axes == 0)
        return {x, node.reshape(tuples, shape)};
    if (node.length(x))
        refuse_length();
    ValueId positions =
        merged == batch_axes ? node.expand(node.integer(0), shape) : node.integer(0);
    for (int64_t axis = 0; axis < merged; ++axis) {
        const ValueId own =
            axis < batch_axes ? node.iota(data[axis], axis, rank)
                              : node.reshape(node.slice(tuples, rank, axis - batch_axes, 1), shape);
        positions = node.apply(Add, positions,
                               offsets(node, own, data[axis], product(data, axis + 1, merged)));
    }
    const int64_t rows = product(data, 0, merged);
    data.insert(data.erase(data.begin(), data.begin() + merged), rows);
    return {node.reshape(x, data), positions};
}

ValueId floor_quotient(Conversion& node, ValueId a, ValueId positive) {
    const ValueId quotient = node.apply(Div, a, positive);
    if (node.is_float(a))
        return quotient;
    const ValueId rounded_up = node.apply(Less, a, node.apply(Mul, quotient, positive));
    return node.apply(Sub, quotient, node.cast(rounded_up, node.type(a)));
}

std::string_view reduction(Conversion& node) {
    if (node.opset < 18)
        return node.choice("reduction", {"none", "add", "mul"}, 16);
    return node.opset < 29 ? node.choice("reduction", {"none", "add", "mul", "max", "min"})
                           : node.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
}

/// Merges input 2 into the rows, and gives the result the shape of input 0.
ValueId scatter_rows(Conversion& node, const Rows& rows) {
    using Kind = graph::Scatter::Kind;
    const ValueId x = node.input(0);
    const ValueId updates = node.input(2);
    const auto scatter = [&](Kind kind, ValueId data, ValueId with) {
        return node.reshape(node.add(graph::Scatter{kind}, {data, rows.positions, with}),
                            node.shape(x));
    };
    const std::string_view name = reduction(node);
    if (name != "mean")
        return scatter(graph::named<Kind>(name).value_or(Kind::Replace), rows.data, updates);
    const bool narrow = !node.is_float(x) && element_bytes(node.type(x)) < 8;
    const ElementType wide = narrow ? ElementType::Int64 : node.type(x);
    const ValueId sums = scatter(Kind::Add, node.cast(rows.data, wide), node.cast(updates, wide));
    const ValueId one = node.number(1, sums);
    const ValueId counts = scatter(Kind::Add, node.expand(one, node.shape(rows.data)),
                                   node.expand(one, node.shape(updates)));
    return node.cast(floor_quotient(node, sums, counts), node.type(x));
}

/// PyTorch exports an assignment to a slice as a ScatterND that lists every position. If the
/// positions are whole cross-sections of `axis`, this is the same by movement alone.
std::optional<ValueId> assign_sections(Conversion& node, const Integers& positions, int64_t axis,
                                       int64_t merged) {
    Shape shape = node.shape(node.input(0));
    const int64_t size = shape[axis];
    const int64_t inner = product(shape, axis + 1, merged);
    const int64_t section = product(shape, 0, axis) * inner;
    if (section == 0 || positions.empty() || std::ssize(positions) % section != 0)
        return std::nullopt;
    shape[axis] = std::ssize(positions) / section;
    Integers sources = sequence(0, size);
    for (int64_t i = 0; i < std::ssize(positions); ++i) {
        const int64_t update = i / inner % shape[axis];
        const int64_t target = positions[update * inner] / inner;
        if (target >= size ||
            positions[i] != (i / inner / shape[axis] * size + target) * inner + i % inner)
            return std::nullopt;
        sources[target] = size + update;
    }
    return node.take(node.concat({node.input(0), node.reshape(node.input(2), shape)}, axis), axis,
                     sources);
}

ValueId flattened(Conversion& node, ValueId x) {
    return node.reshape(x, {element_count(node.shape(x))});
}

} // namespace

ValueId take_along(Conversion& node, ValueId x, int64_t axis, ValueId indices) {
    const ValueId positions = element_offsets(node, node.shape(x), axis, indices);
    return node.gather(flattened(node, x), 0, positions);
}

ValueId gather_elements(Conversion& node) {
    const ValueId x = node.input(0);
    return take_along(node, x, resolve_axis(node.get<int64_t>("axis", 0), node.rank(x)),
                      node.input(1));
}

ValueId gather_nd(Conversion& node) {
    const Rows rows =
        rows_at(node, node.input(0), node.input(1), node.get<int64_t>("batch_dims", 0, 12));
    return node.gather(rows.data, 0, rows.positions);
}

ValueId scatter_elements(Conversion& node) {
    node.keep_exact();
    const ValueId x = node.input(0);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", 0), node.rank(x));
    const ValueId positions = element_offsets(node, node.shape(x), axis, node.input(1));
    return scatter_rows(node, {flattened(node, x), positions});
}

ValueId scatter_nd(Conversion& node) {
    const Rows rows = rows_at(node, node.input(0), node.input(1), 0);
    // This checks the shapes in either case, and is dropped if nothing reads it.
    const ValueId general = node.exactly([&] { return scatter_rows(node, rows); });
    if (!node.known(rows.positions) || node.known(general) || reduction(node) != "none")
        return general;
    const Tensor& positions =
        *node.known(offsets(node, rows.positions, node.shape(rows.data)[0], 1));
    const int64_t merged = node.shape(node.input(1)).back();
    for (int64_t axis = 0; axis < merged; ++axis)
        if (const auto moved = assign_sections(node, positions.integers, axis, merged))
            return *moved;
    return general;
}

ValueId reverse_sequence(Conversion& node) {
    const ValueId x = node.input(0);
    const Shape shape = node.shape(x);
    const int64_t rank = node.rank(x);
    const Integers axes =
        resolve_axes({node.get<int64_t>("batch_axis", 1), node.get<int64_t>("time_axis", 0)}, rank);
    check_shape_is("sequence_lens", node.shape(node.input(1)), {shape[axes[0]]});
    const ValueId lengths = align_at(node, node.input(1), axes[0], rank);
    const ValueId time = node.iota(shape[axes[1]], axes[1], rank);
    const ValueId mirrored = node.apply(Sub, node.offset(lengths, -1), time);
    const ValueId source = node.where(node.apply(Less, time, lengths), mirrored, time);
    return take_along(node, x, axes[1], node.expand(source, shape));
}

ValueId write_rows(Conversion& node, ValueId cache, ValueId update, ValueId positions) {
    const int64_t room = node.shape(cache)[2];
    const Shape shape = node.shape(positions);
    const ValueId hits = node.apply(Equal, node.iota(room, 2, 4),
                                    node.reshape(positions, {shape[0], 1, 1, shape[1]}));
    const ValueId written = node.reduce(Reduce::Kind::Max, hits, {3});
    const ValueId spread =
        shape[1] == 1 ? update : node.matmul(node.cast(hits, node.type(update)), update);
    return node.where(written, spread, cache);
}

ValueId tensor_scatter(Conversion& node) {
    const Shape shape = node.shape(node.input(0));
    const int64_t rank = std::ssize(shape);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", -2), rank);
    Shape fresh = shape;
    fresh[axis] = node.shape(node.input(1), rank, "update")[axis];
    check_shape_is("update", node.shape(node.input(1)), fresh);
    if (axis == 0 || fresh[axis] > shape[axis])
        throw InputError("the update must fit along an axis of the cache other than the first");
    const bool circular = node.choice("mode", {"linear", "circular"}) == "circular";
    const ValueId starts =
        node.has_input(2) ? node.reshape(node.input(2), {shape[0], 1}) : node.integers({1, 1}, {0});
    const ValueId wanted = node.apply(Add, starts, node.iota(fresh[axis]));
    const ValueId positions =
        offsets(node, circular ? node.apply(Mod, wanted, node.integer(shape[axis])) : wanted,
                shape[axis], 1);
    const auto planes = [&](ValueId x) {
        return node.reshape(x, {shape[0], product(shape, 1, axis), node.shape(x)[axis],
                                product(shape, axis + 1, rank)});
    };
    const ValueId cache = planes(node.input(0));
    return node.reshape(write_rows(node, cache, planes(node.input(1)), positions), shape);
}

} // namespace ane::importer::operators
