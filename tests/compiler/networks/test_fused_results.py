# SPDX-License-Identifier: MIT
"""What fusion leaves of a graph, counted in tasks, and that the result is still right."""

import numpy as np
import pytest
from engine_checks import EXACT, NETWORK, ONE_LAYER, check_on_engine

from support.graph_builder import GraphBuilder


def tasks(ane_run, g, output, tolerance=ONE_LAYER):
    return check_on_engine(ane_run, g.model(output), g.inputs, tolerance)["tasks"]


def conv(g, x):
    return g.Conv(x, g.weights(24, 8, 3, 3), g.weights(24))


def batch_norm(g, x, channels):
    scale, variance = g.rng.uniform(0.5, 2, (2, channels)).astype(np.float32)
    return g.BatchNormalization(x, scale, g.weights(channels), g.weights(channels), variance)


def test_conv_bias_relu_is_one_task(ane_run):
    g = GraphBuilder()
    y = g.Add(g.Conv(g.input(1, 8, 20, 20), g.weights(24, 8, 3, 3)), g.weights(24, 1, 1))
    assert tasks(ane_run, g, g.Relu(y)) == 1


@pytest.mark.parametrize("activation", [["Relu"], ["Clip", 0.0, 6.0], ["Sigmoid"], ["LeakyRelu"]])
def test_padding_batch_norm_scale_and_activation_fold(ane_run, activation):
    g = GraphBuilder()
    x = g.Pad(g.Mul(g.input(1, 8, 20, 20), 0.5), [0, 0, 1, 0, 0, 0, 2, 1])
    y = g.Div(batch_norm(g, conv(g, x), 24), 3.0)
    assert tasks(ane_run, g, g.node(activation[0], y, *activation[1:])[0], NETWORK) == 1


def test_affine_folds_to_the_bits(ane_run, ane_compile, tmp_path):
    def compiled(g, y):
        ane_compile(g.model(g.Relu(y)), "-o", tmp_path / "m.anec", "--format", "anec")
        return (tmp_path / "m.anec").read_bytes()

    def linear(g, weight, bias):
        return g.Conv(g.input(1, 1, 4, 4), np.full((1, 1, 1, 1), weight, "f4"), bias)

    g, folded = GraphBuilder(), GraphBuilder()
    y = g.Add(g.Div(linear(g, 4, [-2.0]), 2.0), 1.0)
    assert compiled(g, y) == compiled(folded, linear(folded, 2, None))
    assert tasks(ane_run, g, g.Relu(y)) == 1


def test_opposite_transposes_cancel(ane_run):
    g = GraphBuilder()
    y = g.Transpose(conv(g, g.input(1, 8, 9, 11)), perm=[0, 2, 3, 1])
    assert tasks(ane_run, g, g.Relu(g.Transpose(y, perm=[0, 3, 1, 2]))) == 1


def test_adding_two_computed_tensors_stays_a_task(ane_run):
    g = GraphBuilder()
    x = g.input(1, 8, 9, 11)
    assert tasks(ane_run, g, g.Relu(g.Add(conv(g, x), conv(g, x)))) == 3


def test_a_result_with_two_readers_is_not_fused(ane_run):
    g = GraphBuilder()
    y = conv(g, g.input(1, 8, 9, 11))
    assert tasks(ane_run, g, g.Sub(g.Relu(y), y)) == 3


def test_readers_behind_cancelled_transposes_share_one_convolution(ane_run):
    g = GraphBuilder()
    y = g.Transpose(conv(g, g.input(1, 8, 9, 11)), perm=[0, 2, 3, 1])
    outputs = [op(g.Transpose(y, perm=[0, 3, 1, 2])) for op in (g.Relu, g.Abs, g.LeakyRelu)]
    assert check_on_engine(ane_run, g.model(*outputs), g.inputs, ONE_LAYER)["tasks"] == 4


def test_concatenated_results_are_written_in_place(ane_run):
    g = GraphBuilder()
    x = g.input(1, 8, 9, 11)
    assert tasks(ane_run, g, g.Concat(conv(g, x), g.Relu(conv(g, x)), axis=1)) == 2


def test_a_lone_batch_norm_and_relu_are_one_task(ane_run):
    g = GraphBuilder()
    assert tasks(ane_run, g, g.Relu(batch_norm(g, g.input(1, 9, 5, 5), 9))) == 1


def test_a_perceptron_takes_a_task_for_each_layer(ane_run):
    g = GraphBuilder()
    hidden = g.Relu(g.Gemm(g.input(5, 30), g.weights(40, 30), g.weights(40), transB=1))
    assert tasks(ane_run, g, g.MatMul(hidden, g.weights(40, 7))) == 2


def test_a_constant_on_the_left_of_a_product(ane_run):
    g = GraphBuilder()
    y = g.Add(g.MatMul(g.weights(6, 30), g.input(2, 30, 9)), g.weights(6, 1))
    assert tasks(ane_run, g, g.Relu(y)) == 1


def test_a_one_dimensional_convolution_fuses_too(ane_run):
    g = GraphBuilder()
    y = batch_norm(g, g.Conv(g.input(1, 4, 50), g.weights(6, 4, 3)), 6)
    assert tasks(ane_run, g, g.Relu(y)) == 1


@pytest.mark.parametrize("ceil_mode", [0, 1])
@pytest.mark.parametrize("magnitude", [1e-6, 1, 50000])
def test_max_pool_of_negative_inputs_at_the_padded_edge(ane_run, ceil_mode, magnitude):
    g = GraphBuilder()
    values = (-magnitude * g.rng.uniform(0.5, 1, (2, 5, 10, 37))).astype(np.float16)
    attributes = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
    y = g.MaxPool(g.input_of(values.astype(np.float32)), ceil_mode=ceil_mode, **attributes)
    assert tasks(ane_run, g, y, EXACT) > 0
