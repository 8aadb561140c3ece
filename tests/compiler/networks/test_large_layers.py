# SPDX-License-Identifier: MIT
"""Layers beyond a field's range, 64 KiB of kernel memory or 2 MiB of L2."""

import numpy as np
import pytest
from engine_checks import EXACT, NETWORK, ONE_LAYER, check_on_engine

from support.graph_builder import GraphBuilder

CONVOLUTIONS = {
    "many weights": ((1, 512, 7, 7), (520, 512, 3, 3), {"pads": [1] * 4}),
    "many strided weights": ((2, 300, 9, 9), (410, 300, 3, 3), {"strides": [2, 2]}),
    "one channel fills a core": ((1, 4000, 3, 3), (5, 4000, 3, 3), {}),
    "one grouped channel fills a core": ((2, 8000, 3, 3), (4, 4000, 3, 3), {"group": 2}),
    "many groups": ((1, 2048, 5, 5), (4096, 64, 3, 3), {"group": 32}),
    "more groups than the field holds": ((1, 9000, 2, 2), (18000, 1, 2, 1), {"group": 9000}),
    "taller than L2": ((1, 48, 300, 300), (8, 48, 3, 3), {"pads": [1] * 4}),
    "one tile fills L2": ((1, 1200, 5, 300), (3, 1200, 3, 3), {"strides": [2, 2]}),
    "depthwise beyond L2": ((1, 3000, 4, 200), (3000, 1, 3, 3), {"group": 3000}),
    "more channels than the field holds": ((1, 4, 1, 1), (140000, 4, 1, 1), {}),
    "wider than the field": ((1, 2, 2, 40000), (3, 2, 1, 5), {"pads": [0, 2, 0, 2]}),
    "taller than the field": ((1, 2, 40000, 2), (3, 2, 3, 1), {"strides": [2, 1]}),
    "stem": ((1, 3, 224, 224), (64, 3, 7, 7), {"strides": [2, 2], "pads": [3] * 4}),
    "large kernel": ((1, 3, 67, 67), (10, 3, 11, 11), {"strides": [4, 4], "pads": [2] * 4}),
    "patches": ((2, 3, 64, 64), (20, 3, 16, 16), {"strides": [16, 16]}),
    "large dilation": ((1, 9, 33, 33), (7, 9, 3, 3), {"dilations": [18, 18], "pads": [18] * 4}),
    "padding beyond the kernel": ((1, 3, 5, 5), (4, 3, 3, 3), {"pads": [40, 3, 4, 35]}),
}


@pytest.mark.parametrize("case", CONVOLUTIONS)
def test_convolution(ane_run, case):
    shape, kernel, attributes = CONVOLUTIONS[case]
    g = GraphBuilder()
    y = g.Conv(g.input(*shape), g.weights(*kernel), g.weights(kernel[0]), **attributes)
    check_on_engine(ane_run, g.model(g.Relu(y)), g.inputs, ONE_LAYER)


@pytest.mark.parametrize(
    ("left", "outputs"),
    [((1, 25088), 40), ((1, 70000), 3), ((3, 64), 33000), ((20000, 5), 7), ((3, 5, 77, 130), 50)],
)
def test_matrix_product(ane_run, left, outputs):
    g = GraphBuilder()
    y = g.MatMul(g.input(*left), g.weights(outputs, left[-1]).T.copy())
    check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((1, 9000, 1, 600), (1, 9000, 1, 600)),
        ((100000,), (100000,)),
        ((1, 3, 700, 700), (1, 1, 700, 700)),
        ((70000, 3), (70000, 1)),
        ((1, 400, 1, 900), (1, 1, 3, 900)),
        ((3, 1, 5, 1, 2, 9), (1, 4, 1, 6, 2, 1)),
    ],
)
def test_subtraction(ane_run, left, right):
    g = GraphBuilder()
    check_on_engine(ane_run, g.model(g.Sub(g.input(*left), g.input(*right))), g.inputs, ONE_LAYER)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((1, 40, 300, 300), [2, 3]),
        ((1, 1, 3000, 600), [2, 3]),
        ((3, 50001), [1]),
        ((50001, 3), [0]),
        ((4, 5, 6, 7), [0, 1, 2, 3]),
        ((2, 3000, 7, 40), [1]),
    ],
)
def test_mean(ane_run, shape, axes):
    g = GraphBuilder()
    x = g.input_of(g.rng.normal(1, 1, shape).astype(np.float32))
    check_on_engine(ane_run, g.model(g.ReduceMean(x, axes=axes)), g.inputs, ONE_LAYER)


@pytest.mark.parametrize(
    ("shape", "axis"), [((2, 32000), 1), ((1, 17640, 2), 2), ((2, 21, 9, 70), 1)]
)
def test_softmax(ane_run, shape, axis):
    g = GraphBuilder()
    x = g.input_of(g.rng.normal(500, 3, shape).astype(np.float16).astype(np.float32))
    check_on_engine(ane_run, g.model(g.Softmax(x, axis=axis)), g.inputs, NETWORK)


def test_transposed_concatenation_of_long_axes(ane_run):
    g = GraphBuilder()
    parts = [g.input_of(g.rng.integers(-99, 99, (3, n)).astype("f4")) for n in (20001, 50003)]
    y = g.Slice(g.Concat(*map(g.Relu, parts), axis=1), [5], [70000], [1])
    check_on_engine(ane_run, g.model(g.Reshape(y, [-1, 5])), g.inputs, EXACT)


def test_more_inputs_and_outputs_than_bars(ane_run):
    g = GraphBuilder()
    outputs = [g.Relu(g.input(2, n + 1)) for n in range(20)]
    check_on_engine(ane_run, g.model(*outputs), g.inputs, ONE_LAYER)


def test_too_many_tasks_are_refused(ane_compile, tmp_path):
    g = GraphBuilder()
    model = g.model(g.Conv(g.input(70000, 1, 1, 1), g.weights(2, 1, 1, 1), name="wide"))
    ane_compile.refuses(model, "-o", tmp_path / "a.anep", saying=["wide", "65535", "batch"])


def test_a_transposed_copy_that_nearly_fills_l2(ane_run):
    g = GraphBuilder()
    y = g.ReduceMean(g.input(1, 16, 224, 224), axes=[1])
    check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER)


def test_squeeze_and_excite_of_awkward_sizes(ane_run):
    g = GraphBuilder()
    x = g.input(1, 72, 28, 28)
    squeezed = g.Relu(g.Conv(g.GlobalAveragePool(x), g.weights(24, 72, 1, 1), g.weights(24)))
    gate = g.HardSigmoid(g.Conv(squeezed, g.weights(72, 24, 1, 1), g.weights(72)))
    check_on_engine(ane_run, g.model(g.Mul(x, gate)), g.inputs, ONE_LAYER)
