# SPDX-License-Identifier: MIT
"""Inputs that are not floats, and outputs whose size is known only at run time."""

import numpy as np
import pytest
from onnx import TensorProto
from PIL import Image

from support.graph_builder import GraphBuilder
from support.reference import assert_close, run_reference


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_picture_feeds_a_uint8_nhwc_network(ane_run, tmp_path, suffix):
    g = GraphBuilder()
    ramps = np.add.outer(np.add.outer(5 * np.arange(16), 4 * np.arange(24)), [0, 30, 60])
    x = g.input_of(ramps.astype(np.uint8)[None], "image")
    x = g.Div(g.Transpose(g.Cast(x, to=TensorProto.FLOAT), perm=[0, 3, 1, 2]), 255.0)
    model = g.model(g.Conv(x, g.weights(4, 3, 3, 3)))
    picture = tmp_path / f"picture.{suffix}"
    Image.fromarray(g.inputs["image"][0]).save(picture, quality=100, subsampling=0)

    result = ane_run.infer(model, {}, "-i", picture)
    decoded = np.asarray(Image.open(picture))[None]
    assert_close(result.outputs, run_reference(model, {"image": decoded}), 0.005)
    assert result.report["host_nodes"] == []


def test_a_float64_beyond_float32_is_refused(ane_run):
    g = GraphBuilder()
    model = g.model(g.Neg(g.input_of(np.float64([1, -1e200]), "x")))
    ane_run.refuses(model, *ane_run.input_options(g.inputs), saying=["'x'", "-1e+200", "float32"])


@pytest.mark.parametrize(("rows", "source"), [(2, "random"), (1, "zeros")])
def test_made_up_integers_are_valid_indices(ane_run, rows, source):
    g = GraphBuilder()
    model = g.model(g.Gather(g.weights(rows, 4), g.input_of(np.zeros(32, np.int64))))
    assert ane_run.json(model)["inputs"][0]["source"] == source


@pytest.mark.parametrize(("threshold", "kept"), [(0.1, 3), (0.6, 1), (0.95, 0)])
def test_an_output_has_its_run_time_size(ane_run, ane_compile, tmp_path, threshold, kept):
    g = GraphBuilder()
    boxes = np.float32([[[0, 0, 1, 1], [0, 0, 1, 1.1], [5, 5, 6, 6], [8, 8, 9, 9]]])
    scores = g.Relu(g.input_of(np.float32([[[0.9, 0.8, 0.5, 0.25]]])))
    limit = g.input_of(np.float32([threshold]))
    model = g.model(g.NonMaxSuppression(g.input_of(boxes), scores, [4], [0.5], limit))
    expected = run_reference(model, g.inputs)
    program = tmp_path / "model.anep"
    (described,) = ane_compile.json(model, "-o", program)["outputs"]
    assert (described["shape"], described["varying_axis"]) == ([4, 3], 0)
    assert int.from_bytes(program.read_bytes()[16:20], "little") == 2

    result = ane_run.infer(program, g.inputs)
    assert_close(result.outputs, expected, 0)
    assert result.report["outputs"][0]["shape"] == [kept, 3]
    (compared,) = ane_run.infer(model, g.inputs, "--compare").report["compare"]["outputs"]
    assert compared["relative_l2"] == 0


def test_a_program_that_needs_nothing_newer_has_version_1(ane_compile, mixed, tmp_path):
    ane_compile(mixed.path, "-o", tmp_path / "model.anep")
    assert int.from_bytes((tmp_path / "model.anep").read_bytes()[16:20], "little") == 1
