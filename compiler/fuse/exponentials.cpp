// SPDX-License-Identifier: MIT
// Recognises functions that are written out with an exponential, which overflows fp16 from 11.1.
#include "compiler/fuse/rules.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>
#include <cmath>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;
using enum Binary::Kind;
using enum Unary::Kind;

namespace {

/// The x of `exp(x) + 1`.
std::optional<ValueId> exponent_beside_one(const Rewriter& graph, ValueId value) {
    const std::optional sum = graph.producer_of<Binary>(value, Add);
    const std::optional power = sum && graph.scalar(sum->inputs[1]) == 1.0F
                                    ? graph.producer_of<Unary>(sum->inputs[0], Exp)
                                    : std::nullopt;
    return power ? std::optional(power->inputs[0]) : std::nullopt;
}

/// `max(x, level)`, or `x + level`.
struct LowerBound {
    ValueId x;
    float level;
};

std::optional<LowerBound> floor_behind(const Rewriter& graph, ValueId value) {
    const std::optional node = graph.producer(value);
    if (node && is_unary(node, Clip) && as<Unary>(node)->beta >= half_max)
        return LowerBound{node->inputs[0], as<Unary>(node)->alpha};
    if (node && (is_binary(*node, Add) || is_binary(*node, Max)))
        return LowerBound{node->inputs[0], graph.scalar(node->inputs[1]).value_or(0)};
    return std::nullopt;
}

/// sum(exp(x))
struct Powers {
    ValueId x;
    ValueId exponentials;
    std::vector<int64_t> axes;
    Shape shape;
};

std::optional<Powers> sum_of_powers(const Rewriter& graph, ValueId value) {
    const std::optional sum =
        graph.producer_of<Reduce>(graph.before_reshapes(value), Reduce::Kind::Sum);
    const std::optional power = sum ? graph.producer_of<Unary>(sum->inputs[0], Exp) : std::nullopt;
    if (!sum || !power)
        return std::nullopt;
    return Powers{power->inputs[0], power->output, as<Reduce>(sum)->axes, graph.shape(sum->output)};
}

/// Whether the model has taken off the maximum itself.
bool is_shifted(const Rewriter& graph, const Powers& powers) {
    const std::optional difference = graph.producer_of<Binary>(powers.x, Sub);
    const std::optional largest =
        difference ? graph.producer_of<Reduce>(graph.before_reshapes(difference->inputs[1]),
                                               Reduce::Kind::Max)
                   : std::nullopt;
    return difference && largest && largest->inputs[0] == difference->inputs[0] &&
           as<Reduce>(largest)->axes == powers.axes;
}

struct Shifted {
    ValueId largest;
    ValueId rest;
    ValueId exponentials;
};

Shifted shifted(Rewriter& graph, ValueId x, const std::vector<int64_t>& axes) {
    const ValueId largest = graph.add(Reduce{Reduce::Kind::Max, axes}, {x});
    const ValueId rest = graph.binary(Sub, x, largest);
    return {largest, rest, graph.unary(Exp, rest)};
}

ValueId sum_over(Rewriter& graph, ValueId terms, const std::vector<int64_t>& axes) {
    return graph.add(Reduce{Reduce::Kind::Sum, axes}, {terms});
}

/// A power of two that keeps the sum of so many terms, each at most 1, within fp16.
float safe_share(const Shape& shape, const std::vector<int64_t>& axes) {
    int64_t terms = 1;
    for (const int64_t axis : axes)
        terms *= shape[axis];
    return std::ldexp(1.0F, std::min(0, 15 - ceil_log2(terms)));
}

} // namespace

Replacement recognize_softmax(Rewriter& graph, const Node& node) {
    for (size_t side = 0; side < 2 && is_binary(node, Mul); ++side) {
        const std::optional inverse = graph.producer_of<Unary>(node.inputs[side], Reciprocal);
        const std::optional powers =
            inverse ? sum_of_powers(graph, inverse->inputs[0]) : std::nullopt;
        if (!powers || powers->exponentials != node.inputs[1 - side] ||
            powers->shape != graph.shape(node.inputs[side]) || is_shifted(graph, *powers))
            continue;
        if (powers->axes.size() == 1)
            return graph.add(Softmax{powers->axes[0]}, {powers->x});
        const Shifted safe = shifted(graph, powers->x, powers->axes);
        return graph.binary(
            Mul, safe.exponentials,
            graph.unary(Reciprocal, sum_over(graph, safe.exponentials, powers->axes)));
    }
    return std::nullopt;
}

Replacement recognize_sigmoid(Rewriter& graph, const Node& node) {
    // By now, exp(x) / (exp(x) + 1) is exp(x) * sigmoid(x * -1).
    for (size_t side = 0; side < 2 && is_binary(node, Mul); ++side) {
        const std::optional power = graph.producer_of<Unary>(node.inputs[side], Exp);
        const std::optional gate = graph.producer_of<Unary>(node.inputs[1 - side], Sigmoid);
        const std::optional negated =
            gate ? graph.producer_of<Binary>(gate->inputs[0], Mul) : std::nullopt;
        if (power && negated && negated->inputs[0] == power->inputs[0] &&
            graph.scalar(negated->inputs[1]) == -1.0F)
            return graph.unary(Sigmoid, power->inputs[0]);
    }
    const std::optional x =
        is_unary(node, Reciprocal) ? exponent_beside_one(graph, node.inputs[0]) : std::nullopt;
    return x ? Replacement(graph.unary(Sigmoid, graph.by_scalar(Mul, *x, -1))) : std::nullopt;
}

Replacement recognize_logarithm(Rewriter& graph, const Node& node) {
    if (!is_unary(node, Log))
        return std::nullopt;
    if (const std::optional x = exponent_beside_one(graph, node.inputs[0]))
        return graph.unary(Softplus, *x);
    if (const std::optional sigmoid = graph.producer_of<Unary>(node.inputs[0], Sigmoid))
        return graph.by_scalar(
            Mul, graph.unary(Softplus, graph.by_scalar(Mul, sigmoid->inputs[0], -1)), -1);
    // fp16 has no room for such a floor, but it has for its logarithm.
    if (const std::optional floor = floor_behind(graph, node.inputs[0]);
        floor && floor->level > 0 && floor->level < half_min)
        return graph.by_scalar(Max, graph.unary(Log, floor->x), std::log(floor->level));
    // Small shares vanish in fp16, but their logarithms need not.
    if (const std::optional softmax = graph.producer(node.inputs[0]);
        softmax && as<Softmax>(softmax)) {
        const std::vector axes = {as<Softmax>(softmax)->axis};
        const Shifted safe = shifted(graph, softmax->inputs[0], axes);
        return graph.binary(Sub, safe.rest,
                            graph.unary(Log, sum_over(graph, safe.exponentials, axes)));
    }
    const std::optional powers = sum_of_powers(graph, node.inputs[0]);
    if (!powers)
        return std::nullopt;
    const auto log_of_sum = [&](ValueId terms) {
        return graph.unary(Log, sum_over(graph, terms, powers->axes));
    };
    const Shape shape = graph.shape(node.output);
    if (!is_shifted(graph, *powers)) {
        const Shifted safe = shifted(graph, powers->x, powers->axes);
        return graph.reshape(graph.binary(Add, log_of_sum(safe.exponentials), safe.largest), shape);
    }
    const float share = safe_share(graph.shape(powers->x), powers->axes);
    if (share == 1)
        return std::nullopt;
    const ValueId less = log_of_sum(graph.by_scalar(Mul, powers->exponentials, share));
    return graph.reshape(graph.by_scalar(Add, less, -std::log(share)), shape);
}

} // namespace ane::fuse
