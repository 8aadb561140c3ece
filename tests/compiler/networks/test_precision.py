# SPDX-License-Identifier: MIT
"""The activation tables' errors, and values at the ends of fp16's range."""

import numpy as np
import pytest
from engine_checks import ONE_LAYER, check_on_engine

from support.graph_builder import GraphBuilder
from support.reference import relative_l2, run_reference

HALVES = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
FINITE = HALVES[np.isfinite(HALVES)]
NORMAL = FINITE[(np.abs(FINITE) >= 2**-14) & (np.abs(FINITE) <= 2**14)]

# The bounds that Documentation/precision.md states: operator, inputs, absolute, relative.
TABLES = [
    (["Sigmoid"], FINITE, 0.002, 0),
    (["Tanh"], FINITE, 0.0013, 0),
    (["Erf"], FINITE, 0.0016, 0),
    (["Exp"], FINITE[np.abs(FINITE) <= 9], 0, 0.006),
    (["Reciprocal"], NORMAL, 0, 0.0012),
    (["Sqrt"], NORMAL[NORMAL > 0], 0, 0.0012),
    (["LeakyRelu"], FINITE, 2**-24, 0.001),
    (["HardSigmoid"], FINITE, 0.0005, 0),
    (["Clip", -0.5, 6.0], FINITE, 0, 0),
    (["Abs"], FINITE, 0, 0),
    (["Relu"], FINITE, 0, 0),
    (["Softplus"], FINITE, 0.0045, 0.001),
    (["Mish"], FINITE, 0.004, 0.004),
    (["Elu"], FINITE, 0.0012, 0),
    (["Selu"], FINITE[FINITE < 6e4], 0.002, 0.001),
    (["Celu"], FINITE, 0.0012, 0),
    (["Softsign"], NORMAL, 0, 0.0025),
    (["HardSwish"], FINITE, 0.0015, 0.0005),
    (["Log"], FINITE[FINITE >= 2**-14], 0.003, 0.001),
    (["Sinh"], FINITE[np.abs(FINITE) <= 11], 0.002, 0.008),
    (["Cosh"], FINITE[np.abs(FINITE) <= 11], 0, 0.008),
    (["Pow", 1.7], FINITE[(FINITE >= 0.01) & (FINITE <= 100)], 0, 0.015),
]


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table[0][0])
def test_table_error_over_every_input(ane_run, table):
    (op, *operands), values, absolute, relative = table
    g = GraphBuilder(opset=20)
    model = g.model(g.node(op, g.input_of(values), *operands)[0])
    (expected,) = run_reference(model, g.inputs).values()
    actual = ane_run.infer(model, g.inputs, "--no-host").output
    np.testing.assert_allclose(actual, expected, rtol=relative, atol=absolute)


def silu(g, x):
    return g.Mul(x, g.Sigmoid(x))


def gelu(g, x):
    return g.Gelu(x)


def gelu_by_tanh(g, x):
    return g.Gelu(x, approximate="tanh")


def rsqrt(g, x):
    return g.Reciprocal(g.Sqrt(x))


@pytest.mark.parametrize(
    ("function", "values", "absolute", "relative"),
    [
        (silu, FINITE, 0.012, 0.001),
        (gelu, FINITE, 0.005, 0.001),
        (gelu_by_tanh, FINITE, 0.005, 0.001),
        (rsqrt, NORMAL[NORMAL > 0], 0, 0.0016),
    ],
)
def test_a_written_out_function_is_one_table(ane_run, function, values, absolute, relative):
    g = GraphBuilder(opset=20)
    model = g.model(function(g, g.input_of(values)))
    (expected,) = run_reference(model, g.inputs).values()
    result = ane_run.infer(model, g.inputs, "--no-host", "--no-rescale")
    assert result.report["tasks"] == ane_run.json(g.model(g.Relu("x0")))["tasks"]
    np.testing.assert_allclose(result.output, expected, rtol=relative, atol=absolute)


@pytest.mark.parametrize("function", [silu, gelu, gelu_by_tanh])
def test_a_gate_errs_in_proportion_to_its_input(ane_run, function):
    g = GraphBuilder(opset=20)
    model = g.model(function(g, g.input_of(FINITE)))
    (expected,) = run_reference(model, g.inputs).values()
    error = np.abs(ane_run.infer(model, g.inputs, "--no-host").output - expected)
    assert np.all(error <= 0.0025 * np.abs(FINITE) + 2**-24)


@pytest.mark.parametrize("function", [silu, gelu])
@pytest.mark.parametrize(("rows", "is_last"), [(8, True), (8192, False), (8192, True)])
def test_small_inputs_of_a_gate(ane_run, function, rows, is_last):
    g = GraphBuilder(opset=20)
    x = g.input_of(g.rng.normal(0, 0.1, (rows, 32)).astype(np.float32))
    y = function(g, g.MatMul(x, g.weights(32, 32)))
    model = g.model(y if is_last else g.MatMul(y, g.weights(32, 32)))
    (expected,) = run_reference(model, g.inputs).values()
    error = relative_l2(ane_run.infer(model, g.inputs).output, expected)
    assert error > 0.05 if rows == 8192 and is_last else error < ONE_LAYER
    sample = ane_run.input_options(g.inputs)[1]
    check_on_engine(ane_run, model, g.inputs, ONE_LAYER, "--calibrate", sample)


def test_small_weights_are_rescaled_unless_that_is_ruled_out(ane_run):
    g = GraphBuilder()
    model = g.model(g.MatMul(g.input(4, 512), g.weights(512, 512) / 1000))
    (expected,) = run_reference(model, g.inputs).values()
    assert relative_l2(ane_run.infer(model, g.inputs).output, expected) < ONE_LAYER
    assert relative_l2(ane_run.infer(model, g.inputs, "--no-rescale").output, expected) > 0.05


@pytest.mark.parametrize("activation", ["Relu", "Abs"])
@pytest.mark.parametrize("biased", [False, True])
def test_calibration_rescues_small_activations(ane_run, biased, activation):
    g = GraphBuilder()
    x = g.input_of(g.rng.normal(0, 1e-3, (4, 512)).astype(np.float32))
    y = g.Gemm(x, g.weights(64, 512), g.weights(64) / 1000 if biased else None, transB=1)
    model = g.model(g.node(activation, y)[0])
    (expected,) = run_reference(model, g.inputs).values()
    assert relative_l2(ane_run.infer(model, g.inputs).output, expected) > 0.05
    sample = ane_run.input_options(g.inputs)[1]
    check_on_engine(ane_run, model, g.inputs, ONE_LAYER, "--calibrate", sample)


def test_rescaling_leaves_room_for_inputs_of_one_sign(ane_run):
    g = GraphBuilder()
    x = g.input_of(np.full((1, 4096), 4000, np.float32))
    y = g.MatMul(x, np.full((4096, 2), 1 / 4096, np.float32))
    check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER)


def test_a_small_factor_is_not_folded_into_a_layer_with_a_bias(ane_run):
    g = GraphBuilder()
    y = g.Mul(g.Conv(g.input(1, 32, 8, 8), g.weights(8, 32, 3, 3), g.weights(8)), 0.01)
    check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER)


def test_a_flat_softmax_whose_sum_is_beyond_fp16(ane_run):
    g = GraphBuilder()
    x = g.input_of(g.rng.normal(0, 0.01, (1, 70000)).astype(np.float32))
    check_on_engine(ane_run, g.model(g.Softmax(x)), g.inputs, ONE_LAYER)


def test_the_logarithm_of_such_a_sum(ane_run):
    g = GraphBuilder()
    x = g.input_of(g.rng.normal(0, 0.01, (1, 70000)).astype(np.float32))
    check_on_engine(ane_run, g.model(g.LogSoftmax(x)), g.inputs, ONE_LAYER)


def test_a_subnormal_factor_keeps_its_digits(ane_run):
    g = GraphBuilder()
    x = g.input_of(g.rng.uniform(1e4, 6e4, (3, 40)).astype(np.float32))
    check_on_engine(ane_run, g.model(g.Div(x, 3e6)), g.inputs, ONE_LAYER)


def test_a_scale_that_would_overflow_the_weights_is_not_folded(ane_run):
    g = GraphBuilder()
    x = g.input_of(g.rng.uniform(1e-3, 2e-3, (1, 1, 4, 4)).astype(np.float32))
    y = g.Mul(g.Conv(x, np.full((1, 1, 1, 1), 1000, np.float32)), 1000.0)
    check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER)


@pytest.mark.parametrize("magnitude", [0.01, 2000])
def test_average_pool_of_small_and_large_values(ane_run, magnitude):
    g = GraphBuilder()
    x = g.input_of((magnitude * g.rng.uniform(0.5, 1, (1, 3, 20, 20))).astype(np.float32))
    check_on_engine(ane_run, g.model(g.AveragePool(x, kernel_shape=[7, 7])), g.inputs, ONE_LAYER)
