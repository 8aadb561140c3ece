// SPDX-License-Identifier: MIT
// Functions of one tensor.
#include "compiler/onnx/operators/operators.hpp"

#include <cmath>
#include <limits>

namespace ane::importer::operators {
namespace {

using enum Unary::Kind;
using enum Binary::Kind;

constexpr float infinity = std::numeric_limits<float>::infinity();

ValueId negative_part(Conversion& node, ValueId x) {
    return node.apply(Min, x, node.number(0, x));
}

ValueId above(Conversion& node, ValueId x, float threshold) {
    return node.where(node.apply(Less, node.number(threshold, x), x), x, node.number(0, x));
}

ValueId self_gated(Conversion& node, float alpha) {
    const ValueId x = node.input(0);
    return alpha == 1 ? node.apply(Silu, x)
                      : node.apply(Mul, x, node.apply(Sigmoid, node.scale(x, alpha)));
}

ValueId gated(Conversion& node, ValueId gate) {
    check_shape_is("second input", node.shape(node.input(1)), node.shape(gate));
    return node.apply(Mul, gate, node.input(1));
}

} // namespace

ValueId unary(Conversion& node, Unary::Kind kind) {
    return node.apply(kind, node.input(0));
}

ValueId neg(Conversion& node) {
    return node.scale(node.input(0), -1);
}

ValueId clip(Conversion& node) {
    ValueId x = node.input(0);
    if (node.opset < 11)
        return node.apply(Clip, x, node.get<float>("min", -infinity),
                          node.get<float>("max", infinity));
    const auto low = node.has_input(1) ? node.known_number(node.input(1)) : -infinity;
    const auto high = node.has_input(2) ? node.known_number(node.input(2)) : infinity;
    if (low && high && node.is_float(x))
        return node.apply(Clip, x, *low, *high);
    if (node.has_input(1))
        x = node.apply(Max, x, node.reshape(node.input(1), {}));
    if (node.has_input(2))
        x = node.apply(Min, x, node.reshape(node.input(2), {}));
    return x;
}

ValueId leaky_relu(Conversion& node) {
    return node.apply(LeakyRelu, node.input(0), node.get<float>("alpha", 0.01F));
}

ValueId prelu(Conversion& node) {
    const ValueId x = node.input(0);
    ValueId slope = node.input(1);
    // Before opset 7, a list of slopes is per channel.
    if (node.opset < 7 && node.rank(slope) == 1 && node.rank(x) > 1)
        slope = align_at(node, slope, 1, node.rank(x));
    check_broadcasts_to(node.shape(slope), node.shape(x));
    if (const auto alpha = node.known_number(slope))
        return node.apply(LeakyRelu, x, *alpha);
    const ValueId below = node.apply(Mul, negative_part(node, x), slope);
    return node.apply(Add, node.apply(Relu, x), below);
}

ValueId elu(Conversion& node) {
    return node.apply(Elu, node.input(0), node.get<float>("alpha", 1), 1);
}

ValueId celu(Conversion& node) {
    const auto alpha = node.get<float>("alpha", 1);
    if (alpha == 0)
        throw InputError("'alpha' must not be 0");
    return node.apply(Elu, node.input(0), alpha, 1 / alpha);
}

ValueId selu(Conversion& node) {
    const ValueId curve = node.apply(Elu, node.input(0), node.get<float>("alpha", 1.6732632F), 1);
    return node.scale(curve, node.get<float>("gamma", 1.050701F));
}

ValueId thresholded_relu(Conversion& node) {
    return above(node, node.input(0), node.get<float>("alpha", 1));
}

ValueId shrink(Conversion& node) {
    if (!node.is_float(node.input(0)))
        node.keep_exact();
    const ValueId x = node.cast(node.input(0), ElementType::Float32);
    const auto bias = node.get<float>("bias", 0);
    const auto limit = node.get<float>("lambd", 0.5F);
    const ValueId high = node.where(node.apply(Less, node.number(limit, x), x),
                                    node.offset(x, -bias), node.number(0, x));
    const ValueId is_low = node.apply(Less, x, node.number(-limit, x));
    return node.cast(node.where(is_low, node.offset(x, bias), high), node.type(node.input(0)));
}

ValueId hard_sigmoid(Conversion& node) {
    return node.apply(HardSigmoid, node.input(0), node.get<float>("alpha", 0.2F),
                      node.get<float>("beta", 0.5F));
}

ValueId swish(Conversion& node) {
    return self_gated(node, node.get<float>("alpha", 1));
}

ValueId quick_gelu(Conversion& node) {
    return self_gated(node, node.get<float>("alpha", 1.702F));
}

ValueId gelu(Conversion& node) {
    const bool exact = node.choice("approximate", {"none", "tanh"}) == "none";
    return node.apply(exact ? Gelu : GeluTanh, node.input(0));
}

ValueId swiglu(Conversion& node) {
    return gated(node, swish(node));
}

ValueId geglu(Conversion& node) {
    return gated(node, gelu(node));
}

ValueId log1p(Conversion& node) {
    node.keep_exact();
    if (node.type(node.input(0)) == ElementType::Float64)
        node.unsupported("float64");
    return log_of_one_plus(node, node.input(0));
}

/// Corrects the logarithm for what the sum has lost.
ValueId log_of_one_plus(Conversion& node, ValueId x) {
    const ValueId sum = node.offset(x, 1);
    const ValueId kept = node.offset(sum, -1);
    const ValueId ratio =
        node.where(node.apply(Equal, kept, x), node.number(1, x), node.apply(Div, x, kept));
    return node.where(node.apply(Equal, kept, node.number(0, x)), x,
                      node.apply(Mul, node.apply(Log, sum), ratio));
}

/// Elu is exact below 0, and exp(x) - 1 is -exp(x) * (exp(-x) - 1) above it.
ValueId expm1(Conversion& node) {
    node.keep_exact();
    const ValueId x = node.input(0);
    const ValueId curve = node.apply(Elu, node.scale(node.apply(Abs, x), -1), 1, 1);
    const ValueId rising = node.apply(Mul, node.apply(Exp, x), node.scale(curve, -1));
    return node.where(node.apply(Less, x, node.number(0, x)), curve,
                      node.where(node.apply(Equal, x, node.number(0, x)), x, rising));
}

ValueId activation_named(Conversion& node, std::string_view name, ValueId x, Parameters& given) {
    const auto next = [](std::span<const float>& list, float otherwise) {
        const float value = list.empty() ? otherwise : list.front();
        list = list.subspan(list.empty() ? 0 : 1);
        return value;
    };
    const auto alpha = [&](float otherwise) { return next(given.alphas, otherwise); };
    const auto beta = [&](float otherwise) { return next(given.betas, otherwise); };
    static const std::map<std::string_view, Unary::Kind> plain = {
        {"Relu", Relu},         {"Tanh", Tanh},         {"Sigmoid", Sigmoid},
        {"Softsign", Softsign}, {"Softplus", Softplus}, {"HardSwish", HardSwish}};
    if (plain.contains(name))
        return node.apply(plain.at(name), x);
    if (name == "LeakyRelu")
        return node.apply(LeakyRelu, x, alpha(0.01F));
    if (name == "Elu")
        return node.apply(Elu, x, alpha(1), 1);
    if (name == "Selu")
        return node.scale(node.apply(Elu, x, alpha(1.6732632F), 1), beta(1.050701F));
    if (name == "HardSigmoid")
        return node.apply(HardSigmoid, x, alpha(0.2F), beta(0.5F));
    if (name == "Clip")
        return node.apply(Clip, x, alpha(-infinity), beta(infinity));
    if (name == "ThresholdedRelu")
        return above(node, x, alpha(1));
    if (name == "Affine")
        return node.offset(node.scale(x, alpha(1)), beta(0));
    if (name == "ScaledTanh")
        return node.scale(node.apply(Tanh, node.scale(x, beta(1))), alpha(1));
    throw InputError("activation '{}' is unknown", name);
}

} // namespace ane::importer::operators
