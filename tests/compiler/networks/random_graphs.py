# SPDX-License-Identifier: MIT
"""Seeded random graphs of awkward sizes."""

import math
from dataclasses import dataclass

import numpy as np

from support.graph_builder import GraphBuilder


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]


class RandomGraph(GraphBuilder):
    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def divisor(self, n):
        return self.pick(*(d for d in range(1, n + 1) if n % d == 0))

    def normal(self, *shape):
        return self.rng.standard_normal(shape).astype(np.float32)

    def positive(self, *shape):
        return self.rng.uniform(0.5, 2, shape).astype(np.float32)

    def grow(self, x, steps, count):
        for _ in range(count):
            x = self.pick(*steps)(x)
        return x


class Convolutional(RandomGraph):
    """Each step takes and gives an NCHW tensor."""

    def input_shape(self):
        width = self.pick(self.between(1, 9), self.between(1, 70), self.between(1, 300))
        return (self.pick(1, 1, 2, 3), self.between(1, 40), self.between(1, 24), width)

    def build(self):
        shape = self.input_shape()
        steps = [self.conv] * 4 + [self.pool, self.norm, self.activation, self.activation]
        steps += [self.residual, self.branches, self.excite, self.arithmetic, self.crop]
        x = self.grow(self.conv(Tensor(self.input(*shape), shape)), steps, self.between(1, 5))
        return self.model(self.pick(self.features, self.classifier, self.anchors)(x))

    def window(self, size, kernels, dilations):
        """The kernel, stride, dilation, two pads and output size along one axis."""
        while True:
            kernel, dilation = self.pick(*kernels), self.pick(*dilations)
            stride = self.pick(1, 1, 1, 2, 2, 3)
            before, after = self.between(0, kernel - 1), self.between(0, kernel - 1)
            room = size + before + after - (kernel - 1) * dilation - 1
            if room >= 0:
                return kernel, stride, dilation, before, after, room // stride + 1

    def sweep(self, x, kernels, dilations):
        windows = [self.window(size, kernels, dilations) for size in x.shape[2:]]
        kernel, strides, dilation, before, after, output = zip(*windows, strict=True)
        attributes = {"kernel_shape": kernel, "strides": strides, "pads": before + after}
        return attributes, dilation, output

    def conv(self, x):
        batch, channels = x.shape[:2]
        groups = self.pick(1, 1, channels, self.divisor(channels))
        outputs = groups * self.pick(1, self.between(1, max(2, 70 // groups)))
        attributes, dilations, size = self.sweep(x, (1, 1, 2, 3, 3, 3, 5, 7, 9), (1, 1, 1, 1, 2, 3))
        weights = self.weights(outputs, channels // groups, *attributes["kernel_shape"])
        bias = self.pick(None, self.normal(outputs))
        y = self.Conv(x.name, weights, bias, group=groups, dilations=dilations, **attributes)
        return Tensor(y, (batch, outputs, *size))

    def pointwise(self, x, channels):
        y = self.Conv(x.name, self.weights(channels, x.shape[1], 1, 1), self.normal(channels))
        return Tensor(y, (x.shape[0], channels, *x.shape[2:]))

    def pool(self, x):
        attributes, _, size = self.sweep(x, (1, 2, 3, 3, 5), (1,))
        if self.pick(True, False):
            y = self.MaxPool(x.name, **attributes)
        else:
            y = self.AveragePool(x.name, count_include_pad=self.pick(0, 1), **attributes)
        return Tensor(y, (*x.shape[:2], *size))

    def norm(self, x):
        n = x.shape[1]
        statistics = [self.positive(n), self.normal(n), self.normal(n), self.positive(n)]
        return Tensor(self.BatchNormalization(x.name, *statistics), x.shape)

    def activation(self, x):
        op, *bounds = self.pick(["Relu"], ["Clip", -0.5, 1.5], ["Sigmoid"], ["LeakyRelu"], ["Tanh"])
        return Tensor(self.node(op, x.name, *bounds)[0], x.shape)

    def residual(self, x):
        other = self.activation(self.pointwise(x, x.shape[1]))
        return Tensor(self.node(self.pick("Add", "Sub", "Mul"), x.name, other.name)[0], x.shape)

    def branches(self, x):
        parts = [x, self.pointwise(x, self.between(1, 20)), self.activation(x)]
        channels = sum(part.shape[1] for part in parts)
        y = self.Concat(*(part.name for part in parts), axis=1)
        return Tensor(y, (x.shape[0], channels, *x.shape[2:]))

    def excite(self, x):
        squeezed = Tensor(self.GlobalAveragePool(x.name), (*x.shape[:2], 1, 1))
        gate = self.Sigmoid(self.pointwise(squeezed, x.shape[1]).name)
        return Tensor(self.Mul(x.name, gate), x.shape)

    def arithmetic(self, x):
        shape = [self.pick(1, size) for size in x.shape][self.between(0, 4) :]
        op = self.pick("Add", "Sub", "Mul", "Div")
        return Tensor(self.node(op, x.name, self.positive(*shape))[0], x.shape)

    def crop(self, x):
        axis = self.between(1, len(x.shape) - 1)
        start, step = self.between(0, x.shape[axis] // 2), self.pick(1, 1, 2)
        shape = list(x.shape)
        shape[axis] = len(range(start, shape[axis], step))
        return Tensor(self.Slice(x.name, [start], [x.shape[axis]], [axis], [step]), tuple(shape))

    def features(self, x):
        return x.name

    def classifier(self, x):
        if math.prod(x.shape[1:]) > 4000:
            x = Tensor(self.ReduceMean(x.name, axes=[2, 3]), (*x.shape[:2], 1, 1))
        classes = self.between(1, 50)
        weights = self.weights(classes, math.prod(x.shape[1:]))
        return self.Gemm(self.Flatten(x.name), weights, self.normal(classes), transB=1)

    def anchors(self, x):
        classes = self.between(2, 5)
        heads = [self.pointwise(x, classes * self.between(1, 3)).name for _ in range(2)]
        rows = [self.Reshape(self.Transpose(h, perm=[0, 2, 3, 1]), [0, -1, classes]) for h in heads]
        return self.Softmax(self.Concat(*rows, axis=1), axis=2)


class Oversized(Convolutional):
    """Tensors of several MiB, so that layers run band by band."""

    def input_shape(self):
        batch, channels, width = self.pick(1, 1, 2), self.between(8, 32), self.between(20, 400)
        return (batch, channels, self.between(1, 3) * 10**6 // (batch * channels * width), width)

    def grow(self, x, steps, count):
        """Some tensors on the way are outputs too."""
        self.taps = []
        for _ in range(count):
            self.taps += self.pick([], [], [x.name])
            x = self.pick(*steps)(x)
        return x

    def model(self, *outputs):
        return super().model(*outputs, *self.taps)

    def window(self, size, kernels, dilations):
        """Small windows keep the mock quick."""
        return super().window(size, [k for k in kernels if k <= 5], (1, 1, 1, max(dilations[:5])))


class Rearranging(RandomGraph):
    """Only moves or selects small integers, in tensors of any rank, so the result is exact."""

    def build(self):
        shape = tuple(self.pick(1, 2, 3, 4, 6, 7) for _ in range(self.between(0, 4)))
        shape = tuple(self.rng.permutation([*shape, self.pick(5, 32, 33, 64, 96)]).tolist())
        steps = [self.transpose, self.reshape, self.slice, self.concat, self.pad]
        steps += [self.broadcast, self.reduce]
        x = self.integers(shape)
        middle = self.grow(x, steps, self.between(1, 4))
        return self.model(middle.name, self.grow(middle, steps, self.between(1, 4)).name)

    def integers(self, shape):
        return Tensor(self.input_of(self.rng.integers(-999, 999, shape).astype("f4")), shape)

    def axis(self, x):
        return self.between(0, len(x.shape) - 1)

    def resized(self, x, axis, size):
        return (*x.shape[:axis], size, *x.shape[axis + 1 :])

    def transpose(self, x):
        order = self.rng.permutation(len(x.shape)).tolist()
        return Tensor(self.Transpose(x.name, perm=order), tuple(x.shape[axis] for axis in order))

    def reshape(self, x):
        kept = x.shape[: self.between(0, len(x.shape) - 1)]
        left, shape = math.prod(x.shape[len(kept) :]), list(kept)
        for _ in range(self.between(0, 2)):
            shape.append(self.divisor(left))
            left //= shape[-1]
        return Tensor(self.Reshape(x.name, [*shape, left]), (*shape, left))

    def slice(self, x):
        axis = self.axis(x)
        size = x.shape[axis]
        start = self.pick(0, self.between(0, size - 1), 32 * self.between(0, (size - 1) // 32))
        end, step = self.between(start + 1, size), self.pick(1, 1, 2, 3)
        y = self.Slice(x.name, [start], [end], [axis], [step])
        return Tensor(y, self.resized(x, axis, len(range(start, end, step))))

    def concat(self, x):
        axis = self.axis(x)
        other = self.integers(self.resized(x, axis, self.between(1, 3)))
        parts = [x, self.pick(x, other), Tensor(self.Relu(x.name), x.shape)]
        parts = [parts[i] for i in self.rng.permutation(3)[: self.between(2, 3)]]
        y = self.Concat(*(part.name for part in parts), axis=axis)
        return Tensor(y, self.resized(x, axis, sum(part.shape[axis] for part in parts)))

    def pad(self, x):
        pads = [self.pick(0, 0, 1, 2) for _ in 2 * x.shape]
        shape = tuple(n + pads[i] + pads[i + len(x.shape)] for i, n in enumerate(x.shape))
        return Tensor(self.Pad(x.name, pads, 7.0), shape)

    def broadcast(self, x):
        shape = tuple(self.pick(1, n if n > 1 else 3) for n in x.shape)
        other = self.integers(shape[self.between(0, len(shape)) :])
        operands = self.pick([x.name, other.name], [other.name, x.name])
        y = self.node(self.pick("Max", "Min"), *operands)[0]
        return Tensor(y, np.broadcast_shapes(x.shape, other.shape))

    def reduce(self, x):
        axes = sorted({self.axis(x) for _ in range(self.between(1, 3))})
        shape = tuple(1 if axis in axes else n for axis, n in enumerate(x.shape))
        return Tensor(self.ReduceMax(x.name, axes=axes), shape)


class Algebraic(RandomGraph):
    """Products, constants and activations in any order and rank, to provoke every fusion."""

    def build(self):
        shape = tuple(self.pick(1, 2, 5, 33) for _ in range(self.between(1, 3)))
        shape += (self.between(3, 40),)
        self.seen = [Tensor(self.input(*shape), shape)]
        steps = [self.product, self.with_constant, self.with_constant, self.activation]
        steps += [self.with_earlier, self.rearrange, self.normalize]
        for _ in range(self.between(2, 8)):
            self.seen.append(self.pick(*steps)(self.seen[-1]))
        return self.model(*dict.fromkeys([self.seen[-1].name, self.pick(*self.seen).name]))

    def product(self, x):
        outputs = self.between(3, 40)
        if self.pick(True, True, False):
            y = self.MatMul(x.name, self.weights(outputs, x.shape[-1]).T.copy())
            return Tensor(y, (*x.shape[:-1], outputs))
        y = self.MatMul(self.weights(outputs, x.shape[-2]), x.name)
        return Tensor(y, (*x.shape[:-2], outputs, x.shape[-1]))

    def with_constant(self, x):
        axis = self.between(0, len(x.shape) - 1)
        shape = self.pick(
            (), (1,), x.shape[axis:], (x.shape[axis],) + (1,) * len(x.shape[axis + 1 :])
        )
        constant = self.pick(self.positive(*shape), np.ones(shape, np.float32))
        op = self.pick("Add", "Sub", "Mul", "Div", "Max", "Min")
        operands = [x.name, constant][:: 1 if op == "Div" else self.pick(1, -1)]
        return Tensor(self.node(op, *operands)[0], x.shape)

    def with_earlier(self, x):
        other = self.pick(*(tensor for tensor in self.seen if tensor.shape == x.shape))
        if self.pick(True, False):
            return Tensor(self.Add(x.name, other.name), x.shape)
        return Tensor(self.Div(x.name, self.Add(self.Abs(other.name), 1.0)), x.shape)

    def activation(self, x):
        op, *bounds = self.pick(["Relu"], ["Clip", -1.0, 2.0], ["Clip", 0.0], ["Sigmoid"], ["Abs"])
        return Tensor(self.node(op, x.name, *bounds)[0], x.shape)

    def rearrange(self, x):
        if self.pick(True, False):
            shape = (math.prod(x.shape[:-1]), *self.pick((), (1,)), x.shape[-1])
            return Tensor(self.Reshape(x.name, list(shape)), shape)
        order = self.rng.permutation(len(x.shape)).tolist()
        return Tensor(self.Transpose(x.name, perm=order), tuple(x.shape[axis] for axis in order))

    def normalize(self, x):
        axis = self.between(0, len(x.shape) - 1)
        if self.pick(True, False):
            return Tensor(self.Softmax(x.name, axis=axis), x.shape)
        return Tensor(self.Add(self.ReduceMean(x.name, axes=[axis]), x.name), x.shape)


class Attending(Algebraic):
    """The parts of a transformer: norms and products of computed tensors, in any layout."""

    def build(self):
        shape = tuple(self.pick(1, 2, 3) for _ in range(self.between(0, 2)))
        shape += (self.pick(2, 16, 32, 33, 50, 65, 130), self.between(8, 70))
        self.seen = [Tensor(self.input(*shape), shape)]
        steps = [self.attend, self.attend, self.norm, self.product, self.rearrange]
        for _ in range(self.between(1, 5)):
            self.seen.append(self.pick(*steps, self.with_earlier)(self.seen[-1]))
        return self.model(*dict.fromkeys([self.seen[-1].name, self.pick(*self.seen).name]))

    def attend(self, x):
        rank = len(x.shape)
        swapped = self.Transpose(x.name, perm=[*range(rank - 2), rank - 1, rank - 2])
        scores = self.Mul(self.MatMul(x.name, swapped), 1 / x.shape[-1])
        mixed = self.MatMul(self.Softmax(scores, axis=self.pick(-1, -1, -2)), x.name)
        return Tensor(self.Add(mixed, x.name), x.shape)

    def norm(self, x):
        # Over a short axis, a variance near zero would magnify every rounding.
        axes = [
            self.pick(*(axis for axis, size in enumerate(x.shape) if size >= min(8, max(x.shape))))
        ]
        y = self.pick(x.name, self.Sub(x.name, self.ReduceMean(x.name, axes=axes)))
        variance = self.ReduceMean(self.Mul(y, y), axes=axes)
        return Tensor(self.Div(y, self.Sqrt(self.Add(variance, 0.1))), x.shape)
