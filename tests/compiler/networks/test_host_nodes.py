# SPDX-License-Identifier: MIT
"""What the engine cannot run goes to the host, and is reported."""

import numpy as np
import pytest
from engine_checks import ONE_LAYER, check_on_engine

from support.graph_builder import GraphBuilder
from support.reference import assert_close, run_reference


def check(ane_run, g, output, *options):
    model = g.model(output)
    result = ane_run.infer(model, g.inputs, *options)
    assert_close(result.outputs, run_reference(model, g.inputs), ONE_LAYER)
    return result.report


def sine_between_convolutions():
    g = GraphBuilder()
    first = g.Conv(g.input(1, 3, 5, 5), g.weights(4, 3, 1, 1))
    return g, g.Add(g.Conv(g.Sin(first, name="wave"), g.weights(4, 4, 1, 1)), first)


def test_a_host_node_between_engine_nodes(ane_run):
    report = check(ane_run, *sine_between_convolutions())
    (node,) = report["host_nodes"]
    assert (node["name"], node["op"]) == ("wave", "Sin")
    assert "no engine form" in node["reason"]
    assert report["submits"] == 2
    assert report["macs"] == {"engine": 25 * (12 + 16), "host": 0}


def test_no_host_refuses_and_names_the_node(ane_run):
    g, y = sine_between_convolutions()
    ane_run.refuses(g.model(y), "--no-host", saying=["wave", "Sin", "no engine form"])


def places(report):
    return [node["op"] for node in report["host_nodes"]]


def test_light_work_beside_host_nodes_takes_no_job_of_its_own(ane_run):
    g = GraphBuilder()
    table = g.Gather(g.Relu(g.input(9, 4)), g.input_of(np.array([8, 0, 3])))
    y = g.Tanh(g.Cos(g.Sigmoid(g.MatMul(g.Abs(table), g.weights(4, 4)))))
    report = check(ane_run, g, y)
    assert report["submits"] == 1
    assert places(report) == ["Relu", "Gather", "Cos", "Tanh"]


def test_a_mask_is_made_before_the_job_that_uses_it(ane_run):
    g = GraphBuilder()
    mask = g.Mul(g.Sub(1.0, g.input_of(np.float32([1, 0, 1, 1]))), -1e9)
    report = check(ane_run, g, g.Softmax(g.Add(g.MatMul(g.input(3, 4), g.weights(4, 4)), mask)))
    assert (places(report), report["warnings"]) == (["Sub", "Mul"], [])


def test_a_small_product_before_a_host_node_takes_no_job_of_its_own(ane_run):
    g = GraphBuilder()
    positions = g.Cast(g.input_of(np.array([[3000], [3001]])), to=1)
    waves = g.Sin(g.MatMul(positions, g.weights(1, 128)))
    report = check(ane_run, g, g.MatMul(waves, g.weights(128, 128)))
    assert report["submits"] == 1
    assert report["macs"] == {"engine": 2 * 128 * 128, "host": 2 * 128}


def test_what_is_rounded_to_an_integer_is_not_rounded_to_fp16_first(ane_run):
    g = GraphBuilder()
    y = g.Floor(g.Mul(g.input_of(np.float32([0.9999, 1.4999, 2049.5])), 2.0))
    result = ane_run.infer(g.model(y), g.inputs)
    assert list(result.output) == [1, 2, 4099]
    assert places(result.report) == ["Mul", "Floor"]


def test_inputs_are_compared_unrounded(ane_run):
    g = GraphBuilder()
    y = g.Less(g.input_of(np.float32([1, 1.0002])), g.input_of(np.float32([1.0001, 1.0001])))
    assert list(ane_run.infer(g.model(y), g.inputs).output) == [True, False]


def test_a_product_of_very_many_computed_matrices(ane_run):
    g = GraphBuilder()
    report = check(ane_run, g, g.MatMul(g.input(4100, 3, 4), g.input(4100, 4, 5)))
    assert report["macs"] == {"engine": 0, "host": 4100 * 60}
    assert report["submits"] == 0


def test_a_host_result_that_the_engine_cannot_hold(ane_run, ane_compile, tmp_path):
    g = GraphBuilder()
    y = g.Sqrt(g.Cast(g.input_of(np.array([3, 100000])), to=1, name="counts"))
    ane_compile(g.model(y), "-o", tmp_path / "unwarned.anep")
    warnings = ane_run.infer(tmp_path / "unwarned.anep", g.inputs).report["warnings"]
    assert "node 'counts'" in warnings[0]
    assert check(ane_run, g, y)["warnings"] == []


def test_no_host_accepts_a_comparison_of_rounded_inputs(ane_run):
    g = GraphBuilder()
    y = g.ThresholdedRelu(g.input_of(np.float32([0.5, 1, 1.5])))
    check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER)


def test_a_test_for_nan_sees_it(ane_run):
    g = GraphBuilder()
    root = g.Sqrt(g.MatMul(g.input(4, 8), 2 * np.eye(8, dtype=np.float32)))
    check(ane_run, g, g.MatMul(g.Where(g.IsNaN(root), 1.0, root), g.weights(8, 8)))


def test_the_sums_of_an_integer_product_are_scaled_before_the_engine_sees_them(ane_run):
    g = GraphBuilder()
    left = g.input_of(g.rng.integers(0, 256, (4, 64), np.uint8))
    sums = g.Cast(g.MatMulInteger(left, g.rng.integers(0, 64, (64, 8), np.uint8)), to=1)
    assert check(ane_run, g, g.MatMul(g.Mul(sums, 1e-4), g.weights(8, 8)))["warnings"] == []


def test_a_constant_beyond_fp16(ane_run):
    g = GraphBuilder()
    (node,) = check(ane_run, g, g.Mul(g.input(3, 4), 1e9))["host_nodes"]
    assert "65504" in node["reason"]


@pytest.mark.parametrize(
    ("value", "options"), [(3000, []), (1000, ["--no-rescale"])], ids=["beyond fp16", "unscaled"]
)
def test_calibration_moves_an_overflowing_sum_to_the_host(ane_run, value, options):
    g = GraphBuilder()
    x = g.input_of(np.full((1, 33), value, np.float32))
    y = g.MatMul(x, np.ones((33, 2), np.float32), name="sum")
    sample = ane_run.input_options(g.inputs)[1]
    (node,) = check(ane_run, g, y, "--calibrate", sample, *options)["host_nodes"]
    assert node["name"] == "sum"
    assert str(33 * value) in node["reason"]


def test_calibration_sees_overflow_that_only_the_engines_form_has(ane_run):
    g = GraphBuilder()
    x = g.input_of(np.full((1, 1, 8, 8), 1e-5, np.float32))
    sample = ane_run.input_options(g.inputs)[1]
    assert len(check(ane_run, g, g.Div(x, x), "--calibrate", sample)["host_nodes"]) == 1


def test_an_empty_part_does_not_send_a_concatenation_to_the_host(ane_run):
    g = GraphBuilder()
    y = g.Concat(g.input(2, 3), np.zeros((2, 0), np.float32), g.input(2, 4), axis=1)
    check_on_engine(ane_run, g.model(g.Relu(y)), g.inputs, ONE_LAYER)


def test_a_slope_beyond_fp16(ane_run):
    g = GraphBuilder()
    assert check(ane_run, g, g.LeakyRelu(g.input(3, 4), alpha=1e5))["host_nodes"]


def test_converting_a_byte_input_is_not_a_host_node(ane_run):
    g = GraphBuilder()
    x = g.Cast(g.input_of(g.rng.integers(0, 256, (1, 9, 9, 3)).astype(np.uint8)), to=1)
    y = g.Conv(g.Transpose(g.Div(x, 255.0), perm=[0, 3, 1, 2]), g.weights(4, 3, 3, 3))
    check_on_engine(ane_run, g.model(y), g.inputs, ONE_LAYER)
