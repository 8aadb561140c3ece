# SPDX-License-Identifier: MIT
"""Operations for which the hardware has no form, on the engine all the same."""

import numpy as np
import pytest
from engine_checks import EXACT, ONE_LAYER, check_on_engine

from support.graph_builder import GraphBuilder


def whole_numbers(g, *shape):
    return g.input_of(g.rng.integers(-999, 999, shape).astype(np.float32))


def truths(g, *shape):
    return g.input_of(g.rng.random(shape) < 0.5)


def with_infinities(g, *shape):
    return g.input_of(g.rng.choice(np.float32([-np.inf, 2, np.inf]), shape))


EXACT_CASES = {
    "where": lambda g: g.Where(truths(g, 3, 1, 5), whole_numbers(g, 4, 5), whole_numbers(g, 4, 1)),
    "where of infinities": lambda g: g.Clip(
        g.Where(truths(g, 9, 9), with_infinities(g, 9, 9), with_infinities(g, 9, 9)), -5.0, 5.0
    ),
    "where of numbers": lambda g: g.Where(truths(g, 3, 40), 2.0, -7.0),
    "where always": lambda g: g.Where(np.ones((2, 1, 1), bool), whole_numbers(g, 3, 4), 0.0),
    "logic": lambda g: g.Xor(g.And(truths(g, 9, 9), g.Not(truths(g, 9))), truths(g, 9, 1)),
    "expand": lambda g: g.Expand(whole_numbers(g, 3, 1, 1), [2, 3, 4, 50]),
    "expand a number": lambda g: g.Expand(whole_numbers(g), [7]),
    "gather": lambda g: g.Gather(whole_numbers(g, 3, 50), [[0, 2, 4], [-1, 7, 7]], axis=1),
    "reverse": lambda g: g.Slice(whole_numbers(g, 5, 6, 7), [-1, 5], [-9, 0], [0, 2], [-1, -2]),
    "reflect": lambda g: g.Pad(
        whole_numbers(g, 1, 2, 5, 6), [0, 0, 2, 3, 0, 0, 1, 4], mode="reflect"
    ),
    "edge": lambda g: g.Pad(whole_numbers(g, 2, 5, 6), [1, 2, 3, 0, 1, 4], mode="edge"),
    "wrap": lambda g: g.Pad(whole_numbers(g, 5, 6), [2, 3, 1, 4], mode="wrap"),
    "minimum": lambda g: g.ReduceMin(whole_numbers(g, 3, 4, 5), [0, 2]),
    "bytes": lambda g: g.Relu(
        g.Cast(g.Transpose(g.input_of(g.rng.integers(0, 256, (5, 6, 3), np.uint8))), to=1)
    ),
}


@pytest.mark.parametrize("case", EXACT_CASES)
def test_movement_and_selection_are_exact(ane_run, case):
    g = GraphBuilder(opset=19)
    check_on_engine(ane_run, g.model(EXACT_CASES[case](g)), g.inputs, EXACT, "--attested-only")


@pytest.mark.parametrize("comparison", ["Less", "LessOrEqual", "Greater", "Equal"])
def test_a_comparison_between_layers_stays_in_the_job(ane_run, comparison):
    g = GraphBuilder()
    doubling = 2 * np.eye(8, dtype=np.float32)
    x = g.MatMul(g.input_of(g.rng.integers(-3, 4, (20, 8)).astype(np.float32)), doubling)
    y = g.MatMul(g.Where(g.node(comparison, x, 2.0)[0], x, -9.0), doubling)
    check_on_engine(ane_run, g.model(y), g.inputs, EXACT)


@pytest.mark.parametrize("exponent", [0.0, 5.0, -6.0])
def test_a_whole_power_keeps_the_sign(ane_run, exponent):
    g = GraphBuilder()
    x = g.input_of(np.float32([-2, -0.5, 0.75, 1.5, 3]))
    check_on_engine(ane_run, g.model(g.Pow(x, exponent)), g.inputs, 3 * ONE_LAYER)


def test_a_power_of_constants(ane_run):
    g = GraphBuilder()
    check_on_engine(ane_run, g.model(g.Pow([0.5, 2.0, 3.0], g.input(4, 3))), g.inputs, ONE_LAYER)


def test_the_logarithm_at_the_ends_of_its_range(ane_run):
    g = GraphBuilder()
    result = ane_run.infer(g.model(g.Log(g.input_of(np.float32([0, 1, np.inf])))), g.inputs)
    assert list(result.output) == [-np.inf, 0, np.inf]


@pytest.mark.parametrize("computed", ["weights", "bias", "both"])
def test_a_convolution_by_computed_coefficients(ane_run, computed):
    g = GraphBuilder()
    weights, bias = g.weights(6, 2, 3, 2), g.weights(6)
    y = g.Conv(
        g.input(2, 4, 9, 8),
        weights if computed == "bias" else g.input_of(weights),
        bias if computed == "weights" else g.input_of(bias),
        group=2,
        strides=[2, 1],
        dilations=[1, 2],
        pads=[1, 0, 2, 1],
    )
    check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER)


def test_heads_that_share_their_keys_read_them_once(ane_run):
    def scores(repeats):
        g = GraphBuilder()
        keys = g.Expand(g.input(1, 2, 1, 4096, 64), [1, 2, repeats, 4096, 64])
        keys = g.Transpose(g.Reshape(keys, [2 * repeats, 4096, 64]), perm=[0, 2, 1])
        keys = g.Mul(g.Reshape(keys, [1, 2 * repeats, 64, 4096]), 0.35)
        y = g.MatMul(g.input(1, 2 * repeats, 1, 64), keys)
        return check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER)["dram_bytes"]

    assert scores(4) < 1.1 * scores(1) < 1.2 * 2 * 4096 * 64 * 2


def test_a_projection_onto_a_vocabulary_beyond_one_task(ane_run):
    g = GraphBuilder()
    y = g.Gemm(g.input(3, 16), g.weights(151936, 16), transB=1)
    check_on_engine(ane_run, g.model(g.Softmax(y)), g.inputs, 2 * ONE_LAYER)
