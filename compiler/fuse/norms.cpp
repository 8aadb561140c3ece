// SPDX-License-Identifier: MIT
// Recognises norms and means, however they are written out. Step by step, their squares and sums
// would overflow fp16 long before their results do.
#include "compiler/fuse/rules.hpp"

#include <algorithm>
#include <cmath>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;
using enum Binary::Kind;

namespace {

/// Beyond this it is no guard against zero, but a term, and may not fit the field.
constexpr float largest_epsilon = 1024;

/// Exporters compute `x - mean` once for each use.
bool are_same(const Rewriter& graph, ValueId a, ValueId b) {
    const std::optional first = graph.producer_of<Binary>(a, Sub);
    const std::optional second = graph.producer_of<Binary>(b, Sub);
    return a == b || (first && second && first->inputs == second->inputs);
}

std::optional<ValueId> root_of_square(const Rewriter& graph, ValueId value) {
    const std::optional square = graph.producer_of<Binary>(value, Mul);
    return square && are_same(graph, square->inputs[0], square->inputs[1])
               ? std::optional(square->inputs[0])
               : std::nullopt;
}

float reduced_count(const Rewriter& graph, const Node& reduction) {
    return float(element_count(graph.shape(reduction.inputs[0]))) /
           float(element_count(graph.shape(reduction.output)));
}

/// max(factor * mean(x * x) + epsilon, floor)
struct Energy {
    ValueId x;
    std::vector<int64_t> axes;
    float factor = 1;
    float epsilon = 0;
    float floor = 0;
};

std::optional<Energy> energy_of(const Rewriter& graph, ValueId value) {
    const std::optional node = graph.producer(graph.before_reshapes(value));
    if (!node || node->activation)
        return std::nullopt;
    if (const auto* reduce = as<Reduce>(node)) {
        const std::optional x = root_of_square(graph, node->inputs[0]);
        const float count = reduced_count(graph, *node);
        if (!x || count == 1 || !is_one_of(reduce->kind, {Reduce::Kind::Sum, Reduce::Kind::Mean}))
            return std::nullopt;
        return Energy{*x, reduce->axes, reduce->kind == Reduce::Kind::Sum ? count : 1};
    }
    const auto* clip = is_unary(node, Unary::Kind::Clip) ? as<Unary>(node) : nullptr;
    const std::optional scalar = clip && std::isinf(clip->beta) ? clip->alpha
                                 : as<Binary>(node)             ? graph.scalar(node->inputs[1])
                                                                : std::nullopt;
    std::optional energy = scalar >= 0.0F ? energy_of(graph, node->inputs[0]) : std::nullopt;
    if (!energy || !scalar || energy->floor != 0)
        return std::nullopt;
    if (is_binary(*node, Add) && (energy->epsilon + *scalar) / energy->factor > largest_epsilon)
        return std::nullopt;
    // A floor far below fp16's smallest number acts as an epsilon does.
    if (is_binary(*node, Add) || ((clip || is_binary(*node, Max)) && *scalar < 1e-9F))
        return Energy{energy->x, energy->axes, energy->factor, energy->epsilon + *scalar};
    if (clip || is_binary(*node, Max))
        return Energy{energy->x, energy->axes, energy->factor, energy->epsilon, *scalar};
    if (is_binary(*node, Mul) && *scalar > 0)
        return Energy{energy->x, energy->axes, energy->factor * *scalar, energy->epsilon * *scalar};
    return std::nullopt;
}

/// 1 / sqrt(energy / factor), which the planar engine computes in one task.
ValueId inverse_rms(Rewriter& graph, const Energy& energy, const Shape& shape) {
    ValueId inverse = graph.add(Reduce{Reduce::Kind::MeanSquare, energy.axes}, {energy.x},
                                Unary{Unary::Kind::Rsqrt, energy.epsilon / energy.factor});
    if (energy.floor != 0)
        inverse = graph.by_scalar(Min, inverse, std::sqrt(energy.factor / energy.floor));
    return graph.reshape(inverse, shape);
}

} // namespace

Replacement recognize_rsqrt(Rewriter& graph, const Node& node) {
    const std::optional root =
        graph.producer_of<Unary>(graph.before_reshapes(node.inputs[0]), Unary::Kind::Sqrt);
    if (!is_unary(node, Unary::Kind::Reciprocal) || !root)
        return std::nullopt;
    return graph.reshape(graph.unary(Unary::Kind::Rsqrt, root->inputs[0]),
                         graph.shape(node.output));
}

Replacement recognize_inverse_rms(Rewriter& graph, const Node& node) {
    const std::optional energy =
        is_unary(node, Unary::Kind::Rsqrt) ? energy_of(graph, node.inputs[0]) : std::nullopt;
    if (!energy)
        return std::nullopt;
    return graph.by_scalar(Mul, inverse_rms(graph, *energy, graph.shape(node.output)),
                           1 / std::sqrt(energy->factor));
}

Replacement recognize_rms(Rewriter& graph, const Node& node) {
    const std::optional energy =
        is_unary(node, Unary::Kind::Sqrt) ? energy_of(graph, node.inputs[0]) : std::nullopt;
    if (!energy)
        return std::nullopt;
    const ValueId inverse = inverse_rms(graph, *energy, graph.shape(node.output));
    return graph.by_scalar(Mul, graph.unary(Unary::Kind::Reciprocal, inverse),
                           std::sqrt(energy->factor));
}

// mean(x * x) - mean(x)^2 would also cancel away its digits.
Replacement center_variance(Rewriter& graph, const Node& node) {
    if (!is_binary(node, Sub))
        return std::nullopt;
    const std::optional energy = energy_of(graph, node.inputs[0]);
    const std::optional root = root_of_square(graph, node.inputs[1]);
    const std::optional mean =
        root ? graph.producer_of<Reduce>(graph.before_reshapes(*root), Reduce::Kind::Mean)
             : std::nullopt;
    if (!energy || !mean || energy->factor != 1 || energy->epsilon != 0 || energy->floor != 0 ||
        mean->inputs[0] != energy->x || as<Reduce>(mean)->axes != energy->axes ||
        graph.shape(node.inputs[0]) != graph.shape(node.inputs[1]))
        return std::nullopt;
    const ValueId centred = graph.binary(Sub, energy->x, mean->output);
    return graph.reshape(graph.add(mean->op, {graph.binary(Mul, centred, centred)}),
                         graph.shape(node.output));
}

Replacement recognize_mean(Rewriter& graph, const Node& node) {
    const std::optional sum =
        graph.producer_of<Reduce>(graph.before_reshapes(node.inputs[0]), Reduce::Kind::Sum);
    if (!sum || !is_binary(node, Mul))
        return std::nullopt;
    const float rest = graph.scalar(node.inputs[1]).value_or(0) * reduced_count(graph, *sum);
    if (rest == 0 || std::abs(rest) > 2)
        return std::nullopt;
    const ValueId mean =
        graph.reshape(graph.add(Reduce{Reduce::Kind::Mean, as<Reduce>(sum)->axes}, sum->inputs),
                      graph.shape(node.output));
    return std::abs(rest - 1) < 1e-6F ? mean : graph.by_scalar(Mul, mean, rest);
}

} // namespace ane::fuse
