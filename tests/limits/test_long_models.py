# SPDX-License-Identifier: MIT
"""Models far longer than real ones, but within the limits, compile and run on a small stack."""

import onnx
import pytest

from bench.growing_jobs import JOBS, layers
from limits.capped import Caps

# Recursing once for each node would not fit in this stack.
CAPS = Caps(mebibytes=1024, seconds=30, stack_kibibytes=512)


@pytest.mark.parametrize("name", ["concatenations", "rearrangements"])
def test_long_chain(ane_run, tmp_path, name):
    onnx.save(JOBS[name].make(5000), tmp_path / "model.onnx")
    CAPS.succeeds(ane_run, tmp_path / "model.onnx")


@pytest.mark.slow
@pytest.mark.parametrize("name", JOBS)
def test_ten_times_the_usual_size(ane_run, tmp_path, name):
    onnx.save(JOBS[name].make(10 * JOBS[name].usual), tmp_path / "model.onnx")
    Caps(mebibytes=4096, seconds=120, stack_kibibytes=512).succeeds(
        ane_run, tmp_path / "model.onnx"
    )


def test_long_node_names_are_cut_short_and_stay_apart(ane_run):
    model = layers(2)
    for index, node in enumerate(model.graph.node):
        node.name = "é" * 10_000 + str(index)
        node.op_type = "Sin" if node.op_type == "Relu" else node.op_type
    first, second = (node["name"] for node in ane_run.json(model)["host_nodes"])
    assert first != second
    assert first.startswith("é" * 400) and 1000 < len(first.encode()) <= 1024
