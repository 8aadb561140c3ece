# SPDX-License-Identifier: MIT
"""Tiny language models with seeded weights, in the form of an export with past keys and values."""

import math
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper

from support.graph_builder import GraphBuilder

STATE = ("--state", "past_key_values.*=present.*")
VOCABULARY = 97
POSITIONS = 128
HEADS = 4
HEAD_WIDTH = 32
WIDTH = HEADS * HEAD_WIDTH


@dataclass(frozen=True)
class Style:
    """GPT-2 learns its positions. Llama rotates by them, and its heads share their keys."""

    llama: bool
    layers: int = 2
    takes_positions: bool = True
    takes_mask: bool = True

    @property
    def key_heads(self) -> int:
        return HEADS // 2 if self.llama else HEADS


STYLES = {"gpt2": Style(llama=False), "llama": Style(llama=True)}


class DecoderBuilder:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.g = GraphBuilder(seed=7)
        self.axes: dict[str, dict[int, str]] = {}
        self.outputs: dict[str, str] = {}

    def build(self) -> onnx.ModelProto:
        g = self.g
        ids = self.integers("input_ids", "tokens")
        mask = self.integers("attention_mask", "total") if self.style.takes_mask else None
        positions = self.integers("position_ids", "tokens") if self.style.takes_positions else None
        pasts = [
            [self.past(f"{layer}.{part}") for part in ("key", "value")]
            for layer in range(self.style.layers)
        ]
        before = g.Gather(g.Shape(pasts[0][0]), 2)
        total = g.Add(before, g.Gather(g.Shape(ids), 1))
        counted = g.Range(before, total, 1)
        positions = positions or g.Unsqueeze(counted, [0])
        bias = g.Where(g.Less(g.Unsqueeze(counted, [1]), g.Range(0, total, 1)), -1e9, 0.0)
        if mask:
            hidden = g.Sub(1.0, g.Cast(g.Unsqueeze(mask, [1, 2]), to=onnx.TensorProto.FLOAT))
            bias = g.Add(bias, g.Mul(hidden, -1e9))

        x = g.Gather(self.table(VOCABULARY), ids)
        if not self.style.llama:
            x = g.Add(x, g.Gather(self.table(POSITIONS), positions))
        turn = self.rotation(positions) if self.style.llama else None
        for layer, past in enumerate(pasts):
            x = g.Add(x, self.attention(self.norm(x), layer, past, bias, turn))
            x = g.Add(x, self.feed_forward(self.norm(x)))
        return self.model({"logits": self.linear(self.norm(x), WIDTH, VOCABULARY)} | self.outputs)

    def integers(self, name: str, length: str) -> str:
        self.axes[name] = {0: "batch", 1: length}
        return self.g.input_of(np.zeros((1, 1), np.int64), name)

    def past(self, suffix: str) -> str:
        name = f"past_key_values.{suffix}"
        self.axes[name] = {0: "batch", 2: "past"}
        return self.g.input(1, self.style.key_heads, 1, HEAD_WIDTH, name=name)

    def table(self, rows: int) -> np.ndarray:
        return self.g.rng.standard_normal((rows, WIDTH), np.float32)

    def linear(self, x: str, inputs: int, outputs: int) -> str:
        y = self.g.MatMul(x, self.g.weights(outputs, inputs).T.copy())
        return y if self.style.llama else self.g.Add(y, 0.1 * self.g.weights(outputs))

    def norm(self, x: str) -> str:
        g = self.g
        gain = 1 + 0.1 * g.weights(WIDTH)
        if not self.style.llama:
            return g.LayerNormalization(x, gain, 0.1 * g.weights(WIDTH))
        size = g.Sqrt(g.Add(g.ReduceMean(g.Pow(x, 2.0), axes=[-1]), 1e-5))
        return g.Mul(gain, g.Mul(x, g.Reciprocal(size)))

    def rotation(self, positions: str) -> tuple[str, str]:
        g = self.g
        rates = np.tile(1e4 ** -np.linspace(0, 1, HEAD_WIDTH // 2, endpoint=False), 2)
        steps = g.Cast(g.Unsqueeze(positions, [1, 3]), to=onnx.TensorProto.FLOAT)
        angles = g.Mul(steps, rates.astype(np.float32))
        return g.Cos(angles), g.Sin(angles)

    def heads(self, x: str, count: int, turn: tuple[str, str] | None) -> str:
        g = self.g
        y = g.Reshape(self.linear(x, WIDTH, count * HEAD_WIDTH), [0, 0, count, HEAD_WIDTH])
        y = g.Transpose(y, perm=[0, 2, 1, 3])
        if not turn:
            return y
        half = HEAD_WIDTH // 2
        low, high = g.Slice(y, [0], [half], [3]), g.Slice(y, [half], [HEAD_WIDTH], [3])
        return g.Add(g.Mul(y, turn[0]), g.Mul(g.Concat(g.Neg(high), low, axis=3), turn[1]))

    def remembered(self, name: str, past: str, new: str) -> str:
        g = self.g
        present = self.outputs[name] = g.Concat(past, new, axis=2)
        if self.style.key_heads == HEADS:
            return present
        repeated = g.Expand(g.Unsqueeze(present, [2]), [1, 1, HEADS // self.style.key_heads, 1, 1])
        return g.Reshape(repeated, [0, HEADS, -1, HEAD_WIDTH])

    def attention(
        self, x: str, layer: int, past: list[str], bias: str, turn: tuple[str, str] | None
    ) -> str:
        g = self.g
        shared = self.style.key_heads
        queries = self.heads(x, HEADS, turn)
        keys = self.remembered(f"present.{layer}.key", past[0], self.heads(x, shared, turn))
        values = self.remembered(f"present.{layer}.value", past[1], self.heads(x, shared, None))
        scores = g.MatMul(queries, g.Transpose(keys, perm=[0, 1, 3, 2]))
        weights = g.Softmax(g.Add(g.Div(scores, math.sqrt(HEAD_WIDTH)), bias), axis=-1)
        mixed = g.Transpose(g.MatMul(weights, values), perm=[0, 2, 1, 3])
        return self.linear(g.Reshape(mixed, [0, 0, WIDTH]), WIDTH, WIDTH)

    def feed_forward(self, x: str) -> str:
        g = self.g
        inner = self.linear(x, WIDTH, 2 * WIDTH)
        if self.style.llama:
            inner = g.Mul(g.Mul(inner, g.Sigmoid(inner)), self.linear(x, WIDTH, 2 * WIDTH))
        else:
            inner = g.Mul(g.Mul(inner, 0.5), g.Add(g.Erf(g.Div(inner, math.sqrt(2))), 1.0))
        return self.linear(inner, 2 * WIDTH, WIDTH)

    def model(self, outputs: dict[str, str]) -> onnx.ModelProto:
        model = self.g.model()
        for port in model.graph.input:
            for axis, name in self.axes[port.name].items():
                port.type.tensor_type.shape.dim[axis].dim_param = name
        names = {made: name for name, made in outputs.items()}
        for node in model.graph.node:
            for side in node.input, node.output:
                side[:] = [names.get(each, each) for each in side]
        for name in outputs:
            port = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
            model.graph.output.append(port)
        return model


def seeded_decoder(style: Style) -> onnx.ModelProto:
    return DecoderBuilder(style).build()
