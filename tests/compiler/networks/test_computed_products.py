# SPDX-License-Identifier: MIT
"""Products of two computed tensors, whose left side reaches the cores as a kernel."""

import numpy as np
import pytest
from engine_checks import NETWORK, ONE_LAYER, check_on_engine

from support.graph_builder import GraphBuilder


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((1, 1), (1, 1)),
        ((7, 1), (1, 9)),
        ((1, 40), (40, 1)),
        ((16, 33), (33, 200)),
        ((31, 5), (5, 7)),
        ((33, 8), (8, 33)),
        ((2, 65, 1), (2, 1, 3)),
        ((2, 65, 9), (2, 9, 3)),
        ((32, 64), (64, 32)),
        ((245, 70), (70, 130)),  # Three rounds of 64 rows, one of 32 and two smaller ones.
        ((2, 3, 50, 20), (2, 3, 20, 50)),
        ((2, 1, 5, 6), (3, 6, 4)),
        ((9, 6), (4, 6, 3)),
        ((40, 64, 300), (40, 300, 3)),  # More groups than kernel memory holds.
        ((66, 9000), (9000, 20)),  # In partial sums.
        ((3, 4), (4, 17000)),
    ],
)
def test_shapes(ane_run, left, right, transposed):
    g = GraphBuilder()
    order = [*range(len(left) - 2), len(left) - 1, len(left) - 2]
    a = (
        g.Transpose(g.Relu(g.input(*(left[axis] for axis in order))), perm=order)
        if transposed
        else g.Relu(g.input(*left))
    )
    model = g.model(g.MatMul(a, g.input(*right)))
    report = check_on_engine(ane_run, model, g.inputs, ONE_LAYER)
    assert report["unattested_tasks"] == 0


def test_a_batch_of_constant_matrices(ane_run):
    g = GraphBuilder()
    y = g.MatMul(g.weights(3, 6, 8), g.MatMul(g.input(3, 8, 5), g.weights(3, 5, 4)))
    check_on_engine(ane_run, g.model(g.Relu(g.Add(y, g.weights(4)))), g.inputs, ONE_LAYER)


def test_matrices_that_share_their_right_side_are_stacked(ane_run):
    g = GraphBuilder()
    model = g.model(g.MatMul(g.input(64, 3, 5), g.input(5, 4)))
    assert check_on_engine(ane_run, model, g.inputs, ONE_LAYER)["tasks"] == 1 + 3


def test_the_small_shares_of_a_long_softmax_survive(ane_run):
    g = GraphBuilder()
    y = g.MatMul(g.Softmax(g.input(8, 1500)), g.Mul(g.input(1500, 16), 0.1))
    check_on_engine(ane_run, g.model(y), g.inputs, NETWORK)


def test_calibration_rescues_small_operands(ane_run):
    g = GraphBuilder()
    y = g.MatMul(*(g.input_of(g.rng.normal(0, 0.01, (64, 64)).astype(np.float32)) for _ in "ab"))
    samples = ane_run.input_options(g.inputs, "--calibrate")
    check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER, *samples)


def test_a_matrix_times_itself(ane_run):
    g = GraphBuilder()
    x = g.input(37, 37)
    check_on_engine(ane_run, g.model(g.MatMul(g.MatMul(x, x), x)), g.inputs, ONE_LAYER)


def test_the_tasks_of_attention_do_not_grow_with_its_heads(ane_run):
    def tasks(heads):
        g = GraphBuilder()
        query, key, value = (g.input(heads, 64, 16) for _ in range(3))
        scores = g.Mul(g.MatMul(query, g.Transpose(key, perm=[0, 2, 1])), 0.25)
        model = g.model(g.MatMul(g.Softmax(scores), value))
        return check_on_engine(ane_run, model, g.inputs, NETWORK, "--attested-only")["tasks"]

    many = tasks(24)
    assert tasks(12) == many
    assert abs(tasks(2) - many) <= 2  # for very few, the other side is the cheaper kernel
