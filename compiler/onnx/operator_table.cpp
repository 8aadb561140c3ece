// SPDX-License-Identifier: MIT
#include "compiler/onnx/operator_table.hpp"

#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>

namespace ane::importer {
namespace {

using namespace operators;

template <auto Convert, auto Variant>
ValueId with(Conversion& node) {
    return Convert(node, Variant);
}

constexpr auto table = std::to_array<Operator>({
    {"Abs", 6, with<unary, Unary::Kind::Abs>},
    {"Add", 6, with<binary, Binary::Kind::Add>},
    {"And", 6, with<binary, Binary::Kind::Min>},
    {"ArgMax", 6, with<arg_extreme, true>},
    {"ArgMin", 6, with<arg_extreme, false>},
    {"AveragePool", 6, average_pool},
    {"BatchNormalization", 6, batch_normalization, "Training mode needs opset 14 or later."},
    {"Cast", 6, cast},
    {"CastLike", 15, cast_like},
    {"Ceil", 6, with<unary, Unary::Kind::Ceil>},
    {"Clip", 6, clip},
    {"Concat", 6, concat},
    {"Constant", 6, constant, "The value must be a dense tensor, a number or a list of numbers."},
    {"ConstantOfShape", 9, constant_of_shape},
    {"Conv", 6, conv, "The axes of a kernel before its last two may have 4096 taps in all."},
    {"Cos", 7, with<unary, Unary::Kind::Cos>},
    {"DepthToSpace", 6, depth_to_space},
    {"Div", 6, with<binary, Binary::Kind::Div>},
    {"Dropout", 6, dropout, "Training mode needs a ratio of 0."},
    {"Elu", 6, elu},
    {"Equal", 6, with<binary, Binary::Kind::Equal>},
    {"Erf", 9, with<unary, Unary::Kind::Erf>},
    {"Exp", 6, with<unary, Unary::Kind::Exp>},
    {"Expand", 8, expand},
    {"Flatten", 6, flatten},
    {"Floor", 6, with<unary, Unary::Kind::Floor>},
    {"Gather", 6, gather},
    {"Gelu", 20, gelu},
    {"Gemm", 6, gemm},
    {"GlobalAveragePool", 6, with<global_pool, Reduce::Kind::Mean>},
    {"GlobalMaxPool", 6, with<global_pool, Reduce::Kind::Max>},
    {"Greater", 6, with<mirrored, Binary::Kind::Less>},
    {"GreaterOrEqual", 12, with<mirrored, Binary::Kind::LessOrEqual>},
    {"HardSigmoid", 6, hard_sigmoid},
    {"HardSwish", 14, hard_swish},
    {"Identity", 6, identity},
    {"If", 6, conditional, "The condition must be known at compile time."},
    {"LRN", 6, lrn, "alpha must not be negative."},
    {"LayerNormalization", 17, layer_normalization},
    {"LeakyRelu", 6, leaky_relu},
    {"Less", 6, with<binary, Binary::Kind::Less>},
    {"LessOrEqual", 12, with<binary, Binary::Kind::LessOrEqual>},
    {"Log", 6, with<unary, Unary::Kind::Log>},
    {"LogSoftmax", 6, log_softmax},
    {"MatMul", 6, matmul},
    {"Max", 6, with<variadic, Binary::Kind::Max>},
    {"MaxPool", 6, max_pool},
    {"Mean", 6, mean},
    {"Min", 6, with<variadic, Binary::Kind::Min>},
    {"Mish", 18, mish},
    {"Mod", 10, mod},
    {"Mul", 6, with<binary, Binary::Kind::Mul>},
    {"Neg", 6, neg},
    {"Not", 6, logical_not},
    {"Or", 6, with<binary, Binary::Kind::Max>},
    {"PRelu", 6, prelu},
    {"Pad", 6, pad},
    {"Pow", 6, pow, "With an integer base, a float exponent must be a whole constant."},
    {"Range", 11, range},
    {"Reciprocal", 6, with<unary, Unary::Kind::Reciprocal>},
    {"ReduceL1", 6, reduce_l1},
    {"ReduceL2", 6, reduce_l2, "The input must be float."},
    {"ReduceMax", 6, with<reduce, Reduce::Kind::Max>},
    {"ReduceMean", 6, with<reduce, Reduce::Kind::Mean>},
    {"ReduceMin", 6, with<reduce, Reduce::Kind::Min>},
    {"ReduceProd", 6, with<reduce, Reduce::Kind::Product>},
    {"ReduceSum", 6, reduce_sum},
    {"ReduceSumSquare", 6, reduce_sum_square},
    {"Relu", 6, with<unary, Unary::Kind::Relu>},
    {"Reshape", 6, reshape},
    {"Resize", 10, resize,
     "The mode must be nearest or linear, without antialiasing or cropping. Linear needs floats."},
    {"Round", 11, with<unary, Unary::Kind::Round>},
    {"Shape", 6, shape_of},
    {"Sigmoid", 6, with<unary, Unary::Kind::Sigmoid>},
    {"Sign", 9, with<unary, Unary::Kind::Sign>},
    {"Sin", 7, with<unary, Unary::Kind::Sin>},
    {"Size", 6, size_of},
    {"Slice", 6, slice},
    {"Softmax", 6, softmax},
    {"Softplus", 6, softplus},
    {"SpaceToDepth", 6, space_to_depth},
    {"Split", 6, split},
    {"Sqrt", 6, with<unary, Unary::Kind::Sqrt>},
    {"Squeeze", 6, squeeze},
    {"Sub", 6, with<binary, Binary::Kind::Sub>},
    {"Sum", 6, with<variadic, Binary::Kind::Add>},
    {"Swish", 24, swish},
    {"Tanh", 6, with<unary, Unary::Kind::Tanh>},
    {"Tile", 6, tile},
    {"Transpose", 6, transpose},
    {"Unsqueeze", 6, unsqueeze},
    {"Upsample", 7, upsample, "Linear needs floats."},
    {"Where", 9, where},
    {"Xor", 6, logical_xor},
});

} // namespace

std::span<const Operator> operator_table() {
    return table;
}

const Operator* find_operator(std::string_view name) {
    const auto* found = std::find_if(table.begin(), table.end(),
                                     [&](const Operator& op) { return op.name == name; });
    return found == table.end() ? nullptr : found;
}

} // namespace ane::importer
