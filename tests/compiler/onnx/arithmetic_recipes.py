# SPDX-License-Identifier: MIT
"""Recipes for elementwise operators, reductions and normalizations."""

import numpy as np
from onnx import TensorProto
from random_draws import OPSETS, Drawing, draws

Results = str | list[str]


def broadcasting(g: Drawing, shape: list[int]) -> list[int]:
    return [g.pick(size, size, 1) for size in shape[g.size(0, len(shape)) :]]


@draws(
    "Abs Asinh Atan Cos Cosh Erf Exp HardSwish Identity Mish Neg Relu Sigmoid Sin Sinh Softplus "
    "Softsign Tanh Dropout ms.Gelu"
)
def function(g: Drawing, op: str) -> Results:
    return g.apply(op, g.any_x()[0])


@draws("Acos Asin Atanh Tan")
def function_of_a_fraction(g: Drawing, op: str) -> Results:
    return g.apply(op, g.Clip(g.any_x()[0], -0.875, 0.875))


@draws("Acosh Log Reciprocal Sqrt")
def function_of_a_positive(g: Drawing, op: str) -> Results:
    return g.apply(op, g.Add(g.Abs(g.any_x()[0]), 1.5))


@draws("Celu Elu HardSigmoid LeakyRelu Selu ms.QuickGelu")
def function_with_alpha(g: Drawing, op: str) -> Results:
    return g.apply(op, g.any_x()[0], alpha=g.real(0.2, 2))


draws("Swish", opsets=(24,))(function_with_alpha)


@draws("Gelu")
def gelu(g: Drawing, op: str) -> Results:
    return g.apply(op, g.any_x()[0], approximate=g.pick("none", "tanh"))


@draws("ms.BiasGelu ms.FastGelu")
def biased_gelu(g: Drawing, op: str) -> Results:
    x, shape = g.any_x()
    return g.apply(op, x, g.values(shape[-1]))


@draws("Ceil Floor Round Sign Shrink ThresholdedRelu", follows=False)
def step(g: Drawing, op: str) -> Results:
    shrinks = {"bias": g.real(0, 1), "lambd": 0.75} if op == "Shrink" else {}
    return g.apply(op, g.input(*g.sizes(3)), **shrinks)


@draws("Clip")
def clip(g: Drawing, op: str) -> Results:
    return g.apply(op, g.any_x()[0], g.pick(None, -0.5), g.either(np.array(0.75, "f4")))


@draws("Add Sub Mul Max Min Sum Mean PRelu")
def arithmetic(g: Drawing, op: str) -> Results:
    x, shape = g.any_x()
    return g.apply(op, x, g.either(g.values(*broadcasting(g, shape))))


@draws("Div")
def division(g: Drawing, op: str) -> Results:
    x, shape = g.any_x()
    return g.apply(op, x, g.either(np.asarray(abs(g.values(*broadcasting(g, shape))) + 1)))


@draws("Pow")
def power(g: Drawing, op: str) -> Results:
    return g.apply(op, g.Add(g.Abs(g.any_x()[0]), 0.5), g.pick(2.0, 3.0, -0.5, 1.3))


@draws("Where")
def where(g: Drawing, op: str) -> Results:
    x, shape = g.any_x()
    mask = g.whole(0, 2, *broadcasting(g, shape), dtype=bool)
    return g.apply(op, g.either(mask), x, g.input(*shape))


@draws("Equal Greater GreaterOrEqual Less LessOrEqual", follows=False)
def comparison(g: Drawing, op: str) -> Results:
    shape, dtype = g.sizes(3), g.pick("f4", "i8")
    a, b = (g.whole(0, 3, *each, dtype=dtype) for each in (shape, broadcasting(g, shape)))
    return g.apply(op, g.input_of(a), g.either(b))


@draws("And Or Xor Not BitwiseAnd BitwiseOr BitwiseXor BitwiseNot BitShift Mod", follows=False)
def on_integers(g: Drawing, op: str) -> Results:
    shape = g.sizes(2)
    dtype = "u1" if op == "BitShift" else "i4" if op.startswith(("Bit", "Mod")) else bool
    operands = [g.input_of(g.whole(-99, 99, *shape).astype(dtype))]
    if not op.endswith("Not"):
        operands.append(g.either(g.whole(dtype is not bool, 7, shape[1], dtype=dtype)))
    attributes = {"BitShift": {"direction": g.pick("LEFT", "RIGHT")}, "Mod": {"fmod": g.flag()}}
    return g.apply(op, *operands, **attributes.get(op, {}))


@draws("IsInf IsNaN", follows=False)
def classification(g: Drawing, op: str) -> Results:
    x = g.input_of(g.rng.choice(np.float32([np.nan, np.inf, -np.inf, 1e30, 0]), 20))
    return g.apply(op, x, **({"detect_negative": g.flag()} if op == "IsInf" else {}))


@draws("Cast CastLike", follows=False)
def conversion(g: Drawing, op: str) -> Results:
    if g.flag():
        octets = g.input_of(g.whole(0, 256, *g.sizes(2), dtype="u1"))
        floats = (
            g.CastLike(octets, 0.0) if op == "CastLike" else g.Cast(octets, to=TensorProto.FLOAT)
        )
        return g.Mul(floats, 1 / 256)
    x = g.input_of(4 * g.values(*g.sizes(2)))
    if op == "CastLike":
        return g.CastLike(x, np.int32([0]))
    return g.Cast(x, to=g.pick(TensorProto.INT8, TensorProto.INT64, TensorProto.BOOL))


@draws(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
    "ReduceSum ReduceSumSquare"
)
def reduction(g: Drawing, op: str) -> Results:
    x, shape = g.any_x(3)
    axes = g.rng.permutation(len(shape))[: g.size(1, 2)]
    x = g.Add(g.Sigmoid(x), 0.5) if op in ("ReduceLogSum", "ReduceProd") else x
    return g.apply(op, x, axes, keepdims=g.flag())


@draws("CumSum")
def running_total(g: Drawing, op: str) -> Results:
    x, shape = g.any_x()
    return g.apply(op, x, g.axis(len(shape)), exclusive=g.flag(), reverse=g.flag())


draws("CumProd", opsets=(26,))(running_total)


@draws("Softmax LogSoftmax LpNormalization")
def along_an_axis(g: Drawing, op: str) -> Results:
    x, shape = g.any_x()
    order = {"p": g.size(1, 2)} if op == "LpNormalization" else {}
    return g.apply(op, x, axis=g.axis(len(shape)), **order)


@draws("ArgMax ArgMin Hardmax", follows=False)
def extreme(g: Drawing, op: str) -> Results:
    return g.apply(op, g.input(*g.sizes(3)), axis=g.axis(3))


@draws("LayerNormalization SimplifiedLayerNormalization")
def trailing_norm(g: Drawing, op: str) -> Results:
    shape, axis = g.sizes(3, 4, 9), g.size(1, 2)
    return g.apply(op, g.x(*shape), g.values(*shape[axis:]), axis=axis, epsilon=g.real(0, 0.1))


draws("RMSNormalization", opsets=OPSETS[2:])(trailing_norm)


@draws("BatchNormalization GroupNormalization InstanceNormalization")
def channel_norm(g: Drawing, op: str) -> Results:
    groups = g.size(1, 3)
    channels = groups * g.size(1, 3)
    x = g.x(g.size(1, 2), channels, *g.sizes(g.size(1, 3), 4, 7))
    operands = [g.values(channels), g.values(channels)]
    if op == "BatchNormalization":
        operands += [g.values(channels), abs(g.values(channels)) + 0.5]
    grouped = {"num_groups": groups} if op == "GroupNormalization" else {}
    return g.apply(op, x, *operands, epsilon=g.real(0, 0.1), **grouped)


@draws("LRN MeanVarianceNormalization")
def image_norm(g: Drawing, op: str) -> Results:
    local = {"size": g.pick(3, 5), "alpha": g.real(0.1, 1)} if op == "LRN" else {}
    return g.apply(op, g.x(*g.sizes(4)), **local)


@draws("ms.SkipLayerNormalization ms.SkipSimplifiedLayerNormalization")
def skip_norm(g: Drawing, op: str) -> Results:
    shape = g.sizes(3, 4, 9)
    rows = [g.values(shape[2]) for _ in range(g.size(1, 2 if "Simplified" in op else 3))]
    outputs = g.apply(op, g.x(*shape), g.input(*shape), *rows, outputs=4, epsilon=1e-3)
    return [outputs[0], outputs[3]]


@draws("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(g: Drawing, op: str) -> Results:
    batch, classes, positions = g.sizes(3, 3, 6)
    scores = g.Sub(g.x(batch, classes, positions), 3.0)
    labels = g.input_of(g.whole(0, classes, batch, positions))
    how = g.pick("none", "sum", "mean")
    return g.apply(op, scores, labels, abs(g.values(classes)) + 1, reduction=how, ignore_index=1)


@draws("QuantizeLinear DequantizeLinear ms.QuantizeLinear ms.DequantizeLinear", follows=False)
def quantization(g: Drawing, op: str) -> Results:
    shape, dtype, axis = g.sizes(3), g.pick("u1", "i1"), g.size(0, 2)
    each = g.pick([], [shape[axis]])
    stored = g.whole(0, 100, *shape, dtype=dtype)
    x = g.input_of(stored if "Dequantize" in op else g.values(*shape))
    scale = np.asarray(g.rng.uniform(0.005, 0.05, each), "f4")
    return g.apply(op, x, scale, g.whole(0, 100, *each, dtype=dtype), axis=axis)


@draws("DynamicQuantizeLinear", follows=False)
def dynamic_quantization(g: Drawing, op: str) -> Results:
    return g.apply(op, g.input(*g.sizes(2)), outputs=3)
