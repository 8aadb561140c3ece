# SPDX-License-Identifier: MIT
"""Whole networks move little more than their weights, inputs and outputs."""

import numpy as np
import onnx
import pytest

from bench.engine_figures import DRAM_TARGETS, dram_figure
from bench.workload import Layer, workload_of
from models.published import DownloadError
from support.availability import unavailable
from support.graph_builder import GraphBuilder

SLOW = {"mobilenet", "yolo640"}


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=pytest.mark.slow) if name in SLOW else name for name in DRAM_TARGETS],
)
def test_dram_traffic_is_near_the_floor(tmp_path, name):
    try:
        figure = dram_figure(tmp_path, name)
    except DownloadError as error:
        unavailable(str(error))

    assert figure.met, figure.row()


def test_the_floor_has_shared_weights_once_and_no_gathered_table(tmp_path):
    g = GraphBuilder(seed=1)
    ids = g.input_of(np.arange(5).reshape(1, 5))
    square = g.Transpose(g.weights(8, 8))
    product = g.MatMul(g.MatMul(g.Gather(g.weights(100, 8), ids), square), square)
    picture = g.Reshape(product, np.array([1, 2, 4, 5]))
    onnx.save(g.model(g.Conv(picture, g.weights(6, 1, 3, 3), group=2)), tmp_path / "model.onnx")

    workload = workload_of(tmp_path / "model.onnx", g.inputs)

    assert workload.layers == [Layer(640, 128), Layer(640, 0), Layer(648, 108)]
    assert workload.floor_bytes == 128 + 108 + 2 * (5 + 36)
