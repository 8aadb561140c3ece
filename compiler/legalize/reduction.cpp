// SPDX-License-Identifier: MIT
// The planar engine reduces one plane at a time: at most two axes, each of bounded length.
#include "compiler/legalize/rules.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;

namespace {

/// Reduces pieces of a long axis, and puts their results side by side along it.
ValueId reduce_in_parts(Rewriter& graph, const Reduce& reduce, ValueId value, int64_t axis) {
    const int64_t length = graph.shape(value)[axis];
    const int64_t count = ceil_div(length, target::max_extent);
    const int64_t step = align_up(ceil_div(length, count), target::column_alignment);
    std::vector<ValueId> parts;
    for (int64_t start = 0; start < length; start += step) {
        const int64_t size = std::min(step, length - start);
        ValueId part = graph.add(reduce, {graph.slice(value, axis, start, size)});
        if (reduce.kind == Reduce::Kind::Mean) // weigh each mean by its share of the elements
            part = graph.by_scalar(Binary::Kind::Mul, part,
                                   float(size * ceil_div(length, step)) / float(length));
        parts.push_back(part);
    }
    return graph.add(Concat{axis}, parts);
}

/// `powers`, which are at most 1, over their sum along `axis`.
ValueId normalize(Rewriter& graph, ValueId powers, int64_t axis) {
    constexpr Unary reciprocal = {Unary::Kind::Reciprocal};
    const Reduce sum = {Reduce::Kind::Sum, {axis}};
    if (graph.shape(powers)[axis] == 1)
        return powers;
    if (graph.shape(powers)[axis] <= target::max_extent)
        return graph.binary(Binary::Kind::Mul, powers, graph.add(sum, {powers}, reciprocal));
    // The whole sum could overflow fp16, but the mean of the parts' sums cannot.
    const ValueId parts = reduce_in_parts(graph, sum, powers, axis);
    const ValueId mean = graph.add(Reduce{Reduce::Kind::Mean, {axis}}, {parts});
    const ValueId shares = graph.binary(Binary::Kind::Mul, powers, graph.add(reciprocal, {mean}));
    return graph.by_scalar(Binary::Kind::Mul, shares, 1 / float(graph.shape(parts)[axis]));
}

} // namespace

Replacement expand_softmax(Rewriter& graph, const Node& node) {
    const auto* softmax = as<Softmax>(node);
    if (!softmax)
        return std::nullopt;
    const ValueId x = node.inputs[0];
    // Without taking off the maximum, exp would overflow fp16 from 11.1.
    const ValueId largest = graph.add(Reduce{Reduce::Kind::Max, {softmax->axis}}, {x});
    const ValueId powers =
        graph.add(Unary{Unary::Kind::Exp}, {graph.binary(Binary::Kind::Sub, x, largest)});
    return normalize(graph, powers, softmax->axis);
}

Replacement reduce_plane_by_plane(Rewriter& graph, const Node& node) {
    const auto* reduce = as<Reduce>(node);
    if (!reduce)
        return std::nullopt;
    const Shape shape = graph.shape(node.inputs[0]);
    std::vector<int64_t> axes = reduce->axes;
    std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
    if (axes.size() <= 2)
        return std::nullopt;
    const ValueId planes =
        graph.add(Reduce{reduce->kind, {axes.end() - 2, axes.end()}}, node.inputs);
    return graph.add(*reduce, {planes});
}

Replacement split_long_reduction(Rewriter& graph, const Node& node) {
    const auto* reduce = as<Reduce>(node);
    if (!reduce)
        return std::nullopt;
    const Shape shape = graph.shape(node.inputs[0]);
    const auto axis = std::ranges::find_if(
        reduce->axes, [&](int64_t candidate) { return shape[candidate] > target::max_extent; });
    if (axis == reduce->axes.end())
        return std::nullopt;

    return graph.add(*reduce, {reduce_in_parts(graph, *reduce, node.inputs[0], *axis)});
}

} // namespace ane::legalize
