# SPDX-License-Identifier: MIT
"""Small models for the tools' tests, each with `path`, `proto`, `inputs` and `expected`."""

from types import SimpleNamespace

import numpy as np
import onnx
import pytest

from support.graph_builder import GraphBuilder
from support.reference import run_reference


def saved(folder, builder, *outputs):
    proto = builder.model(*outputs)
    onnx.save(proto, folder / "model.onnx")
    expected = run_reference(proto, builder.inputs)
    return SimpleNamespace(
        path=folder / "model.onnx", proto=proto, inputs=builder.inputs, expected=expected
    )


@pytest.fixture(scope="session")
def convolution(tmp_path_factory):
    """Runs on the engine alone. Its input holds small whole numbers, which every type can hold."""
    g = GraphBuilder()
    x = g.input_of(g.rng.integers(0, 9, (1, 3, 5, 7)).astype(np.float32), "x")
    y = g.Relu(g.Conv(x, g.weights(4, 3, 3, 3), g.weights(4), name="conv"))
    return saved(tmp_path_factory.mktemp("convolution"), g, y)


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """Engine, host, engine."""
    g = GraphBuilder()
    x = g.Conv(g.input(1, 3, 4, 6, name="x"), g.weights(4, 3, 1, 1))
    x = g.Gather(x, g.input_of(np.array([5, 0, 2]), "columns"), axis=3, name="pick")
    return saved(tmp_path_factory.mktemp("mixed"), g, g.Conv(x, g.weights(2, 4, 1, 1)))


@pytest.fixture(scope="session")
def identity():
    """Makes a model whose output is its input, to show what ane-run fed it."""

    def make(shape, element=onnx.TensorProto.FLOAT):
        ports = [[onnx.helper.make_tensor_value_info(name, element, shape)] for name in "xy"]
        graph = onnx.helper.make_graph([onnx.helper.make_node("Identity", "x", "y")], "g", *ports)
        return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)])

    return make


@pytest.fixture
def first_output(ane_run, tmp_path):
    """Runs ane-run with these arguments, and loads the first output."""

    def run(*arguments):
        return np.load(ane_run.json(*arguments, "-o", tmp_path / "out")["outputs"][0]["file"])

    return run
