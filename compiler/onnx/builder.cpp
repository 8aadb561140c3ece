// SPDX-License-Identifier: MIT
#include "compiler/onnx/builder.hpp"

#include "compiler/graph/allowance.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ane::importer {
namespace {

/// The most pieces that one Concat joins in place of a Gather or an Expand.
constexpr int64_t most_pieces = 8;
constexpr size_t most_core_nodes = size_t{1} << 20;

struct Run {
    int64_t start = 0;
    int64_t size = 1;
    int64_t step = 1;
};

std::vector<Run> ascending_runs(const Integers& indices) {
    std::vector<Run> runs;
    for (const int64_t index : indices) {
        if (!runs.empty()) {
            Run& run = runs.back();
            if (run.size == 1 && index > run.start)
                run.step = index - run.start;
            if (index == run.start + run.size * run.step) {
                ++run.size;
                continue;
            }
        }
        runs.push_back({index});
    }
    return runs;
}

/// Whether the indices visit each of `size` positions in turn, all equally often.
bool repeats_each(const Integers& indices, int64_t size) {
    if (indices.empty() || std::ssize(indices) % size != 0)
        return false;
    const int64_t times = std::ssize(indices) / size;
    int64_t position = 0;
    return std::all_of(indices.begin(), indices.end(),
                       [&](int64_t index) { return index == position++ / times; });
}

} // namespace

Integers sequence(int64_t first, int64_t end) {
    const int64_t count = std::max<int64_t>(end - first, 0);
    graph::check_generated({count});
    graph::spend(count);
    Integers numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

int64_t product(const Shape& shape, int64_t first, int64_t end) {
    return element_count({shape.begin() + first, shape.begin() + end});
}

Shape Builder::shape(ValueId x, int64_t axes, std::string_view role) const {
    if (rank(x) != axes)
        throw InputError("its {} has shape {}; it must have {} axes", role,
                         graph::to_string(shape(x)), axes);
    return shape(x);
}

std::optional<float> Builder::known_number(ValueId x) const {
    if (known(x) && known(x)->floats.size() == 1)
        return known(x)->floats[0];
    return std::nullopt;
}

ValueId Builder::constant(Tensor tensor) {
    if (graph::is_float(tensor.type))
        tensor.type = ElementType::Float32;
    return graph_.add_constant(std::move(tensor));
}

ValueId Builder::integers(Shape shape, Integers elements) {
    return constant(Tensor::of_integers(std::move(shape), std::move(elements)));
}

ValueId Builder::iota(int64_t count, int64_t axis, int64_t rank) {
    Shape shape(rank, 1);
    shape.at(axis) = count;
    return integers(std::move(shape), sequence(0, count));
}

ValueId Builder::number(float value, ValueId like) {
    Tensor scalar = Tensor::of_floats({}, {value});
    if (is_float(like))
        return constant(std::move(scalar));
    scalar = scalar.cast(type(like));
    if (scalar.cast(ElementType::Float32).floats[0] != value)
        throw InputError("{} is not a value of type {}", value, type_name(type(like)));
    return constant(std::move(scalar));
}

ValueId Builder::add(graph::Operation op, std::vector<ValueId> inputs) {
    if (graph_.nodes.size() > most_core_nodes)
        throw InputError("the model expands to too many operations: the limit is {}; shorten its "
                         "loops or sequences",
                         most_core_nodes);
    if (std::ranges::any_of(inputs, [&](ValueId x) { return notes.lengths.contains(x); }))
        return add_with_lengths(std::move(op), inputs);
    return graph_.add(std::move(op), std::move(inputs), origin_);
}

ValueId Builder::apply(Unary::Kind kind, ValueId x, float alpha, float beta) {
    return add(Unary{kind, alpha, beta}, {x});
}

ValueId Builder::apply(Binary::Kind kind, ValueId a, ValueId b) {
    return add(Binary{kind}, {a, b});
}

ValueId Builder::scale(ValueId x, float factor) {
    return factor == 1 ? x : apply(Binary::Kind::Mul, x, number(factor, x));
}

ValueId Builder::offset(ValueId x, float addend) {
    return addend == 0 ? x : apply(Binary::Kind::Add, x, number(addend, x));
}

ValueId Builder::power(ValueId x, float exponent) {
    // Small multiples of a quarter are products of x and its square roots.
    const float quarters = std::abs(exponent) * 4;
    if (known(x) || quarters == 0 || quarters > 16 || quarters != std::floor(quarters))
        return apply(Binary::Kind::Pow, x, number(exponent, x));
    std::optional<ValueId> result;
    ValueId factor = x;
    int remaining = static_cast<int>(quarters);
    for (int worth = 4; remaining > 0; worth /= 2) {
        if (worth < 4)
            factor = apply(Unary::Kind::Sqrt, factor);
        for (; remaining >= worth; remaining -= worth)
            result = result ? apply(Binary::Kind::Mul, *result, factor) : factor;
    }
    const ValueId magnitude = result.value_or(x);
    return exponent < 0 ? apply(Unary::Kind::Reciprocal, magnitude) : magnitude;
}

ValueId Builder::logical_not(ValueId x) {
    return apply(Binary::Kind::Equal, x, constant(Tensor::zeros(ElementType::Bool, {})));
}

ValueId Builder::where(ValueId condition, ValueId a, ValueId b) {
    return add(graph::Where{}, {condition, a, b});
}

ValueId Builder::reduce(Reduce::Kind kind, ValueId x, Integers axes) {
    std::sort(axes.begin(), axes.end());
    return axes.empty() ? x : add(Reduce{kind, std::move(axes)}, {x});
}

ValueId Builder::cast(ValueId x, ElementType to) {
    if (type(x) == to)
        return x;
    if (known(x)) {
        const bool only_renames = is_float(x) && graph::is_float(to) && to != ElementType::Float16;
        graph::spend(only_renames ? 0 : 2 * element_count(shape(x)));
        return constant(known(x)->cast(to));
    }
    return is_float(x) && graph::is_float(to) ? x : add(graph::Cast{to}, {x});
}

ValueId Builder::reshape(ValueId x, Shape to) {
    return to == shape(x) ? x : add(graph::Reshape{std::move(to)}, {x});
}

ValueId Builder::insert_axis(ValueId x, int64_t axis) {
    Shape to = shape(x);
    to.insert(to.begin() + axis, 1);
    return reshape(x, std::move(to));
}

ValueId Builder::expand(ValueId x, Shape to) {
    return to == shape(x) ? x : add(graph::Expand{std::move(to)}, {x});
}

ValueId Builder::pad(ValueId x, int64_t axis, int64_t before, int64_t after, float value) {
    graph::Pad border{.before = Integers(rank(x)), .after = Integers(rank(x)), .value = value};
    border.before.at(axis) = before;
    border.after.at(axis) = after;
    return before == 0 && after == 0 ? x : add(std::move(border), {x});
}

ValueId Builder::gather(ValueId x, int64_t axis, ValueId indices) {
    return add(graph::Gather{axis}, {x, indices});
}

ValueId Builder::transpose(ValueId x, Integers order) {
    return order == sequence(0, rank(x)) ? x : add(graph::Transpose{std::move(order)}, {x});
}

ValueId Builder::swap_axes(ValueId x, int64_t a, int64_t b) {
    Integers order = sequence(0, rank(x));
    std::swap(order.at(a), order.at(b));
    return transpose(x, order);
}

graph::Slice Builder::whole(ValueId x) const {
    return {Integers(rank(x), 0), Integers(rank(x), 1), shape(x)};
}

ValueId Builder::slice(ValueId x, const graph::Slice& part) {
    const graph::Slice all = whole(x);
    const bool is_all =
        part.starts == all.starts && part.steps == all.steps && part.sizes == all.sizes;
    return is_all ? x : add(part, {x});
}

ValueId Builder::slice(ValueId x, int64_t axis, int64_t start, int64_t size, int64_t step) {
    graph::Slice part = whole(x);
    part.starts.at(axis) = start;
    part.sizes.at(axis) = size;
    part.steps.at(axis) = size > 1 ? step : 1;
    return slice(x, part);
}

ValueId Builder::concat(std::vector<ValueId> parts, int64_t axis) {
    return parts.size() == 1 ? parts[0] : add(graph::Concat{axis}, std::move(parts));
}

ValueId Builder::tile(ValueId x, int64_t axis, int64_t times) {
    if (times == 0)
        return slice(x, axis, 0, 0);
    if (times <= most_pieces)
        return concat(std::vector(times, x), axis);
    std::vector parts(most_pieces, tile(x, axis, times / most_pieces));
    parts.insert(parts.end(), times % most_pieces, x);
    return concat(std::move(parts), axis);
}

ValueId Builder::take(ValueId x, int64_t axis, const Integers& indices) {
    Shape sizes = shape(x);
    const int64_t count = std::ssize(indices);
    if (!known(x) && sizes[axis] > 0 && repeats_each(indices, sizes[axis]) && count > sizes[axis]) {
        Shape split = sizes;
        split.insert(split.begin() + axis + 1, 1);
        const ValueId repeated = tile(reshape(x, split), axis + 1, count / sizes[axis]);
        sizes[axis] = count;
        return reshape(repeated, sizes);
    }
    const std::vector<Run> runs = ascending_runs(indices);
    if (known(x) || runs.empty() || std::ssize(runs) > most_pieces)
        return add(graph::Gather{axis}, {x, integers({count}, indices)});
    std::vector<ValueId> parts;
    parts.reserve(runs.size());
    for (const Run& run : runs)
        parts.push_back(slice(x, axis, run.start, run.size, run.step));
    return concat(std::move(parts), axis);
}

} // namespace ane::importer
