// SPDX-License-Identifier: MIT
// Folds padding, constant scales, biases and activations into the operation beside them.
#include "compiler/fuse/rules.hpp"
#include "compiler/graph/summary.hpp"

#include <algorithm>
#include <cmath>

namespace ane::fuse {

using namespace graph;
using namespace rewrite;

namespace {

constexpr size_t weights_input = 1;
constexpr size_t bias_input = 2;
/// From this RMS, the step of fp16's subnormals is no more than its usual rounding.
constexpr double smallest_exact_weights = 0x1p-12;

/// A Conv or MatMul whose result meets a constant that has one value for each output channel.
struct Affine {
    Node linear;
    std::vector<float> constant;
};

std::optional<Affine> match_affine(const Rewriter& graph, const Node& node, Binary::Kind kind) {
    if (!is_binary(node, kind) || node.activation || !graph.constant(node.inputs[1]))
        return std::nullopt;
    const std::optional linear = graph.sole_producer(node.inputs[0]);
    if (!linear || !graph.has_weights(*linear) || linear->activation)
        return std::nullopt;
    const Shape shape = graph.shape(linear->output);
    const int64_t axis = as<Conv>(linear) ? channel_axis : std::ssize(shape) - 1;
    const std::optional constant = values_along(*graph.constant(node.inputs[1]), shape, axis);
    return constant ? std::optional(Affine{*linear, *constant}) : std::nullopt;
}

/// Multiplies each output channel's weights by its factor, and takes a Conv's own scale into them.
/// Fails if that would push the weights out of the range in which the engine uses them well.
bool scale_weights(Rewriter& graph, Node& linear, std::vector<float> factors) {
    const ValueId weights = linear.inputs[weights_input];
    auto* conv = std::get_if<Conv>(&linear.op);
    if (conv)
        for (float& factor : factors)
            factor *= conv->scale;
    const auto channels = std::ssize(factors);
    const Shape shape = conv ? Shape{channels, 1, 1, 1} : Shape{channels};
    const ValueId scaled = graph.binary(Binary::Kind::Mul, weights,
                                        graph.add_constant(weights, shape, std::move(factors)));

    if (!suit_the_engine(graph.constant(weights)->floats.summary(),
                         graph.constant(scaled)->floats.summary()))
        return false;
    linear.inputs[weights_input] = scaled;
    if (conv)
        conv->scale = 1;
    return true;
}

/// Replaces the bias, taken as zero if absent, with `combine(bias, constant)`.
template <typename Combine>
bool update_bias(Rewriter& graph, Affine& affine, Combine combine) {
    std::vector<ValueId>& inputs = affine.linear.inputs;
    std::vector<float> bias(affine.constant.size());
    if (inputs.size() > bias_input)
        bias = graph.constant(inputs[bias_input])->floats;
    std::ranges::transform(bias, affine.constant, bias.begin(), combine);
    if (!summarize(bias).finite_as_half())
        return false;
    inputs.resize(bias_input);
    if (largest_magnitude(bias) != 0)
        inputs.push_back(graph.add_constant(inputs[0], {std::ssize(bias)}, bias));
    return true;
}

/// Whether `node` ends in a stage that can apply `function`.
bool can_apply(const Rewriter& graph, const Node& node, const Unary& function) {
    if (graph.has_weights(node)) // Exp needs the post-scale, which a bias rules out
        return function.kind != Unary::Kind::Exp;
    // With a scalar, the planar engine's order of scale, bias and ReLU would be a guess.
    return as<Binary>(node) && function.kind == Unary::Kind::Relu && !graph.scalar(node.inputs[1]);
}

/// One function that does the work of `first` and then `second`.
std::optional<Unary> compose(const std::optional<Unary>& first, const Unary& second) {
    if (!first)
        return second;
    if (first->kind == Unary::Kind::Relu && second.kind == Unary::Kind::Clip)
        return Unary{Unary::Kind::Clip, std::max(second.alpha, 0.0F), second.beta};
    return std::nullopt;
}

} // namespace

// The accumulator rounds products to 2^-16, which costs weights this small about half a percent.
bool suit_the_engine(const Summary& before, const Summary& after) {
    const double size = after.root_mean_square();
    return after.finite_as_half() && (size >= 0x1p-10 || 4 * size >= before.root_mean_square());
}

Replacement fold_padding(Rewriter& graph, const Node& node) {
    const std::optional padding = graph.producer(node.inputs[0]);
    const auto* pad = as<Pad>(padding);
    if (!as<Conv>(node) || !padding || !pad || pad->value != 0)
        return std::nullopt;
    for (int64_t axis = 0; axis < row_axis; ++axis)
        if (pad->before[axis] != 0 || pad->after[axis] != 0)
            return std::nullopt;
    Node padded = node;
    padded.inputs[0] = padding->inputs[0];
    for (size_t i = 0; i < 2; ++i) {
        Sweep& sweep = std::get<Conv>(padded.op).sweep.at(i);
        sweep.pad_before += pad->before[row_axis + i];
        sweep.pad_after += pad->after[row_axis + i];
    }
    return graph.add(padded);
}

Replacement fold_input_scale(Rewriter& graph, const Node& node) {
    const std::optional scaling = graph.sole_producer(node.inputs[0]);
    if (!graph.has_weights(node) || !scaling || !is_binary(*scaling, Binary::Kind::Mul))
        return std::nullopt;
    const Tensor* factor = graph.constant(scaling->inputs[1]);
    if (!factor || !factor->shape.empty())
        return std::nullopt;
    Node linear = node;
    linear.inputs[0] = scaling->inputs[0];
    return scale_weights(graph, linear, factor->floats) ? Replacement(graph.add(linear))
                                                        : std::nullopt;
}

// A power of two that undoes the scaling of a sum. In the next layer's weights it leaves every
// product as it was.
Replacement fold_restoring_factor(Rewriter& graph, const Node& node) {
    if (!as<Conv>(node))
        return std::nullopt;
    std::vector<Node> movements;
    std::optional scaling = graph.sole_producer(node.inputs[0]);
    for (; scaling && is_any<Reshape, Transpose>(*scaling);
         scaling = graph.sole_producer(scaling->inputs[0]))
        movements.push_back(*scaling);
    if (!scaling || !is_binary(*scaling, Binary::Kind::Mul) || scaling->activation)
        return std::nullopt;
    const float factor = graph.scalar(scaling->inputs[1]).value_or(0);
    if (!(factor > 0 && factor < 1) || factor != std::ldexp(1.0F, std::ilogb(factor)) ||
        graph.constant(node.inputs[weights_input])->floats.summary().root_mean_square() * factor <
            smallest_exact_weights)
        return std::nullopt;
    Node conv = node;
    conv.inputs[0] = scaling->inputs[0];
    for (auto movement = movements.rbegin(); movement != movements.rend(); ++movement) {
        movement->inputs[0] = conv.inputs[0];
        conv.inputs[0] = graph.add(*movement);
    }
    conv.inputs[weights_input] =
        graph.by_scalar(Binary::Kind::Mul, node.inputs[weights_input], factor);
    return graph.add(conv);
}

Replacement fold_scale(Rewriter& graph, const Node& node) {
    std::optional affine = match_affine(graph, node, Binary::Kind::Mul);
    if (!affine || !update_bias(graph, *affine, std::multiplies()) ||
        !scale_weights(graph, affine->linear, affine->constant))
        return std::nullopt;
    return graph.add(affine->linear);
}

Replacement fold_bias(Rewriter& graph, const Node& node) {
    std::optional affine = match_affine(graph, node, Binary::Kind::Add);
    if (!affine || !update_bias(graph, *affine, std::plus()))
        return std::nullopt;
    // No task may have both a bias and a post-scale.
    const auto* conv = as<Conv>(affine->linear);
    if (conv && conv->scale != 1 && !scale_weights(graph, affine->linear, {1.0F}))
        return std::nullopt;
    return graph.add(affine->linear);
}

Replacement fold_activation(Rewriter& graph, const Node& node) {
    const auto* function = as<Unary>(node);
    std::optional producer = graph.sole_producer(node.inputs[0]);
    if (!function || !producer || !can_apply(graph, *producer, *function))
        return std::nullopt;
    producer->activation = compose(producer->activation, *function);
    return producer->activation ? Replacement(graph.add(*producer)) : std::nullopt;
}

} // namespace ane::fuse
