// SPDX-License-Identifier: MIT
// Functions of one tensor.
#include "compiler/onnx/operators/operators.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace ane::importer::operators {
namespace {

using enum Unary::Kind;
using enum Binary::Kind;

constexpr float infinity = std::numeric_limits<float>::infinity();

ValueId negative_part(Conversion& node, ValueId x) {
    return node.apply(Min, x, node.number(0, x));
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
    const ValueId x = node.input(0);
    const ValueId curve = node.offset(node.apply(Exp, negative_part(node, x)), -1);
    const ValueId below = node.scale(curve, node.get<float>("alpha", 1));
    return node.apply(Add, node.apply(Relu, x), below);
}

ValueId hard_sigmoid(Conversion& node) {
    return node.apply(HardSigmoid, node.input(0), node.get<float>("alpha", 0.2F),
                      node.get<float>("beta", 0.5F));
}

ValueId hard_swish(Conversion& node) {
    const ValueId x = node.input(0);
    return node.apply(Mul, x, node.apply(HardSigmoid, x, 1.0F / 6, 0.5F));
}

ValueId swish(Conversion& node) {
    const ValueId x = node.input(0);
    return node.apply(Mul, x, node.apply(Sigmoid, node.scale(x, node.get<float>("alpha", 1))));
}

/// As relu(x) - log(sigmoid(|x|)), in which nothing overflows.
ValueId softplus(Conversion& node) {
    const ValueId x = node.input(0);
    const ValueId excess = node.apply(Log, node.apply(Sigmoid, node.apply(Abs, x)));
    return node.apply(Sub, node.apply(Relu, x), excess);
}

ValueId mish(Conversion& node) {
    return node.apply(Mul, node.input(0), node.apply(Tanh, softplus(node)));
}

ValueId gelu(Conversion& node) {
    const ValueId x = node.input(0);
    ValueId step = 0;
    if (node.choice("approximate", {"none", "tanh"}) == "none") {
        step = node.apply(Erf, node.scale(x, 1 / std::numbers::sqrt2_v<float>));
    } else {
        // Beyond 8 the tanh is 1 in float, and the cube would soon overflow fp16.
        const ValueId near = node.apply(Clip, x, -8, 8);
        const ValueId cubic = node.apply(Add, near, node.scale(node.power(near, 3), 0.044715F));
        step = node.apply(Tanh, node.scale(cubic, std::sqrt(2 / std::numbers::pi_v<float>)));
    }
    return node.apply(Mul, x, node.offset(node.scale(step, 0.5F), 0.5F));
}

} // namespace ane::importer::operators
