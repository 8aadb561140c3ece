# SPDX-License-Identifier: MIT
"""The ways in which fp16 fails in real networks, each as exporters write it out."""

import numpy as np
import pytest
from engine_checks import EXACT, NETWORK, ONE_LAYER, check_on_engine

from support.graph_builder import GraphBuilder
from support.reference import assert_close, relative_l2, run_reference

# The mock's other guess at the planar engine: squares are rounded to fp16, and so can overflow.
NARROW_SQUARES = ["--device", "mock:planar_range=fp16"]


def floats(values):
    return np.asarray(values, np.float32)


def calibration(ane_run, g):
    return ane_run.input_options(g.inputs, "--calibrate")


def check_quietly(ane_run, g, output, *options, tolerance=NETWORK):
    report = check_on_engine(ane_run, g.model(output), g.inputs, tolerance, *options)
    assert report["warnings"] == []


def mean(g, x):
    return g.ReduceMean(x, axes=[-1])


def rms_by_division(g, x, epsilon):
    return g.Div(x, g.Sqrt(g.Add(mean(g, g.Pow(x, 2.0)), epsilon)))


def rms_by_power(g, x, epsilon):
    return g.Mul(x, g.Pow(g.Add(mean(g, g.Mul(x, x)), epsilon), -0.5))


def rms_by_sum(g, x, epsilon):
    total = g.ReduceSum(g.Mul(x, x), [-1], keepdims=0)
    return g.Div(x, g.Unsqueeze(g.Sqrt(g.Add(g.Div(total, 768.0), epsilon)), [-1]))


def rms_with_epsilon_outside(g, x, epsilon):
    return g.Div(x, g.Add(g.Sqrt(mean(g, g.Mul(x, x))), epsilon))


def layer_norm(g, x, epsilon):
    return g.LayerNormalization(x, np.ones(768, np.float32), epsilon=epsilon)


def layer_norm_with_two_differences(g, x, epsilon):
    centre = g.Div(g.ReduceSum(x, [-1]), 768.0)
    variance = mean(g, g.Mul(g.Sub(x, centre), g.Sub(x, centre)))
    return g.Div(g.Sub(x, centre), g.Sqrt(g.Add(variance, epsilon)))


def layer_norm_by_moments(g, x, epsilon):
    centre = mean(g, x)
    variance = g.Max(g.Sub(mean(g, g.Mul(x, x)), g.Mul(centre, centre)), 0.0)
    return g.Div(g.Sub(x, centre), g.Sqrt(g.Add(variance, epsilon)))


def rms_with_a_floor(g, x, epsilon):
    return g.Div(x, g.Sqrt(g.Max(g.ReduceSum(g.Mul(x, x), [-1]), 1e6 * epsilon)))


def unit_length(g, x, epsilon):
    length = g.Clip(g.ReduceL2(x, axes=[-1]), epsilon)
    return g.Div(x, g.Expand(length, g.Shape(x)))


def instance_norm(g, x, epsilon):
    ones = np.ones(4, np.float32)
    return g.InstanceNormalization(g.Reshape(x, [1, 4, 24, 32]), ones, 0 * ones, epsilon=epsilon)


NORMS = [
    rms_by_division,
    rms_by_power,
    rms_by_sum,
    rms_with_epsilon_outside,
    layer_norm,
    layer_norm_with_two_differences,
    layer_norm_by_moments,
    rms_with_a_floor,
    unit_length,
    instance_norm,
]


@pytest.mark.parametrize("norm", NORMS)
def test_a_norm_of_values_whose_squares_overflow(ane_run, norm):
    g = GraphBuilder()
    rows = g.rng.choice([-1, 1], (4, 768)) * [[300], [2000], [0.05], [1]] + [[100], [0], [0], [0]]
    y = norm(g, g.input_of(floats(rows)), 1e-5)
    check_quietly(ane_run, g, y)
    check_quietly(ane_run, g, y, *NARROW_SQUARES, "--attested-only")
    check_quietly(ane_run, g, y, *NARROW_SQUARES, *calibration(ane_run, g))


@pytest.mark.parametrize("op", ["RMSNormalization", "LayerNormalization"])
@pytest.mark.parametrize("size", [300, 0])
def test_the_operators_for_norms_give_signs(ane_run, op, size):
    g = GraphBuilder(opset=23)
    signs = floats(g.rng.permutation([-1, 1] * 384))[None]
    (y,) = g.node(op, g.input_of(size * signs), np.ones(768, np.float32), epsilon=1e-12)
    result = ane_run.infer(g.model(y), g.inputs, "--no-host")
    np.testing.assert_allclose(result.output, signs * (size != 0), rtol=ONE_LAYER)
    assert result.report["warnings"] == []


def test_narrow_squares_would_overflow_in_the_plain_form(ane_run):
    g = GraphBuilder()
    y = rms_by_division(g, g.input_of(np.full((1, 768), 300, np.float32)), 1e-5)
    assert np.all(ane_run.infer(g.model(y), g.inputs, *NARROW_SQUARES).output == 0)


@pytest.mark.parametrize("norm", NORMS)
def test_a_norm_of_zeros_with_an_epsilon_below_fp16(ane_run, norm):
    g = GraphBuilder()
    y = norm(g, g.input_of(np.zeros((4, 768), np.float32)), 1e-12)
    check_quietly(ane_run, g, y, tolerance=EXACT)


def test_a_tiny_epsilon_still_keeps_the_inverse_finite(ane_run):
    g = GraphBuilder()
    x = g.input_of(np.zeros((2, 64), np.float32))
    y = g.Reciprocal(g.Sqrt(g.Add(mean(g, g.Mul(x, x)), 1e-12)))
    assert np.all(ane_run.infer(g.model(y), g.inputs).output == 2**15)


@pytest.mark.parametrize(("size", "factor", "epsilon"), [(3e-4, 4096.0, 1e-12), (9, 1e-5, 1.0)])
def test_an_epsilon_far_from_the_mean_square(ane_run, size, factor, epsilon):
    g = GraphBuilder()
    x = g.input_of(floats(g.rng.normal(0, size, (2, 4096))))
    y = g.Div(x, g.Sqrt(g.Add(g.Mul(mean(g, g.Mul(x, x)), factor), epsilon)))
    check_quietly(ane_run, g, y, tolerance=ONE_LAYER)


@pytest.mark.parametrize(("size", "epsilon"), [(2e-4, 1e-12), (500, 0.1)])
def test_calibration_keeps_the_effect_of_epsilon(ane_run, size, epsilon):
    g = GraphBuilder()
    rows = g.rng.standard_normal((2, 768)) * [[size], [min(size, 0.3)]]
    y = rms_by_division(g, g.input_of(floats(rows)), epsilon)
    check_quietly(ane_run, g, y, *NARROW_SQUARES, *calibration(ane_run, g))


@pytest.mark.parametrize("shape", [(1, 2, 40000), (1, 2, 3, 150, 130)])
def test_a_norm_over_more_than_one_task_can_reduce(ane_run, shape):
    g = GraphBuilder()
    x = g.input_of(floats(g.rng.standard_normal(shape) * np.linspace(10, 900, shape[-1])))
    check_quietly(ane_run, g, g.InstanceNormalization(x, floats([1, 2]), floats([0, 1])))


def softmax_by_hand(g, x):
    powers = g.Exp(x)
    return g.Div(powers, g.ReduceSum(powers, [-1]))


def sigmoid_by_hand(g, x):
    power = g.Exp(x)
    return g.Div(power, g.Add(power, 1.0))


def softmax_over_a_plane(g, x):
    powers = g.Exp(x)
    return g.Div(powers, g.ReduceSum(powers, [0, 1]))


@pytest.mark.parametrize(
    "function",
    [
        softmax_by_hand,
        softmax_over_a_plane,
        lambda g, x: g.Softplus(x),
        lambda g, x: g.Mish(x),
        lambda g, x: g.Log(g.Add(g.Exp(x), 1.0)),
        lambda g, x: g.Mul(x, g.Tanh(g.Log(g.Add(1.0, g.Exp(x))))),
        lambda g, x: g.Div(1.0, g.Add(1.0, g.Exp(g.Neg(x)))),
        lambda g, x: g.Log(g.ReduceSum(g.Exp(x), [-1], keepdims=0)),
        lambda g, x: g.Log(g.Softmax(x)),
        lambda g, x: g.Log(g.Sigmoid(g.Div(x, -4.0))),
        sigmoid_by_hand,
        lambda g, x: g.LogSoftmax(x),
    ],
)
def test_an_exponential_that_would_overflow(ane_run, function):
    g = GraphBuilder(opset=18)
    x = g.input_of(floats([[10, 10.5, 12, 50], [-20, 11, 12, 13]]))
    check_quietly(ane_run, g, function(g, x), tolerance=ONE_LAYER)


def test_scores_are_scaled_before_they_are_summed(ane_run):
    g = GraphBuilder()
    queries, keys = (g.input_of(floats(g.rng.uniform(20, 30, (2, 64, 64)))) for _ in "qk")
    check_quietly(ane_run, g, g.Div(g.MatMul(queries, keys), 8.0), tolerance=ONE_LAYER)


@pytest.mark.parametrize("biased", [False, True])
def test_small_products_of_a_long_sum_survive(ane_run, biased):
    """The recipe that is 2.7% wrong on silicon, with fewer rows and columns."""
    g = GraphBuilder()
    x = g.input_of(g.weights(16, 4096))
    model = g.model(
        g.Gemm(x, g.weights(256, 4096), g.weights(256) / 64 if biased else None, transB=1)
    )
    (expected,) = run_reference(model, g.inputs).values()
    assert relative_l2(ane_run.infer(model, g.inputs, "--no-rescale").output, expected) > 0.015
    assert relative_l2(ane_run.infer(model, g.inputs).output, expected) < 0.002


def test_small_weights_with_a_bias_survive(ane_run):
    """As when a transformer's layer scale has been folded into its projection."""
    g = GraphBuilder()
    hidden = g.input_of(floats(g.rng.normal(0, 0.1, (8, 512))))
    y = g.Gemm(hidden, g.weights(64, 512), g.weights(64) / 50, transB=1)
    check_quietly(ane_run, g, g.Mul(y, floats(g.rng.uniform(0.03, 0.1, 64))), tolerance=ONE_LAYER)


def test_scaling_leaves_room_where_the_weights_lean_one_way(ane_run):
    g = GraphBuilder()
    x = g.input_of(floats(np.abs(g.rng.normal(0, 100, (2, 4096)))))
    weights = floats(g.rng.normal(0.002, 0.005, (8, 4096)))
    check_quietly(ane_run, g, g.Gemm(x, weights, g.weights(8), transB=1))


def test_shares_that_are_reshaped_no_longer_add_up_to_one(ane_run):
    g = GraphBuilder()
    shares = g.Reshape(g.Softmax(g.input(2, 256, 4)), [2, 1024])
    check_quietly(ane_run, g, g.MatMul(shares, g.input_of(floats(g.rng.uniform(4, 8, (1024, 3))))))


def test_small_updates_of_a_residual_stream_survive(ane_run):
    g = GraphBuilder()
    start = stream = g.input_of(floats(g.rng.normal(0, 0.02, (2, 64))))
    for _ in range(3):
        hidden = g.Relu(g.Gemm(stream, g.weights(5632, 64), transB=1))
        stream = g.Add(stream, g.Gemm(hidden, g.weights(64, 5632) / 4, transB=1))
    check_quietly(ane_run, g, g.Sub(stream, start), tolerance=0.005)


def test_a_slice_along_the_width_keeps_values_above_4094(ane_run):
    g = GraphBuilder()
    x = g.input_of(floats(g.rng.integers(128, 2000, (1, 2, 3, 40)) * 32))
    y = g.Relu(g.Slice(x, [1], [40], [3]))
    check_quietly(ane_run, g, y, tolerance=EXACT)


MASK = np.array([[1, 1, 0, 0], [0, 0, 0, 0], [1, 0, 1, 1]], bool)


@pytest.mark.parametrize("level", [np.finfo(np.float32).min, -1e9])
@pytest.mark.parametrize(
    "masked",
    [
        lambda g, x, level: g.Add(x, floats(np.where(MASK, 0, level))),
        lambda g, x, level: g.Div(g.Where(MASK, x, floats(level)), 8.0),
        lambda g, x, level: g.Where(g.input_of(~MASK), floats(level), x),
        lambda g, x, level: g.Add(x, g.Where(g.input_of(MASK), 0.0, floats(level))),
        lambda g, x, level: g.Add(x, g.input_of(floats(np.where(MASK, 0, level)))),
    ],
)
def test_a_mask_with_a_row_that_it_hides_whole(ane_run, masked, level):
    g = GraphBuilder()
    y = g.Softmax(masked(g, g.Mul(g.input(3, 4), 10.0), level))
    for options in [], calibration(ane_run, g):
        assert (
            check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER, *options)["overflows"] == []
        )


@pytest.mark.parametrize("level", [-np.inf, np.finfo(np.float32).min])
def test_a_hidden_row_is_zeroed_only_if_it_would_be_nan(ane_run, level):
    g = GraphBuilder()
    scores = g.MatMul(g.input(3, 4), g.weights(4, 4))
    shares = g.Softmax(g.Add(scores, g.Where(g.input_of(MASK), 0.0, floats(level))))
    y = g.MatMul(g.Where(g.IsNaN(shares), [0.0], shares), g.weights(4, 4))
    check_quietly(ane_run, g, y)
    check_quietly(ane_run, g, y, *calibration(ane_run, g))


@pytest.mark.parametrize(
    "mask",
    [
        lambda g: floats(np.where(MASK, 0, -10000)),
        lambda g: floats(np.where(MASK, 0, -100000)),
        lambda g: floats([[0], [-10000], [0]]),
        lambda g: g.input_of(floats(np.where(MASK, 0, -10000))),
        lambda g: g.Where(g.input_of(MASK), 0.0, -10000.0),
        lambda g: g.Mul(g.Sub(1.0, g.Cast(g.input_of(MASK.astype("i8")), to=1)), -10000.0),
        lambda g: g.Mul(g.Sub(g.input_of(floats(MASK)), 1.0), 10000.0),
    ],
)
@pytest.mark.parametrize(
    "between", [lambda g, x: x, lambda g, x: g.Div(g.Reshape(x, [3, 1, 4]), 2.0)]
)
def test_a_row_that_a_milder_mask_hides_whole_keeps_its_scores(ane_run, mask, between):
    g = GraphBuilder()
    scores = g.MatMul(g.input(3, 4), 2 * g.weights(4, 4))
    model = g.model(g.Softmax(between(g, g.Add(scores, mask(g)))))
    result = ane_run.infer(model, g.inputs)
    assert_close(result.outputs, run_reference(model, g.inputs), NETWORK)
    assert result.report["warnings"] == []


def causal_and_padding(g, scores):
    kept = g.Cast(g.input_of(np.int64([0, 0, 1, 1])), to=1)
    causal = np.triu(np.full((4, 4), -10000, np.float32), 1)
    return g.Add(g.Add(scores, causal), g.Mul(g.Sub(1.0, kept), -10000.0))


def subtracted(g, scores):
    return g.Sub(scores, g.Mul(g.Sub(1.0, g.input_of(floats([[1], [0], [1], [1]]))), 10000.0))


def transposed(g, scores):
    return g.Transpose(g.Add(floats([0, -10000, 0, 0]), scores))


@pytest.mark.parametrize("masked", [causal_and_padding, subtracted, transposed])
def test_other_ways_of_hiding_a_row_mildly(ane_run, masked):
    g = GraphBuilder()
    model = g.model(g.Softmax(masked(g, g.MatMul(g.input(4, 4), 2 * g.weights(4, 4)))))
    result = ane_run.infer(model, g.inputs)
    assert_close(result.outputs, run_reference(model, g.inputs), NETWORK)


@pytest.mark.parametrize("depth", [100.0, 10000.0, 30000.0])
@pytest.mark.parametrize(
    "kept",
    [
        lambda g, scores: g.input_of(floats(MASK)),
        lambda g, scores: g.Cast(g.input_of(MASK), to=1),
        lambda g, scores: g.Cast(g.Greater(scores, g.ReduceMin(scores, axes=[1])), to=1),
    ],
)
def test_a_mask_whose_own_terms_cancel(ane_run, kept, depth):
    g = GraphBuilder()
    scores = g.MatMul(g.input(3, 4), 2 * g.weights(4, 4))
    mask = g.Add(g.Mul(g.Max(kept(g, scores), floats([1, 0, 0, 0])), depth), -depth)
    model = g.model(g.Softmax(g.Add(scores, mask)))
    assert_close(ane_run.infer(model, g.inputs).outputs, run_reference(model, g.inputs), NETWORK)


def test_a_masked_sum_that_has_another_use_keeps_its_value(ane_run):
    g = GraphBuilder()
    masked = g.Add(g.MatMul(g.input(3, 4), g.weights(4, 4)), floats(np.where(MASK, 0, -10000)))
    model = g.model(masked, g.Softmax(masked))
    expected = run_reference(model, g.inputs)[masked]
    assert relative_l2(ane_run.infer(model, g.inputs).outputs[masked], expected) < ONE_LAYER


@pytest.mark.parametrize("epsilon", [1e-8, 1e-6])
@pytest.mark.parametrize(
    "quotient",
    [
        lambda g, a, b: g.Div(a, b, name="overlap"),
        lambda g, a, b: g.Div(g.Mul(2.0, a), b, name="overlap"),
        lambda g, a, b: g.Mul(a, g.Reciprocal(b), name="overlap"),
    ],
)
def test_a_quotient_of_two_epsilons(ane_run, epsilon, quotient):
    g = GraphBuilder()
    x = g.input_of(floats([[0, 0, 0, 0], [1, 2, 0, 3]]))
    hidden = g.Relu(g.MatMul(x, np.eye(4, dtype=np.float32)))
    y = quotient(g, g.Add(hidden, epsilon), g.Add(g.ReduceSum(hidden, [-1]), epsilon))
    result = ane_run.infer(g.model(y), g.inputs)
    assert_close(result.outputs, run_reference(g.model(y), g.inputs), ONE_LAYER)
    ane_run.refuses(g.model(y), "--no-host", saying=["'overlap'", "epsilon"])


@pytest.mark.parametrize(("gain", "centre", "spread"), [(1e-4, 0, 1), (1, 40000, 8000)])
def test_a_lone_batch_norm_beyond_the_accumulators_range(ane_run, gain, centre, spread):
    g = GraphBuilder()
    x = g.input_of(floats(g.rng.uniform(centre - spread, centre + spread, (1, 8, 5, 5))))
    gains, means = floats(g.rng.uniform(0.9, 1, 8) * gain), floats(centre - g.rng.uniform(0, 1, 8))
    y = g.BatchNormalization(x, gains, floats(np.zeros(8)), means, floats(np.ones(8)))
    check_quietly(ane_run, g, y, tolerance=NETWORK)


def by_length(g, x):
    return g.Div(x, g.Expand(g.Clip(g.ReduceL2(x, axes=[-1]), 1e-12), g.Shape(x)))


@pytest.mark.parametrize(
    "function",
    [
        by_length,
        lambda g, x: g.Div(x, g.Add(g.ReduceSum(x, [-1]), 1e-8)),
        lambda g, x: g.Log(g.Clip(x, 1e-10)),
        lambda g, x: g.Log(g.Add(x, 1e-10)),
        lambda g, x: g.Cast(g.Less(x, 1e-9), to=1),
        lambda g, x: g.Cast(g.GreaterOrEqual(x, 1e-9), to=1),
        lambda g, x: g.Min(x, 1e9),
    ],
)
def test_a_bound_that_fp16_lacks_between_two_layers(ane_run, function):
    g = GraphBuilder()
    x = g.input_of(floats(g.rng.integers(-3, 4, (4, 16)) * [[1], [0], [1], [1]]))
    hidden = g.Relu(g.MatMul(x, np.eye(16, dtype=np.float32)))
    y = g.MatMul(function(g, hidden), g.weights(16, 16))
    check_quietly(ane_run, g, y)
    calibrated = ane_run.infer(g.model(y), g.inputs, *calibration(ane_run, g))
    assert_close(calibrated.outputs, run_reference(g.model(y), g.inputs), NETWORK)


def test_a_mask_for_a_softmax_on_the_host_stays_finite(ane_run):
    g = GraphBuilder()
    masked = g.Add(g.MatMul(g.input(3, 4), g.weights(4, 4)), floats(np.where(MASK, 0, -1e9)))
    model = g.model(g.Softmax(g.Gather(masked, g.input_of(np.array([1, 2])))))
    assert_close(ane_run.infer(model, g.inputs).outputs, run_reference(model, g.inputs), ONE_LAYER)


def test_a_huge_constant_that_is_no_mask_keeps_its_value(ane_run):
    g = GraphBuilder()
    masked = g.Add(g.input(3, 4), floats(np.where(MASK, 0, -1e9)))
    model = g.model(g.Softmax(masked), masked)
    assert_close(ane_run.infer(model, g.inputs).outputs, run_reference(model, g.inputs), ONE_LAYER)


@pytest.mark.parametrize(
    ("value", "build"),
    [
        (1000, lambda g, x: g.MatMul(x, np.ones((33, 2), np.float32))),
        (1000, lambda g, x: g.Add(g.MatMul(x, np.ones((33, 2), np.float32)), floats([1, 900]))),
        (40, lambda g, x: g.MatMul(x, x)),
        (6000, lambda g, x: g.AveragePool(x, kernel_shape=[7, 7])),
        (1000, lambda g, x: g.Mul(g.Conv(x, np.ones((1, 1, 1, 1), np.float32)), 40.0)),
    ],
)
def test_calibration_scales_a_sum_beyond_the_accumulator(ane_run, value, build):
    g = GraphBuilder()
    y = build(g, g.input_of(np.full((1, 1, 33, 33), value, np.float32)))
    check_quietly(ane_run, g, y, *calibration(ane_run, g), tolerance=ONE_LAYER)


def test_without_calibration_such_a_sum_is_right_or_named(ane_run):
    g = GraphBuilder()
    x = g.input_of(np.full((1, 33), 1000, np.float32))
    y = g.MatMul(x, np.ones((33, 1), np.float32), name="long_sum")
    result = ane_run.infer(g.model(y), g.inputs)
    named = any("'long_sum'" in warning for warning in result.report["warnings"])
    assert named or result.output.item() == pytest.approx(33000, rel=ONE_LAYER)


def test_calibration_carries_a_residual_stream_beyond_fp16(ane_run):
    g = GraphBuilder()
    stream = g.input(4, 768)
    for _ in range(2):
        normal = rms_by_division(g, stream, 1e-6)
        gate, up = (g.MatMul(normal, g.weights(32, 768).T * 150) for _ in "gu")
        stream = g.Add(stream, g.MatMul(g.Mul(g.Relu(gate), up), g.weights(768, 32).T * 20))
    y = layer_norm(g, stream, 1e-6)
    assert ane_run.infer(g.model(y), g.inputs).report["warnings"]
    check_quietly(ane_run, g, y, *NARROW_SQUARES, *calibration(ane_run, g))


@pytest.mark.parametrize("function", ["Softmax", "LogSoftmax"])
def test_large_close_inputs_stay_on_the_host_if_they_are_known(
    ane_run, ane_compile, function, tmp_path
):
    g = GraphBuilder()
    model = g.model(g.node(function, g.input_of(floats([[10000, 10001, 10002, 10003]])))[0])
    ane_compile(model, *calibration(ane_run, g), "-o", tmp_path / "calibrated.anep")
    for source in model, tmp_path / "calibrated.anep":
        result = ane_run.infer(source, g.inputs)
        assert_close(result.outputs, run_reference(model, g.inputs), ONE_LAYER)
        assert "differences" in result.report["host_nodes"][0]["reason"]


def test_a_nan_is_not_turned_into_a_plausible_number(ane_run):
    g = GraphBuilder()
    model = g.model(g.Add(g.Sqrt(g.input_of(floats([-1, 4]))), 1.0))
    np.testing.assert_equal(ane_run.infer(model, g.inputs).output, [np.nan, 3])
