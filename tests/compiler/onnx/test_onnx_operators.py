# SPDX-License-Identifier: MIT
"""Forms of operators that ONNX's node tests lack: older opsets, constant operands, more axes."""

import numpy as np
import onnx
import pytest

from support.graph_builder import GraphBuilder
from support.reference import assert_close, run_reference

TOLERANCE = 0.01
INT64_MAX = 2**63 - 1


@pytest.fixture
def agrees(ane_run):
    """Compare a builder's outputs with ONNX Runtime's, and return the run's report."""

    def check(g, *outputs):
        model = g.model(*outputs)
        result = ane_run.infer(model, g.inputs)
        assert_close(result.outputs, run_reference(model, g.inputs), TOLERANCE)
        return result.report

    return check


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def test_one_network_gives_equal_outputs_in_every_opset(ane_run):
    results = []
    for opset in [6, 7, 10, 11, 13, 18, 21, onnx.defs.onnx_opset_version()]:
        g = GraphBuilder(opset=opset)
        x = g.Conv(g.input(1, 3, 9, 9), g.weights(5, 3, 3, 3), pads=[1, 0, 1, 2])
        x = g.Clip(x, min=-0.5, max=1.0) if opset < 11 else g.Clip(x, -0.5, 1.0)
        x = g.ReduceMean(x, axes=[2, 3]) if opset < 18 else g.ReduceMean(x, [2, 3])
        results.append(ane_run.infer(g.model(x), g.inputs).output)
        if opset == 13:
            assert_close({x: results[-1]}, run_reference(g.model(x), g.inputs), TOLERANCE)
    for result in results[1:]:
        np.testing.assert_array_equal(result, results[0])


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
@pytest.mark.parametrize("opset", [7, 12, 13])
@pytest.mark.parametrize("axis", [{}, {"axis": 0}, {"axis": 2}])
def test_softmax_flattens_before_opset_13(agrees, op, opset, axis):
    g = GraphBuilder(opset=opset)
    agrees(g, getattr(g, op)(g.input(2, 3, 4, 5), **axis))


def test_lists_that_were_attributes(agrees):
    g = GraphBuilder(opset=9)
    x = g.Slice(g.input(2, 6, 1, 7), starts=[1, -5], ends=[INT64_MAX, -1], axes=[1, 3])
    x = g.Pad(x, pads=[0, 1, 0, 2, 0, 0, 0, -1], value=1.5)
    x = g.Unsqueeze(g.Squeeze(x, axes=[2]), axes=[3, 0])
    left, right = g.node("Split", x, outputs=2, axis=2, split=[2, 4])
    agrees(g, left, g.ReduceSum(right, axes=[1], keepdims=0))


def test_opset_6_broadcasts_from_an_axis(ane_run):
    g = GraphBuilder(opset=6)
    row = np.float32([1, 2, 3])
    y = g.PRelu(g.Sub(g.input(2, 3, 3), row, broadcast=1, axis=1), row)
    shifted = g.inputs["x0"] - row[:, None]
    expected = np.where(shifted < 0, shifted * row[:, None], shifted)
    assert_close(ane_run.infer(g.model(y), g.inputs).outputs, {y: expected}, TOLERANCE)


@pytest.mark.parametrize(
    ("shape", "kernel", "attributes"),
    [
        ((2, 4, 19), (6, 2, 3), {"group": 2, "dilations": [2], "pads": [3, 1], "strides": [2]}),
        ((1, 3, 10, 11), (4, 3, 4, 2), {"auto_pad": "SAME_UPPER", "strides": [3, 2]}),
        ((1, 3, 10, 11), (4, 3, 4, 2), {"auto_pad": "SAME_LOWER", "strides": [3, 2]}),
        ((1, 3, 10, 11), (6, 1, 3, 3), {"auto_pad": "VALID", "group": 3, "dilations": [2, 3]}),
        ((2, 4, 5, 6, 7), (6, 2, 2, 3, 3), {"group": 2, "pads": [1, 0, 1, 2, 1, 0]}),
        ((1, 2, 9, 4, 4), (3, 2, 3, 1, 2), {"strides": [2, 1, 1], "dilations": [2, 1, 1]}),
    ],
)
def test_convolution(agrees, shape, kernel, attributes):
    g = GraphBuilder()
    agrees(g, g.Conv(g.input(*shape), g.weights(*kernel), g.weights(kernel[0]), **attributes))


@pytest.mark.parametrize(
    ("opset", "shape", "parameters", "attributes"),
    [(7, (2, 3, 4), (3, 4), {"spatial": 0}), (9, (4, 3), (3,), {}), (15, (2, 3, 4, 5), (3,), {})],
)
def test_batch_normalization(agrees, opset, shape, parameters, attributes):
    g = GraphBuilder(opset=opset)
    values = [g.rng.uniform(0.5, 2, parameters).astype("f4") for _ in range(4)]
    agrees(g, g.BatchNormalization(g.input(*shape), *values, epsilon=0.25, **attributes))


@pytest.mark.parametrize(
    ("axis", "scale", "bias"),
    [(-1, (8,), None), (1, (5, 8), (5, 8)), (0, (2, 5, 8), (2, 5, 8)), (2, (5, 8), (2, 1, 8))],
)
def test_layer_normalization_with_constant_parameters(agrees, axis, scale, bias):
    g = GraphBuilder()
    x = g.input_of(g.rng.normal(1, 2, (2, 5, 8)).astype("f4"))
    values = [g.rng.uniform(0.5, 2, shape).astype("f4") for shape in (scale, bias) if shape]
    attributes = {"axis": axis, "epsilon": 0.5, "stash_type": onnx.TensorProto.FLOAT}
    agrees(g, *g.node("LayerNormalization", x, *values, outputs=3, **attributes))


@pytest.mark.parametrize("bias", [(), (5,), (3, 1), (3, 5)])
def test_gemm_with_constant_operands(agrees, bias):
    g = GraphBuilder()
    c = g.rng.standard_normal(bias, np.float32)
    agrees(g, g.Gemm(g.input(4, 3), g.weights(5, 4), c, alpha=0.5, beta=-2.0, transA=1, transB=1))


def test_max_pool_honours_ceil_mode(ane_run):
    g = GraphBuilder()
    y = g.MaxPool(g.input_of(ramp(1, 1, 6, 6)), kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
    output = ane_run.infer(g.model(y), g.inputs).output
    assert output[0, 0].tolist() == [[14, 16, 17], [26, 28, 29], [32, 34, 35]]


@pytest.mark.parametrize("opset", [10, 18, 22])
def test_an_edge_window_counts_nothing_beyond_the_padding(ane_run, opset):
    g = GraphBuilder(opset=opset)
    x = g.input_of(ramp(1, 1, 3, 3))
    y = g.AveragePool(x, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1, count_include_pad=1)
    assert ane_run.infer(g.model(y), g.inputs).output.ravel().tolist() == [2, 3.5, 6.5, 8]


@pytest.mark.parametrize("storage_order", [0, 1])
def test_max_pool_indices_span_the_batch_and_channels(agrees, storage_order):
    g = GraphBuilder()
    x = g.input_of(g.rng.permutation(2 * 3 * 5 * 7).astype("f4").reshape(2, 3, 5, 7) - 300)
    window = {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 1, 1, 0], "dilations": [1, 2]}
    agrees(g, *g.node("MaxPool", x, outputs=2, storage_order=storage_order, **window))


@pytest.mark.parametrize(
    "indices",
    [-1, [1, 4, 7], [2, 1, 0], [[0, 1], [8, 11]], [*range(11, -1, -1)], np.repeat(range(12), 2)],
)
def test_gather_with_constant_indices(agrees, indices):
    g = GraphBuilder()
    agrees(g, g.Gather(g.input(2, 12, 3), indices, axis=1))


def test_slices_with_extreme_bounds(agrees):
    g = GraphBuilder()
    x = g.input(5, 6)
    backwards = g.Slice(x, [INT64_MAX], [-INT64_MAX - 1], [1], [-2])
    agrees(g, backwards, g.Slice(x, [1], [INT64_MAX], [0], [2**40]))


def test_shape_arithmetic_is_folded(agrees):
    g = GraphBuilder()
    x = g.Relu(g.input(2, 3, 4, 5))
    batch = g.Unsqueeze(g.Gather(g.Shape(x), 0), [0])
    assert agrees(g, g.Reshape(x, g.Concat(batch, [-1], axis=0)))["host_nodes"] == []


@pytest.mark.parametrize("op", ["Upsample", "Resize"])
@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("scales", [[2.0, 3.0], [1.5, 2.6]])
def test_early_resizing(agrees, op, mode, scales):
    g = GraphBuilder(opset=9 if op == "Upsample" else 10)
    agrees(g, getattr(g, op)(g.input(1, 2, 4, 5), [1.0, 1.0, *scales], mode=mode))


@pytest.mark.parametrize("exponent", [2.0, 3.0, 0.5, -0.5, -0.75, 1.0, -1.0, 0.0, 2.2])
def test_constant_powers(agrees, exponent):
    g = GraphBuilder()
    agrees(g, g.Pow(g.input_of(g.rng.uniform(0.1, 4, (3, 7)).astype("f4")), exponent))


@pytest.mark.parametrize("op", ["Softplus", "Mish"])
def test_softplus_does_not_overflow(ane_run, op):
    g = GraphBuilder(opset=18)
    y = getattr(g, op)(g.input_of(np.float32([10, 10.5, 12, 50])))
    output = ane_run.infer(g.model(y), g.inputs).output
    np.testing.assert_allclose(output, g.inputs["x0"], rtol=TOLERANCE)


def test_norms_of_values_whose_squares_overflow_fp16(agrees):
    g = GraphBuilder()
    x = g.input_of(g.rng.choice(np.float32([-300, 300]), (1, 768, 2, 2)))
    agrees(g, g.ReduceL2(x, axes=[1]), g.LRN(x, size=5))


def test_casts_between_floats_and_integers(agrees):
    g = GraphBuilder()
    x = g.input_of(np.float32([-2.75, -0.5, 0, 1.5, 100]))
    whole = g.Cast(x, to=onnx.TensorProto.INT32)
    agrees(g, whole, g.CastLike(whole, x), g.Cast(x, to=onnx.TensorProto.BOOL))


@pytest.mark.parametrize("outer", [onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16])
def test_casts_between_floats_are_not_nodes(agrees, outer):
    g = GraphBuilder()
    x = g.input_of(ramp(2, 8).astype(onnx.helper.tensor_dtype_to_np_dtype(outer)))
    halves = g.Mul(np.full(8, 0.5, np.float16), g.Cast(x, to=onnx.TensorProto.FLOAT16))
    y = g.Add(1.0, g.Cast(halves, to=onnx.TensorProto.FLOAT))
    assert agrees(g, g.Cast(y, to=outer))["host_nodes"] == []


@pytest.mark.parametrize(
    ("opset", "build", "saying"),
    [
        (17, lambda g, x: g.Relu(x, name="n", alpha=0.1), ["(Relu)", "'alpha' is unknown"]),
        (11, lambda g, x: g.Clip(x, name="n", min=0.0), ["(Clip)", "'min' is unknown", "11"]),
        (10, lambda g, x: g.Clip(x, 0.0, name="n"), ["(Clip)", "takes no input 1"]),
        (9, lambda g, x: g.MaxPool(x, name="n", kernel_shape=[1, 1], ceil_mode=1), ["ceil_mode"]),
        (13, lambda g, x: g.HardSwish(x, name="n"), ["(HardSwish)", "opset 14"]),
        (17, lambda g, x: g.Softmax(x, name="n", axis=1.0), ["'axis' has the wrong type"]),
        (17, lambda g, x: g.Softmax(x, name="n", axis=4), ["axis 4 is out of range"]),
        (17, lambda g, x: g.MaxPool(x, name="n"), ["'kernel_shape' is missing"]),
        (17, lambda g, x: g.Conv(x, name="n"), ["(Conv)", "input 1 is missing"]),
        (17, lambda g, x: g.Conv(x, g.weights(2, 5, 1, 1), name="n"), ["[2,5,1,1]", "[1,3,4,4]"]),
        (17, lambda g, x: g.Conv(x, g.weights(2, 3, 1, 1), name="n", strides=[0, 1]), ["strides"]),
        (17, lambda g, x: g.LayerNormalization(x, g.weights(2, 1, 1, 4), name="n"), ["broadcast"]),
        (17, lambda g, x: g.Reshape(x, [5, -1], name="n"), ["[1,3,4,4]", "[5,-1]"]),
        (17, lambda g, x: g.Gather(x, 3, name="n", axis=1), ["index 3 is out of range"]),
        (17, lambda g, x: g.Div(1, 0, name="n"), ["divided by zero"]),
        (17, lambda g, x: g.ConstantOfShape([2**14, 2**15], name="n"), ["too large"]),
        (17, lambda g, x: g.Expand(x, [2**62, 1, 1, 1], name="n"), ["too large"]),
        (17, lambda g, x: g.Det(g.Unique(x, name="n")), ["(Unique)", "not supported", "'Det'"]),
    ],
)
def test_a_refusal_names_the_node_and_the_cause(ane_run, opset, build, saying):
    g = GraphBuilder(opset=opset)
    output = build(g, g.input(1, 3, 4, 4))
    model = g.model()
    model.graph.output.add(name=output)
    ane_run.refuses(model, saying=["node 'n'", *saying])
