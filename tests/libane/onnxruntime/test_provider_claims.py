# SPDX-License-Identifier: MIT
"""Which nodes the plugin takes, as ONNX Runtime's own profile tells it."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper
from ort_sessions import VERBOSE, check, make_dynamic, open_session, placement

from support.graph_builder import GraphBuilder


def conv(g, x, channels=4):
    return g.Conv(x, g.weights(4, channels, 3, 3), pads=[1, 1, 1, 1])


def lacked(g, x):
    """[N, 4, 4, 4] to [N, 4, 1, 1], through an operator that the compiler does not have."""
    return g.Unsqueeze(g.Det(x), [2, 3])


@pytest.mark.parametrize("dynamic", [(), (0,)])
def test_an_operator_that_we_lack_splits_the_model(tmp_path, capfd, dynamic):
    g = GraphBuilder(seed=1)
    determinants = g.Det(g.Tanh(conv(g, g.input(2, 4, 4, 4))))
    model = make_dynamic(g.model(g.Relu(g.MatMul(determinants, g.weights(4, 8)))), *dynamic)

    assert placement(model, g.inputs, tmp_path, log=VERBOSE) == ["engine", "Det", "engine"]

    log = capfd.readouterr().err
    assert "4 of 5 nodes run on mock, in 2 subgraphs; ONNX Runtime runs 1 Det" in log
    assert "(Det) is left to ONNX Runtime: the operator is not supported" in log
    with pytest.raises(Exception, match="fallback to CPU EP has been explicitly disabled"):
        open_session(model, alone=True)


def test_a_diamond_makes_no_cycle(tmp_path):
    g = GraphBuilder(seed=2)
    top = conv(g, g.input(1, 4, 4, 4))
    model = g.model(conv(g, g.Add(conv(g, top), lacked(g, top))))
    assert placement(model, g.inputs, tmp_path) == ["engine", "Det", "engine"]


def test_branches_that_feed_each_other_make_no_cycle(tmp_path):
    g = GraphBuilder(seed=3)
    a, b = conv(g, g.input(1, 4, 4, 4)), conv(g, g.input(1, 4, 4, 4))
    model = g.model(conv(g, g.Add(a, lacked(g, b))), conv(g, g.Add(b, lacked(g, a))))
    assert placement(model, g.inputs, tmp_path) == ["engine", "Det", "Det", "engine"]


def test_light_work_is_not_worth_a_job_of_its_own(tmp_path):
    g = GraphBuilder(seed=4)
    x = g.input(1, 4, 4, 4)
    middle = conv(g, g.Add(conv(g, x), lacked(g, g.Tanh(x))))
    model = g.model(g.Sigmoid(g.Det(middle)))
    expected = ["Tanh", "Det", "engine", "Det", "Sigmoid"]
    assert placement(model, g.inputs, tmp_path) == expected


def test_arithmetic_is_taken_where_there_is_nothing_heavier(tmp_path):
    g = GraphBuilder(seed=5)
    model = g.model(g.Transpose(g.Det(g.Tanh(g.input(2, 3, 2, 2)))))
    assert placement(model, g.inputs, tmp_path) == ["engine", "Det", "Transpose"]


def test_integer_products_are_left_unless_that_is_ruled_out(tmp_path):
    g = GraphBuilder(seed=6)
    x = g.input_of(g.rng.integers(0, 9, (8, 16), np.uint8))
    product = g.MatMulInteger(x, g.rng.integers(0, 9, (16, 16), np.uint8))
    model = g.model(g.MatMul(g.Cast(product, to=onnx.TensorProto.FLOAT), g.weights(16, 8)))

    assert placement(model, g.inputs, tmp_path) == ["MatMulInteger", "engine"]
    assert placement(model, g.inputs, tmp_path, alone=True) == ["engine"]
    no_layer = g.model(g.Sqrt(g.Cast(product, to=onnx.TensorProto.FLOAT)))
    del no_layer.graph.node[1:3]
    assert "engine" not in placement(no_layer, g.inputs, tmp_path)


@pytest.mark.parametrize(
    ("size", "expected"), [(8, ["engine"]), (600, ["engine", "Sin", "engine"])]
)
def test_host_work_stays_inside_only_while_it_is_light(tmp_path, size, expected):
    g = GraphBuilder(seed=7)
    wide = g.Conv(g.input(1, 1, size, size), g.weights(4, 1, 1, 1))
    model = g.model(g.Conv(g.Sin(wide), g.weights(1, 4, 1, 1)))
    assert placement(model, g.inputs, tmp_path) == expected


def test_float64_keeps_its_precision(tmp_path):
    g = GraphBuilder(seed=8)
    model = g.model(g.MatMul(g.input_of(g.rng.random((4, 4))), g.rng.random((4, 4))))
    assert placement(model, g.inputs, tmp_path) == ["MatMul"]


@pytest.mark.parametrize("dynamic", [(), (0,)])
def test_a_limit_of_a_known_operator_is_found_before_the_first_run(tmp_path, dynamic):
    g = GraphBuilder(seed=9)
    whole = g.Cast(g.Clip(conv(g, g.input(1, 4, 4, 4)), 4.2, 4.8), to=onnx.TensorProto.INT32)
    model = g.model(conv(g, g.Cast(g.Pow(whole, 0.5), to=onnx.TensorProto.FLOAT)))
    kernels = placement(make_dynamic(model, *dynamic), g.inputs, tmp_path)
    assert kernels == ["engine", "Pow", "engine"]


def test_a_shape_that_comes_from_the_data_is_not_compiled_in(tmp_path):
    g = GraphBuilder(seed=10)
    x = g.input(4, 32)
    count = g.ArgMax(g.ReduceSum(x, [0], keepdims=0), axis=0)
    model = g.model(g.Slice(g.MatMul(x, g.weights(32, 32)), [0], g.Add(count, [1]), [1]))
    assert placement(model, g.inputs, tmp_path)[-1] == "Slice"


def test_a_sequence_stays_on_one_side(tmp_path):
    g = GraphBuilder(seed=11)
    parts = g.SplitToSequence(conv(g, g.input(2, 4, 4, 4)), axis=0)
    first, second = g.SequenceAt(parts, 0), g.SequenceAt(parts, 1)
    inside = g.model(conv(g, g.Add(first, second)))
    assert placement(inside, g.inputs, tmp_path) == ["engine"]

    longer = g.SequenceInsert(parts, g.Expand(lacked(g, first), [1, 4, 4, 4]))
    across = g.model(conv(g, g.ConcatFromSequence(longer, axis=0)))
    kernels = placement(across, g.inputs, tmp_path)
    assert kernels[:2] == ["engine", "SplitToSequence"]
    assert kernels[-1] == "engine"


def test_control_flow_is_left_and_its_branches_are_taken(tmp_path):
    g = GraphBuilder(seed=12)
    x = conv(g, g.input(1, 4, 4, 4))

    def branch(name):
        weights = g.constant(g.weights(4, 4, 1, 1))
        result = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 4, 4, 4])
        return helper.make_graph(
            [helper.make_node("Conv", [x, weights], [name])], name, [], [result]
        )

    flag = g.input_of(np.array(True), "flag")
    model = g.model(conv(g, g.If(flag, then_branch=branch("yes"), else_branch=branch("no"))))

    for value in (True, False):
        kernels = placement(model, g.inputs | {flag: np.array(value)}, tmp_path)
        assert sorted(kernels) == ["If", "engine", "engine", "engine"]


def test_another_domain_and_strings_are_left(tmp_path):
    g = GraphBuilder(seed=13)
    scores = g.MatMul(g.input(2, 8), g.weights(8, 2))
    names = g.LabelEncoder(g.ArgMax(scores, axis=1), keys_int64s=[0, 1], values_strings=["7", "8"])
    model = g.model(g.Cast(names, to=onnx.TensorProto.FLOAT))
    model.graph.node[-2].domain = "ai.onnx.ml"
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 2))
    assert placement(model, g.inputs, tmp_path) == ["engine", "LabelEncoder", "Cast"]


@pytest.mark.parametrize(
    ("dynamic", "kernels", "saying"),
    [((), ["Conv"], "is left to ONNX Runtime: "), ((0,), ["engine"], "runs on the host for x0")],
)
def test_a_batch_beyond_the_engine_still_gets_its_answer(tmp_path, capfd, dynamic, kernels, saying):
    g = GraphBuilder(seed=14)
    model = make_dynamic(g.model(g.Conv(g.input(70000, 1, 3, 3), g.weights(1, 1, 3, 1))), *dynamic)

    assert placement(model, g.inputs, tmp_path, optimize=False) == kernels

    log = capfd.readouterr().err
    assert saying in log
    assert "the limit of 65535 tasks" in log


@pytest.mark.parametrize("optimize", [False, True])
def test_external_data_and_weights_that_both_sides_read(tmp_path, optimize):
    g = GraphBuilder(seed=15)
    shared = g.constant(g.weights(1, 4, 16, 16))
    x = g.MatMul(g.input(1, 4, 16, 16), shared)
    model = g.model(x, g.Det(g.Add(g.input(1, 4, 16, 16), shared)))
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights.bin")
    assert (tmp_path / "weights.bin").stat().st_size >= 4096
    assert placement(path, g.inputs, tmp_path, optimize=optimize).count("engine") == 1


def test_a_model_that_onnx_runtime_has_optimized(tmp_path):
    g = GraphBuilder(seed=16)
    x = g.Relu(conv(g, g.input(1, 4, 4, 4)))
    model = g.model(g.Relu(g.Gemm(g.Flatten(x), g.weights(8, 64), g.weights(8), transB=1)))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path := tmp_path / "optimized.onnx")
    onnxruntime.InferenceSession(model.SerializeToString(), options)

    assert "com.microsoft" in {node.domain for node in onnx.load(path).graph.node}
    check(open_session(path, alone=True), model, g.inputs)
