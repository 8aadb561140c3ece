# SPDX-License-Identifier: MIT
"""Ordinary files give the clean file's result."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest

from support.graph_builder import GraphBuilder
from support.reference import assert_close


@pytest.fixture(scope="module")
def clean(ane_run, convolution):
    result = ane_run.infer(convolution.path, convolution.inputs)
    assert_close(result.outputs, convolution.expected, 0.002)
    return result.output


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "dtype", ["<f2", ">f2", ">f4", "<f8", ">f8", "g", "i1", "u1", ">i2", "<u2", "<i4", ">u4", ">i8"]
)
def test_npy_types_and_orders(first_output, convolution, clean, tmp_path, dtype, order):
    np.save(tmp_path / "x.npy", convolution.inputs["x"].astype(dtype, order=order))
    assert np.array_equal(first_output(convolution.path, "-i", tmp_path / "x.npy"), clean)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(3, 5, 7), (1, 1, 3, 5, 7)])
def test_npy_versions_and_batch_axes(first_output, convolution, clean, tmp_path, version, shape):
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, convolution.inputs["x"].reshape(shape), version)
    assert np.array_equal(first_output(convolution.path, "-i", tmp_path / "x.npy"), clean)


def test_onnx_tensor(first_output, convolution, clean, tmp_path):
    onnx.save_tensor(onnx.numpy_helper.from_array(convolution.inputs["x"]), tmp_path / "x.pb")
    assert np.array_equal(first_output(convolution.path, "-i", tmp_path / "x.pb"), clean)


def test_awkward_paths(first_output, convolution, clean, tmp_path):
    folder = tmp_path / "mes données, v=2"
    folder.mkdir()
    model = shutil.copy(convolution.path, folder / "Modèle.ONNX")
    with (folder / "a=b.NPY").open("wb") as file:
        np.save(file, convolution.inputs["x"])
    for name in "", "x=":
        assert np.array_equal(first_output("-i", f"{name}{folder}/a=b.NPY", model), clean)


def test_external_data_from_any_directory(ane_run, convolution, clean, tmp_path):
    proto = onnx.load(convolution.path)
    onnx.save(proto, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    assert np.array_equal(ane_run.infer(tmp_path / "m.onnx", convolution.inputs).output, clean)
    ane_run("m.onnx", *ane_run.input_options(convolution.inputs), "-o", "out", cwd=tmp_path)
    assert np.array_equal(np.load(next((tmp_path / "out").iterdir())), clean)


def test_tensor_names_neither_escape_nor_collide(ane_run, tmp_path):
    names = ["../up", "/abs", "a/b", "a:b", "a=b", "A_B", "a_b-2", "..", "é" * 300]
    g = GraphBuilder()
    total = g.Add(g.input(4, name="in"), g.input(4, name="in=put/0:1"))
    model = g.model(*[g.Add(total, float(i)) for i in range(len(names))])
    for name, node, output in zip(names, model.graph.node[1:], model.graph.output, strict=True):
        node.output[0] = output.name = name

    report = ane_run.json(model, *ane_run.input_options(g.inputs), "-o", tmp_path / "new/out")
    assert [output["name"] for output in report["outputs"]] == names
    files = [Path(output["file"]) for output in report["outputs"]]
    assert {file.parent for file in files} == {tmp_path / "new/out"}
    assert len({file.name.lower() for file in files}) == len(names)
    for i, file in enumerate(files):
        np.testing.assert_allclose(np.load(file), sum(g.inputs.values()) + i, atol=0.01)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "u1", "i4", "i8", "?"])
@pytest.mark.parametrize("shape", [(), (3,), (2, 0), (2, 1, 3)])
def test_outputs_have_the_models_type_and_shape(ane_run, identity, dtype, shape):
    array = np.random.default_rng(0).integers(0, 3, shape).astype(dtype)
    model = identity(shape, onnx.helper.np_dtype_to_tensor_dtype(array.dtype))
    np.testing.assert_array_equal(ane_run.infer(model, {"x": array}).output, array, strict=True)
