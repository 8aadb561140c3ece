# SPDX-License-Identifier: MIT
"""The graph behind each published measurement, rebuilt from the words that describe it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx

from support.graph_builder import GraphBuilder

# Apple's compiler tiles a product whose tensors do not fit in L2, and how is not known. Such a
# product is rebuilt as one tile that runs many times.
TILE_BYTES = 1 << 20
# A matrix of a gigabyte is rebuilt as one of this many equal slices.
SLICES = 32


@dataclass(frozen=True)
class Rebuilt:
    model: onnx.ModelProto
    runs: int = 1
    """How often the engine runs it in one measurement."""
    calls: int = 1
    options: tuple[str, ...] = ()
    baseline: onnx.ModelProto | None = None
    """If the measurement is a difference: the graph whose time is subtracted."""


class HalfBuilder(GraphBuilder):
    """All in fp16. Values do not affect time, so inputs are zeros and weights repeat."""

    def input(self, *shape: int, name: str | None = None) -> str:
        return self.input_of(np.zeros(shape, np.float16), name)

    def weights(self, *shape: int) -> np.ndarray:
        pattern = self.rng.uniform(0.01, 0.03, 65521) * self.rng.choice([-1, 1], 65521)
        return np.resize(pattern.astype(np.float16), shape)

    def conv(self, x: str, inputs: int, outputs: int, size: int, pad: int) -> str:
        return self.Conv(x, self.weights(outputs, inputs, size, size), pads=[pad] * 4)

    def rms_norm(self, x: str, width: int) -> str:
        mean = self.ReduceMean(self.Mul(x, x), axes=[-1])
        return self.Mul(self.Div(x, self.Sqrt(self.Add(mean, half(1e-5)))), self.weights(width))

    def heads(self, x: str, batch: int, count: int, width: int) -> str:
        return self.Transpose(self.Reshape(x, [batch, -1, count, width]), perm=[0, 2, 1, 3])

    def attend(self, q: str, k: str, v: str, width: int) -> str:
        scores = self.Mul(self.MatMul(q, self.Transpose(k, perm=[0, 1, 3, 2])), half(width**-0.5))
        return self.MatMul(self.Softmax(scores), v)

    def merge(self, heads: str, width: int) -> str:
        return self.Reshape(self.Transpose(heads, perm=[0, 2, 1, 3]), [-1, width])


def half(value: float) -> np.ndarray:
    return np.array(value, np.float16)


def tiles(count: int, elements_of_each: int) -> int:
    """The fewest equal parts of so many rows or heads that each take at most half of L2."""
    whole = 2 * count * elements_of_each
    return next(n for n in range(1, count + 1) if count % n == 0 and whole <= n * TILE_BYTES)


def attention_block(rows: int, width: int, heads: int) -> Rebuilt:
    g = HalfBuilder()
    x = g.input(rows, width)

    def project(source: str) -> str:
        return g.Add(g.MatMul(source, g.weights(width, width)), g.weights(width))

    q, k, v = (g.heads(project(x), 1, heads, width // heads) for _ in range(3))
    return Rebuilt(g.model(project(g.merge(g.attend(q, k, v, width // heads), width))))


def bare_attention(batch: int, heads: int, rows: int, width: int) -> Rebuilt:
    g = HalfBuilder()
    parts = tiles(heads, batch * rows * rows)
    q, k, v = (g.input(batch, heads // parts, rows, width) for _ in range(3))
    return Rebuilt(g.model(g.attend(q, k, v, width)), runs=parts)


def convolution(n: int, c: int, h: int, w: int, outputs: int, size: int, pad: int) -> Rebuilt:
    """A ReLU after it is the same task, and is left out."""
    g = HalfBuilder()
    return Rebuilt(g.model(g.conv(g.input(n, c, h, w), c, outputs, size, pad)))


def stack(c: int, h: int, w: int, layers: int, outputs: int, size: int = 3) -> Rebuilt:
    g = HalfBuilder()
    x = g.input(1, c, h, w)
    for layer in range(layers):
        x = g.Relu(g.conv(x, outputs if layer else c, outputs, size, size // 2))
    return Rebuilt(g.model(x))


def one_more_layer(c: int, h: int, w: int) -> Rebuilt:
    longer, shorter = (stack(c, h, w, layers, c, size=1).model for layers in (4, 3))
    return Rebuilt(longer, baseline=shorter)


def decode_step(
    batch: int,
    blocks: int,
    width: int,
    heads: int,
    hidden: int,
    cached: int,
    words: int,
    bits: int,
) -> Rebuilt:
    """The blocks share their weights, which each must still load."""
    g = HalfBuilder()
    shapes = [(width, width)] * 4 + [(width, hidden)] * 2 + [(hidden, width)]
    wq, wk, wv, wo, gate, up, down = (g.constant(g.weights(*shape)) for shape in shapes)
    x = g.input(batch, width)
    each = width // heads
    for _ in range(blocks):
        normed = g.rms_norm(x, width)
        q, k, v = (g.heads(g.MatMul(normed, w), batch, heads, each) for w in (wq, wk, wv))
        k, v = (g.Concat(g.input(batch, heads, cached, each), new, axis=2) for new in (k, v))
        x = g.Add(x, g.MatMul(g.merge(g.attend(q, k, v, each), width), wo))
        normed = g.rms_norm(x, width)
        gated = g.MatMul(normed, gate)
        inner = g.Mul(g.Mul(gated, g.Sigmoid(gated)), g.MatMul(normed, up))
        x = g.Add(x, g.MatMul(inner, down))
    model = g.model(g.MatMul(g.rms_norm(x, width), g.weights(width, words)))
    return Rebuilt(model, options=("--weights", "int8") if bits == 8 else ())


def relu(rows: int, width: int) -> Rebuilt:
    g = HalfBuilder()
    return Rebuilt(g.model(g.Relu(g.input(rows, width))))


def gelu(rows: int, width: int) -> Rebuilt:
    g = HalfBuilder(opset=20)
    return Rebuilt(g.model(g.Gelu(g.input(rows, width))))


def linear(rows: int, inputs: int, outputs: int, layers: int = 1) -> Rebuilt:
    g = HalfBuilder()
    parts = tiles(rows, inputs)
    x = g.input(rows // parts, inputs)
    for _ in range(layers):
        x = g.MatMul(x, g.weights(inputs, outputs))
    return Rebuilt(g.model(x), runs=parts)


def vector_products(count: int, inputs: int, outputs: int, calls: int) -> Rebuilt:
    return Rebuilt(linear(1, inputs, outputs).model, runs=count, calls=calls)


def iteration(steps: int, width: int) -> Rebuilt:
    g = HalfBuilder()
    x, b, d = (g.input(1, width) for _ in range(3))
    matrix = g.constant(g.weights(width, width))
    for _ in range(steps):
        x = g.Mul(g.Sub(b, g.MatMul(x, matrix)), d)
    return Rebuilt(g.model(x))


def layer_norm(rows: int, width: int) -> Rebuilt:
    g = HalfBuilder()
    x = g.input(rows, width)
    return Rebuilt(g.model(g.LayerNormalization(x, g.weights(width), g.weights(width))))


def rms_norm(rows: int, width: int) -> Rebuilt:
    g = HalfBuilder()
    return Rebuilt(g.model(g.rms_norm(g.input(rows, width), width)))


# Each # is a number, and an argument of the function. Each ~ is any text.
RECIPES: dict[str, Callable[..., Rebuilt]] = {
    "x[#,#]; Q K V O projections~; # heads": attention_block,
    "Q K V are inputs [#,#,#,#]": bare_attention,
    "x[#,#,#,#]; Cout #; #x~; stride 1; pad #": convolution,
    "chain of 1x1 convs on x[1,#,#,#]": one_more_layer,
    "x[1,#,#,#]; # x (3x3 conv to # channels": stack,
    "x[1,#,#,#]; # chained 3x3 convs; # channel": stack,
    "batch #; # pre-norm blocks; d #; # heads~SwiGLU #~ # cached~vocabulary #; ~# weights": (
        decode_step
    ),
    "one pass (relu~x[#,#]": relu,
    "gelu over x[#,#]": gelu,
    "x[#,#] times constant fp16 W[~,#]": linear,
    "two calls; each x[1,#]~W[~,#]": lambda k, n: vector_products(2, k, n, calls=2),
    "one #x# fp16 weight tile": lambda n, k: linear(1, k, n),
    "as # submits of #x# tiles": lambda count, n, k: vector_products(count, k, n, calls=count),
    "# chained [#,#] times": lambda layers, m, k: linear(m, k, k, layers),
    "# x (x = (b - x W) * d)~[1,#]": iteration,
    "layer_norm over the last axis of x[#,#]": layer_norm,
    "rms_norm over the last axis of x[#,#]": rms_norm,
    "constant fp16 weights (# x #)": lambda k, n: vector_products(SLICES, k, n // SLICES, calls=1),
}


def rebuild(description: str) -> Rebuilt:
    for words, recipe in RECIPES.items():
        pattern = re.escape(words).replace(r"\#", r"(\d+)").replace(r"\~", ".*?")
        if found := re.search(pattern, description):
            return recipe(*map(int, found.groups()))
    raise ValueError(f"no graph is known for: {description}")
