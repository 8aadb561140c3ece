# SPDX-License-Identifier: MIT
"""A command never writes over what it reads, and one that fails replaces nothing."""

import json
import os

import numpy as np
import onnx
import pytest

from support.graph_builder import GraphBuilder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(ane_compile, tmp_path):
    """Holds y = x + an initializer + a Constant node, each of the two in a file of its own."""
    g = GraphBuilder()
    model = g.model(g.Add(g.Add(g.input(1, 4, name="x"), g.weights(1, 4)), "bias"))
    model.graph.node[-1].output[0] = model.graph.output[0].name = "y"
    bias = onnx.numpy_helper.from_array(g.weights(1, 4), "bias.data")
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["bias"], value=bias))
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "m.data")
    onnx.external_data_helper.set_external_data(model.graph.node[0].attribute[0].t, "bias.data")
    onnx.save(model, tmp_path / "m.onnx")
    ane_compile("m.onnx", "-o", "m.anep", cwd=tmp_path)
    np.save(tmp_path / "y.npy", g.inputs["x"])
    (tmp_path / "labels").write_text("a\nb\nc\nd\n")
    (tmp_path / "symbolic").symlink_to("m.onnx")
    os.link(tmp_path / "m.onnx", tmp_path / "hard")
    return tmp_path


def assert_harmless_refusal(tool, folder, command, cause):
    before = contents(folder)
    done = tool(*command.split(), cwd=folder, status=2)
    assert cause in done.stderr
    assert done.stdout == ""
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("m.onnx --profile m.onnx", "replace the model"),
        ("m.anep --profile m.anep", "replace the model"),
        ("m.onnx --profile symbolic", "replace the model"),
        ("m.onnx --profile hard", "replace the model"),
        ("m.onnx --profile m.data", "external data"),
        ("m.onnx --top 1 --labels labels --profile labels", "replace the labels"),
        ("m.onnx -i y.npy -o .", "input 'x'"),
        ("m.anep -i y.npy -o .", "input 'x'"),
        ("m.onnx -i y.npy -o new/..", "input 'x'"),
        ("m.onnx --const x=y.npy -o .", "input 'x'"),
        ("m.onnx --calibrate x=y.npy -o .", "input 'x'"),
        ("m.anep --calibrate x=y.npy -o .", "x=y.npy"),
        ("m.onnx -o new --profile ./new/y.npy", "two results"),
    ],
)
def test_run_refuses_before_compiling(ane_run, folder, command, cause):
    assert_harmless_refusal(ane_run, folder, command + " --dump import", cause)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o symbolic", "replace the model"),
        ("-o m.data", "external data"),
        ("-o bias.data", "external data"),
        ("--const x=y.npy -o y.npy", "input 'x'"),
        ("--calibrate x=y.npy -o y.npy", "input 'x'"),
    ],
)
def test_compile_refuses_before_compiling(ane_compile, folder, options, cause):
    assert_harmless_refusal(ane_compile, folder, f"m.onnx --dump import {options}", cause)


@pytest.mark.parametrize("profile", ["absent/trace", ".", "x" * 300], ids=["absent", "dir", "long"])
def test_a_failed_write_replaces_no_other_file(ane_run, folder, profile):
    assert_harmless_refusal(ane_run, folder, f"m.onnx -o . --profile {profile}", "cannot write")


def test_files_that_are_not_read_are_replaced(ane_run, folder):
    before = contents(folder)
    ane_run("m.onnx", "-o", ".", "--profile", "labels", cwd=folder)
    after = contents(folder)
    assert {path.name for path in after if after[path] != before[path]} == {"y.npy", "labels"}
    assert json.loads(after[folder / "labels"])["traceEvents"]
