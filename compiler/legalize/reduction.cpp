// SPDX-License-Identifier: MIT
// The planar engine reduces one plane at a time: at most two axes, each of bounded length.
#include "compiler/legalize/rules.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/limits.hpp"

#include <algorithm>
#include <cmath>

namespace ane::legalize {

using namespace graph;
using namespace rewrite;

namespace {

/// A result that the same reduction can take further: for an inverse RMS, the RMS.
ValueId reduce_partly(Rewriter& graph, Node reduction, ValueId value, std::vector<int64_t> axes) {
    std::get<Reduce>(reduction.op).axes = std::move(axes);
    reduction.inputs = {value};
    const ValueId part = graph.add(reduction);
    return is_mean_square(reduction) ? graph.unary(Unary::Kind::Reciprocal, part) : part;
}

/// The last step, over the partial results. Those have taken any epsilon.
ValueId reduce_parts(Rewriter& graph, Node reduction, ValueId parts) {
    reduction.inputs = {parts};
    if (reduction.activation)
        reduction.activation->alpha = 0;
    return graph.add(reduction);
}

/// Reduces pieces of a long axis, and puts their results side by side along it.
ValueId reduce_in_parts(Rewriter& graph, const Node& reduction, int64_t axis) {
    const auto& reduce = std::get<Reduce>(reduction.op);
    const ValueId value = reduction.inputs[0];
    const int64_t length = graph.shape(value)[axis];
    const int64_t count = ceil_div(length, target::max_extent);
    const int64_t step = align_up(ceil_div(length, count), target::column_alignment);
    std::vector<ValueId> parts;
    for (int64_t start = 0; start < length; start += step) {
        const int64_t size = std::min(step, length - start);
        ValueId part =
            reduce_partly(graph, reduction, graph.slice(value, axis, start, size), reduce.axes);
        // Each mean counts by its share of the elements.
        const float share = float(size * ceil_div(length, step)) / float(length);
        if (share != 1 && (reduce.kind == Reduce::Kind::Mean || is_mean_square(reduction)))
            part = graph.by_scalar(Binary::Kind::Mul, part,
                                   is_mean_square(reduction) ? std::sqrt(share) : share);
        parts.push_back(part);
    }
    return graph.add(Concat{axis}, parts);
}

/// `powers`, which are at most 1, over their sum along `axis`.
ValueId normalize(Rewriter& graph, ValueId powers, int64_t axis, const Origin& origin) {
    constexpr Unary reciprocal = {Unary::Kind::Reciprocal};
    const Reduce sum = {Reduce::Kind::Sum, {axis}};
    if (graph.shape(powers)[axis] == 1)
        return powers;
    if (graph.shape(powers)[axis] <= target::max_extent)
        return graph.binary(Binary::Kind::Mul, powers, graph.add(sum, {powers}, reciprocal));
    // The whole sum could overflow fp16, but the mean of the parts' sums cannot.
    const ValueId parts = reduce_in_parts(graph, {sum, {powers}, 0, origin}, axis);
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
    return normalize(graph, powers, softmax->axis, node.origin);
}

Replacement minimum_by_maximum(Rewriter& graph, const Node& node) {
    const auto* reduce = as<Reduce>(node);
    if (!reduce || reduce->kind != Reduce::Kind::Min)
        return std::nullopt;
    const ValueId negated = graph.by_scalar(Binary::Kind::Mul, node.inputs[0], -1);
    return graph.by_scalar(Binary::Kind::Mul,
                           graph.add(Reduce{Reduce::Kind::Max, reduce->axes}, {negated}), -1);
}

Replacement reduce_plane_by_plane(Rewriter& graph, const Node& node) {
    const auto* reduce = as<Reduce>(node);
    if (!reduce)
        return std::nullopt;
    const Shape shape = graph.shape(node.inputs[0]);
    std::vector<int64_t> axes = reduce->axes;
    std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
    // Apple's programs take an inverse RMS only of rows.
    const int64_t most = is_mean_square(node) ? 1 : 2;
    if (std::ssize(axes) <= most)
        return std::nullopt;
    return reduce_parts(
        graph, node, reduce_partly(graph, node, node.inputs[0], {axes.end() - most, axes.end()}));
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

    return reduce_parts(graph, node, reduce_in_parts(graph, node, *axis));
}

} // namespace ane::legalize
