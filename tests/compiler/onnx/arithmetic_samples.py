# SPDX-License-Identifier: MIT
"""Samples of elementwise operators, reductions, normalizations and quantization."""

import numpy as np
from onnx import TensorProto as Type
from samples import flags, one_of, positives, reals, sample, whole

ANY = one_of(reals(3, 8), reals(), reals(2, 0))
HALVES = np.arange(-6, 7, dtype="f4") / 2

sample(
    "Abs Asinh Atan Celu Cos Cosh Elu Erf Exp Expm1 HardSigmoid HardSwish Identity LeakyRelu Mish "
    "Neg Relu Selu Sigmoid Sin Sinh Softplus Softsign Swish Tanh ms.Gelu ms.QuickGelu",
    ANY,
)
sample("Acos Asin Atanh Log1p Tan", reals(3, 8, least=-0.9, most=0.9))
sample("Acosh Log Reciprocal Sqrt", reals(3, 8, least=1, most=9))
sample("Ceil Floor Round Shrink Sign ThresholdedRelu", HALVES)
sample("IsInf IsNaN", np.float32([np.nan, np.inf, -np.inf, 6e4, 0]))
sample("Gelu", one_of(reals(24), HALVES), approximate=one_of(None, "tanh"))
sample("GeGLU SwiGLU", reals(3, 8), reals(3, 8), approximate=one_of(None, "tanh"))
sample("ms.BiasGelu ms.FastGelu", reals(3, 8), reals(8))
sample("Clip", ANY, min=one_of(-0.5, None, 1.5), max=one_of(1.0, None, -1.0))
sample("PRelu", reals(2, 3, 4), one_of(reals(1), reals(2, 3, 4)))
sample("PRelu", reals(2, 3, 3), one_of(reals(3), reals(3, 1), reals()), since=7)
# Before opset 12, the mask has no stated value outside training.
sample("Dropout", reals(3, 8), outputs=1, ratio=one_of(None, 0.25), before=12)
sample("Dropout", reals(3, 8), ratio=one_of(None, 0.25), seed=one_of(None, 3), since=12)
sample("Dropout", reals(3, 8), 0.0, training_mode=np.array(True), since=12)

for operators, first, second in [
    ("Add Sub Mul", reals, reals),
    ("Div", reals, positives),
    ("Pow", positives, positives),
    ("And Or Xor", flags, flags),
    ("Greater GreaterOrEqual Less LessOrEqual", *[lambda *s: whole(-1, 2, *s, dtype="f4")] * 2),
    ("Equal", *[lambda *shape: whole(-1, 2, *shape)] * 2),
]:
    sample(operators, first(3, 4), second(3, 4), before=7)
    sample(operators, first(3, 4, 4), second(4), broadcast=1, axis=one_of(None, 1), before=7)
    sample(operators, one_of(first(3, 1, 4), first()), one_of(second(2, 4), second()), since=7)
sample("Pow", reals(3, 4), one_of(2.0, 3, 0.0, np.int32([1, 2, 3, 4])), since=12)
sample("Max Mean Min Sum", reals(3, 4), reals(3, 4), reals(3, 4))
sample("Max Mean Min Sum", reals(3, 4))
sample("Max Mean Min Sum", reals(3, 1), reals(4), reals(), since=8)
sample("Not", flags(3, 4))
sample("Where", flags(3, 1), reals(4), one_of(reals(2, 1, 1), reals()))
sample("Mod", whole(-20, 20, 3, 4), np.int64([3, -3, 7, -1]), fmod=one_of(1, None))
sample("Mod", reals(3, 4), np.float32([0.5, -0.5, 3, -0.75]), fmod=1)
sample("Mod", reals(3, 4), np.float32([0.5, -0.5, 3, -0.75]), since=28)
sample("BitwiseAnd BitwiseOr BitwiseXor", whole(-99, 99, 3, 4), whole(-99, 99, 4))
sample("BitwiseNot", whole(-99, 99, 3, 4))
sample(
    "BitShift",
    whole(0, 256, 3, 4, dtype="u1"),
    np.uint8([0, 1, 5, 7]),
    direction=one_of("LEFT", "RIGHT"),
)

ROUNDINGS = one_of(None, "down", "nearest")
TYPES = [Type.FLOAT16, Type.DOUBLE, Type.INT8, Type.INT16, Type.INT64, Type.BOOL]
sample("Cast", reals(3, 4) * 4, to=one_of(Type.INT32, *TYPES), round_mode=ROUNDINGS)
sample("Cast", whole(-300, 300, 3, 4), to=one_of(Type.UINT8, Type.UINT64, *TYPES), since=25)
sample(
    "CastLike",
    reals(3, 4) * 4,
    one_of(np.int32([0]), np.float16([0]), np.array(True)),
    round_mode=ROUNDINGS,
)

AXES = one_of(None, [1], [2, 0], [-1], np.int64([]))
sample("ReduceL1 ReduceL2 ReduceLogSumExp ReduceMax ReduceMin", reals(2, 3, 4), axes=AXES)
sample("ReduceMean ReduceSum ReduceSumSquare ReduceLogSum", positives(2, 3, 4), axes=AXES)
sample("ReduceProd", positives(2, 1, 3), axes=AXES)
sample(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMin ReduceProd ReduceSum "
    "ReduceSumSquare",
    one_of(reals(2, 0, 3), positives(1, 1, 1)),
    axes=[1],
    since=18,
)
sample("ArgMax ArgMin Hardmax", whole(0, 3, 3, 4, 5, dtype="f4"), axis=one_of(None, 0, 1, -1))
sample("Softmax LogSoftmax LogCumSumExp", reals(2, 3, 4), axis=one_of(None, 0, 1, -1))
sample("CumProd CumSum", positives(3, 4), one_of(1, -2, np.int32(0)))

STASH = one_of(None, Type.FLOAT, Type.DOUBLE)
sample("LpNormalization", reals(3, 4, 5), axis=one_of(None, 0, 1), p=one_of(None, 1))
sample(
    "LayerNormalization",
    reals(2, 3, 8),
    reals(8),
    reals(8),
    axis=one_of(None, 1, -3),
    stash_type=one_of(None, Type.FLOAT, Type.BFLOAT16),
)
sample(
    "RMSNormalization SimplifiedLayerNormalization",
    reals(2, 3, 8),
    reals(8),
    axis=one_of(None, 1),
    stash_type=STASH,
)
CHANNELS = [reals(4), reals(4), reals(4), positives(4)]
sample(
    "BatchNormalization",
    one_of(reals(2, 4, 3, 3), reals(2, 4)),
    *CHANNELS,
    outputs=1,
    is_test=one_of(1, None),
    spatial=None,
    training_mode=None,
)
sample("BatchNormalization", reals(2, 4, 3), *CHANNELS, outputs=1, is_test=1, spatial=0, before=7)
sample(
    "BatchNormalization",
    reals(2, 4, 3),
    *(positives(4, 3) for _ in range(4)),
    outputs=1,
    spatial=0,
    since=7,
    before=9,
)
sample("BatchNormalization", reals(2, 4, 3, 3), *CHANNELS, training_mode=1, since=14)
sample("InstanceNormalization", one_of(reals(2, 4, 3, 3), reals(1, 4, 9)), *CHANNELS[:2])
sample("GroupNormalization", reals(2, 4, 5), reals(2), reals(2), num_groups=2, before=21)
sample(
    "GroupNormalization",
    reals(2, 4, 5),
    *CHANNELS[:2],
    num_groups=one_of(2, 1, 4),
    stash_type=STASH,
    since=21,
)
sample("MeanVarianceNormalization", reals(2, 3, 4, 4), axes=one_of(None, [1], [-1, 2]))
sample("LRN", reals(2, 6, 2, 2) * 2, size=one_of(3, 1, 4, 9), alpha=one_of(0.5, None))
sample("ms.SkipLayerNormalization", reals(2, 3, 8), reals(2, 3, 8), *reals(3, 8), outputs=1)
sample(
    "ms.SkipSimplifiedLayerNormalization", reals(2, 3, 8), reals(2, 3, 8), *reals(2, 8), outputs=1
)
sample(
    "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
    -positives(4, 3, 2),
    whole(0, 3, 4, 2),
    positives(3),
    reduction=one_of(None, "sum", "none"),
    ignore_index=one_of(None, 1, -100),
)

for operators, x in [
    ("QuantizeLinear ms.QuantizeLinear", reals(4, 4) * 8),
    ("DequantizeLinear ms.DequantizeLinear", whole(0, 256, 4, 4, dtype="u1")),
]:
    standard = operators.split()[0]
    scales, zeros = 2.0 ** whole(-5, 0, 4, 4).astype("f4"), whole(0, 99, 4, 4, dtype="u1")
    sample(operators, x, 0.0625, np.uint8(100))
    sample(operators, x, scales[0], zeros[0], axis=one_of(1, 0, -1), since=13)
    sample(standard, x, scales[0], zeros[0], since=13)
    sample(standard, x, scales[:, :2], zeros[:, :2], block_size=one_of(2, 3), since=21)
sample(
    "QuantizeLinear",
    reals(4, 4) * 8,
    0.0625,
    output_dtype=one_of(None, Type.INT8, Type.INT16, Type.UINT16),
    precision=one_of(None, Type.FLOAT, Type.FLOAT16),
)
sample("DequantizeLinear", whole(-99, 99, 4, dtype="i1"), 0.25, output_dtype=one_of(None, 10))
sample("DynamicQuantizeLinear", one_of(reals(3, 4), positives(5), -positives(5)))
