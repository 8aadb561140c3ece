# SPDX-License-Identifier: MIT
"""Ordinary files give the clean file's result."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from support.graph_builder import GraphBuilder
from support.reference import assert_close

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"


@pytest.fixture(scope="module")
def clean(ane_run, convolution):
    result = ane_run.infer(convolution.path, convolution.inputs)
    assert_close(result.outputs, convolution.expected, 0.002)
    return result.output


@pytest.mark.parametrize(("byte_order", "order"), ["<C", "<F", ">C", ">F"])
@pytest.mark.parametrize("kind", "efdgbBhHiIqQ")
def test_npy_types_and_orders(first_output, convolution, clean, tmp_path, kind, byte_order, order):
    dtype = np.dtype(byte_order + kind)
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


@pytest.mark.parametrize("name", ["x.PB", "x.Png", "x.JPG"])
def test_an_inputs_extension_may_have_any_case(first_output, convolution, tmp_path, name):
    x, usual = convolution.inputs["x"], tmp_path / "usual" / name.lower()
    usual.parent.mkdir()
    if usual.suffix == ".pb":
        onnx.save_tensor(onnx.numpy_helper.from_array(x), usual)
    else:
        Image.fromarray(30 * x[0].transpose(1, 2, 0).astype("u1")).save(usual)
    expected = first_output(convolution.path, "-i", usual)
    renamed = usual.rename(tmp_path / name)
    assert np.array_equal(first_output(convolution.path, "-i", renamed), expected)


@pytest.mark.parametrize("suffix", ["ANEP", "Anec"])
def test_a_programs_extension_may_have_any_case(
    ane_run, ane_compile, convolution, clean, tmp_path, suffix
):
    usual, awkward = tmp_path / f"m.{suffix.lower()}", tmp_path / f"Modèle 2.{suffix}"
    for program in usual, awkward:
        ane_compile(convolution.path, "-o", program)
    assert awkward.read_bytes() == usual.read_bytes()
    np.save(tmp_path / "x.npy", convolution.inputs["x"])
    report = ane_run.json(awkward, "-i", tmp_path / "x.npy", "-o", tmp_path / "mes résultats")
    assert np.array_equal(np.load(report["outputs"][0]["file"]), clean)


def test_external_data_with_an_awkward_name(ane_run, convolution, clean, tmp_path):
    model = tmp_path / "mes modèles" / "m.onnx"
    (model.parent / "poids à part").mkdir(parents=True)
    options = {"location": "poids à part/Données 1.BIN", "size_threshold": 0}
    onnx.save(onnx.load(convolution.path), model, save_as_external_data=True, **options)
    given = ane_run.input_options(convolution.inputs)
    ane_run(model.relative_to(tmp_path), *given, "-o", "out", cwd=tmp_path)
    assert np.array_equal(np.load(next((tmp_path / "out").iterdir())), clean)


def test_every_option_takes_an_awkward_tensor_name(ane_run, tmp_path):
    data, factor, before, after = "/in=put:0", "scale=1/k:0", "h=0/before:0", "h=0/after:0"
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 17]>
        g (float[2,W] "{data}", float "{factor}", float[2,3] "{before}") => (float[2,3] "{after}")
        {{ t = Mul("{data}", "{factor}") "{after}" = Add(t, "{before}") }}"""
    )
    x = np.float32([[1, 2, 3], [4, 5, 6]])
    options = [
        *("--shape", f"{data}=2x3", "--state", f"{before}={after}", "--repeat", 2),
        *ane_run.input_options({factor: np.float32(4)}, "--const"),
        *ane_run.input_options({data: x}, "--calibrate"),
    ]
    outputs = ane_run.infer(model, {data: x}, *options).outputs
    assert {name: it.tolist() for name, it in outputs.items()} == {after: (8 * x).tolist()}


@pytest.mark.parametrize(("contents", "cause"), [(b"", "empty"), (LFS_POINTER, "LFS")])
def test_a_placeholder_is_refused_wherever_a_file_is_read(
    ane_run, ane_dump, convolution, tmp_path, contents, cause
):
    def refused(tool, name, *before):
        (tmp_path / name).write_bytes(contents)
        tool.refuses(*before, tmp_path / name, saying=[name, cause])

    for name in "m.anep", "m.anec", "m.hwx":
        refused(ane_run, name)
        refused(ane_dump, name)
    for name, flag in (
        ("x.pb", "-i"),
        ("x.jpg", "-i"),
        ("c.npy", "--const"),
        ("s.npy", "--calibrate"),
    ):
        refused(ane_run, name, convolution.path, flag)
    refused(ane_run, "labels.txt", convolution.path, "--top", 1, "--labels")


def test_a_truncated_onnx_tensor_is_refused(ane_run, convolution, tmp_path):
    whole = onnx.numpy_helper.from_array(convolution.inputs["x"]).SerializeToString()
    # The second cut falls between two fields, and leaves a tensor with a shape but no data.
    for length in 3, 10, len(whole) - 1:
        (tmp_path / "x.pb").write_bytes(whole[:length])
        ane_run.refuses(convolution.path, "-i", tmp_path / "x.pb", saying="x.pb")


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
