# SPDX-License-Identifier: MIT
"""The source graph of one of Apple's cases, as an ONNX model."""

import re

import numpy as np
import onnx

from support.graph_builder import GraphBuilder

TENSOR = re.compile(r"\b([a-z]\w*)\[[\d,]+\]")
SAME_MEANING = {
    "abs": "Abs",
    "add": "Add",
    "exp": "Exp",
    "gelu": "Gelu",
    "maximum": "Max",
    "minimum": "Min",
    "mul": "Mul",
    "real_div": "Div",
    "relu": "Relu",
    "sigmoid": "Sigmoid",
    "sqrt": "Sqrt",
    "sub": "Sub",
    "tanh": "Tanh",
}
REDUCTIONS = {"reduce_max": "ReduceMax", "reduce_mean": "ReduceMean", "reduce_sum": "ReduceSum"}


def integers(name: str, text: str) -> list[int]:
    """The values of `name=[1,2]`, `name=1` or `name 1 2`."""
    found = re.search(rf"{name}[= ]\[?(-?\d+(?:[, ]-?\d+)*)", text)
    assert found, f"no {name} in {text}"
    return [int(n) for n in re.split("[, ]", found[1])]


def number(name: str, text: str) -> float:
    found = re.search(rf"{name}=([\d.]+)", text)
    assert found, f"no {name} in {text}"
    return float(found[1])


class Translator:
    def __init__(self, inputs: dict[str, np.ndarray], weights: dict[str, np.ndarray]) -> None:
        self.g = GraphBuilder(opset=20)
        self.values = {name: self.g.input_of(x.astype("f4"), name) for name, x in inputs.items()}
        self.values |= {name: self.g.constant(w) for name, w in weights.items()}
        self.ranks = {name: array.ndim for name, array in (inputs | weights).items()}

    def translate(self, call: str) -> str:
        op, _, text = call.removesuffix(")").partition("(")
        if "(" in text:
            return self.g.node(SAME_MEANING[op], self.translate(text))[0]
        words = TENSOR.sub(r"\1", text).split(", ")
        names = [word for word in words if word in self.values]
        operands = [self.values[name] for name in names]
        if op in SAME_MEANING:
            scalars = [float(word) for word in words if re.fullmatch(r"[\d.]+", word)]
            return self.g.node(SAME_MEANING[op], *operands, *scalars)[0]
        if op in REDUCTIONS:
            return self.g.node(REDUCTIONS[op], *operands, integers("axes", text))[0]
        if op == "matmul":
            for i, side in enumerate("xy"):
                if f"transpose_{side} yes" in text:
                    operands[i] = self.swapped(operands[i], self.ranks[names[i]])
            return self.g.MatMul(*operands)
        return getattr(self, op)(text, *operands)

    def swapped(self, matrix: str, rank: int) -> str:
        return self.g.Transpose(matrix, perm=[*range(rank - 2), rank - 1, rank - 2])

    def conv(self, text: str, *operands: str) -> str:
        return self.g.Conv(
            *operands,
            strides=integers("stride", text),
            dilations=integers("dilation", text),
            group=integers("groups", text)[0],
            pads=[integers(side, text)[0] for side in ("top", "left", "bottom", "right")],
        )

    def linear(self, _: str, x: str, weights: str, bias: str) -> str:
        return self.g.Add(self.g.MatMul(x, self.swapped(weights, 2)), bias)

    def layer_norm(self, text: str, x: str) -> str:
        g, axes = self.g, integers("axes", text)
        centred = g.Sub(x, g.ReduceMean(x, axes))
        variance = g.ReduceMean(g.Mul(centred, centred), axes)
        return g.Div(centred, g.Sqrt(g.Add(variance, number("epsilon", text))))

    def rsqrt(self, text: str, x: str) -> str:
        return self.g.Reciprocal(self.g.Sqrt(self.g.Add(x, number("epsilon", text))))

    def silu(self, _: str, x: str) -> str:
        return self.g.Mul(x, self.g.Sigmoid(x))

    def leaky_relu(self, text: str, x: str) -> str:
        return self.g.LeakyRelu(x, alpha=number("alpha", text))

    def softmax(self, text: str, x: str) -> str:
        return self.g.Softmax(x, axis=integers("axis", text)[0])

    def concat(self, text: str, *parts: str) -> str:
        return self.g.Concat(*parts, axis=integers("axis", text)[0])

    def transpose(self, text: str, x: str) -> str:
        return self.g.Transpose(x, perm=integers("perm", text))

    def slice_by_index(self, text: str, x: str) -> str:
        return self.g.Slice(x, integers("begin", text), integers("end", text))


def model_of(
    lines: list[str], inputs: dict[str, np.ndarray], weights: dict[str, np.ndarray]
) -> onnx.ModelProto:
    """`lines` are the case's `graph:` lines. The last gives the output."""
    translator = Translator(inputs, weights)
    for line in lines:
        left, call = line.split(" = ", 1)
        output = translator.values[left.split("[")[0]] = translator.translate(call)
    return translator.g.model(output)
