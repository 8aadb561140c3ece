# SPDX-License-Identifier: MIT
"""The networks and seeded data of ANEForge's benchmarks, as ONNX models with their references.

Every draw, cast and order of operations is part of an experiment: a change moves its result.
"""

import math
from dataclasses import dataclass

import numpy as np
import onnx

from support.graph_builder import GraphBuilder

PADS = [1, 1, 1, 1]
COMPARED_ROWS = 256


@dataclass(frozen=True)
class Experiment:
    model: onnx.ModelProto
    inputs: dict[str, np.ndarray]
    # What each output should be. It may cover only the start of the output's first axis.
    references: dict[str, np.ndarray]

    def error(self, outputs: dict[str, np.ndarray]) -> float:
        """The mean of the outputs' relative L2 errors."""
        errors = [
            norm(outputs[name][: len(reference)] - reference) / norm(reference)
            for name, reference in self.references.items()
        ]
        return sum(errors) / len(errors)


def norm(values: np.ndarray) -> float:
    """Summed exactly, so that the last digits do not depend on the machine's BLAS."""
    return math.sqrt(math.fsum(np.square(values).ravel().tolist()))


def draw(g: GraphBuilder, *shape: int) -> np.ndarray:
    return g.rng.standard_normal(shape).astype(np.float32)


def storable(doubles: np.ndarray) -> np.ndarray:
    """The published runs took these straight to fp16. By way of fp32, some would round twice."""
    return doubles.astype(np.float16).astype(np.float32)


def shifted_planes(image: np.ndarray) -> list[np.ndarray]:
    """What each tap of a padded 3x3 kernel sees of a [C, H, W] image, row by row."""
    _, height, width = image.shape
    padded = np.pad(image, [(0, 0), (1, 1), (1, 1)])
    return [padded[:, y : y + height, x : x + width] for y, x in np.ndindex(3, 3)]


def convolved(image: np.ndarray, weights: np.ndarray) -> np.ndarray:
    taps = zip(np.ndindex(3, 3), shifted_planes(image), strict=True)
    return sum(np.tensordot(weights[:, :, y, x], planes, 1) for (y, x), planes in taps)


def linear(rows: int, width: int) -> Experiment:
    g = GraphBuilder(seed=0)
    x = draw(g, rows, width) / np.float32(math.sqrt(width))
    weights = draw(g, width, width) / np.float32(math.sqrt(width))
    y = g.Gemm(g.input_of(x), weights, transB=1)
    reference = x[:COMPARED_ROWS].astype(np.float64) @ weights.T.astype(np.float64)
    return Experiment(g.model(y), g.inputs, {y: reference})


def convolutions(shape: tuple[int, ...], widths: list[int], *, relu: bool) -> Experiment:
    """One 3x3 layer for each of `widths`. Only the first image is compared."""
    g = GraphBuilder(seed=1)
    x = draw(g, *shape)
    y, reference = g.input_of(x), x[0].astype(np.float64)
    for width in widths:
        channels = len(reference)
        weights = draw(g, width, channels, 3, 3).astype(np.float64) * math.sqrt(2 / (9 * channels))
        y, reference = g.Conv(y, storable(weights), pads=PADS), convolved(reference, weights)
        if relu:
            y, reference = g.Relu(y), np.maximum(reference, 0)
    return Experiment(g.model(y), g.inputs, {y: reference[None]})


def fourier_transform(points: int) -> Experiment:
    g = GraphBuilder(seed=2)
    signal = g.rng.standard_normal((1, points))
    x = g.input_of(storable(signal))
    steps = np.arange(points)
    angles = -2 * np.pi * np.outer(steps, steps) / points
    references = {
        g.MatMul(x, storable(basis)): signal @ basis for basis in (np.cos(angles), np.sin(angles))
    }
    return Experiment(g.model(*references), g.inputs, references)


def diffusion(side: int, steps: int) -> Experiment:
    """Steps of the heat equation. The reference rounds to fp32 after each tap."""
    g = GraphBuilder(seed=3)
    x = draw(g, 1, 1, side, side)
    rate = np.float32(0.1)
    kernel = np.float32([[[[0, rate, 0], [rate, 1 - 4 * rate, rate], [0, rate, 0]]]])
    y, reference = g.input_of(x), x[0]
    for _ in range(steps):
        y = g.Conv(y, kernel, pads=PADS)
        total = np.zeros_like(reference)
        for weight, planes in zip(kernel.flat, shifted_planes(reference), strict=True):
            total = (total + planes.astype(np.float64) * weight).astype(np.float32)
        reference = total
    return Experiment(g.model(y), g.inputs, {y: reference[None].astype(np.float64)})
