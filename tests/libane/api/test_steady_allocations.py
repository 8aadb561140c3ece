# SPDX-License-Identifier: MIT
"""After an instance's first run, libane does not touch the heap."""

import numpy as np
import pytest
from onnx import TensorProto

from bench.library_figures import count_allocations
from models.seeded_decoder import STATE, STYLES, seeded_decoder
from support.graph_builder import GraphBuilder


def assert_steady(scratch, model, *options):
    counts = count_allocations(scratch, model, *options, runs=12)
    assert counts["first"] > 0, "the counter is blind"
    assert (counts["blocking"], counts["polled"], counts["looped"]) == (0, 0, 0)
    return counts


def features(g):
    return g.Conv(g.input(1, 3, 8, 8), g.weights(4, 3, 3, 3), pads=[1] * 4)


def test_one_job(tmp_path):
    g = GraphBuilder()
    assert_steady(tmp_path, g.model(features(g)))


def test_state(tmp_path):
    g = GraphBuilder()
    total = g.Add(features(g), g.input(1, 4, 8, 8, name="before"))
    assert_steady(tmp_path, g.model(total), "--state", f"before={total}")


@pytest.mark.parametrize("style", STYLES)
def test_a_decoder_through_its_buckets(tmp_path, style):
    assert_steady(tmp_path, seeded_decoder(STYLES[style]), *STATE, "--buckets", "4,16")


def test_host_nodes_between_and_after_jobs(ane_compile, tmp_path):
    g = GraphBuilder()
    x = features(g)
    order = g.input_of(np.zeros(8, np.int64))
    gathered = g.Conv(g.Gather(x, order, axis=3), g.weights(4, 4, 1, 1))
    sampled = g.GridSample(x, g.input(1, 5, 5, 2))
    best, places = g.node("TopK", gathered, [3], outputs=2)
    counts = g.input_of(np.zeros((4, 3), np.int64))
    integers = g.Pad(g.MatMul(g.Transpose(counts), counts), [1, 1, 1, 1], mode="reflect")
    integers = g.CumSum(g.Pad(g.Concat(integers, integers, axis=0), [1, 0, 0, 2]), 1)
    chosen = g.Where(g.Less(integers, 2), integers, g.ReduceMax(integers, axes=[1]))
    kept = g.NonMaxSuppression(g.Reshape(x, [1, 64, 4]), g.Reshape(gathered, [1, 4, 64]), [5])
    updated = g.ScatterElements(gathered, places, best, axis=3)
    model = g.model(sampled, g.Cast(chosen, to=TensorProto.INT8), kept, g.ArgMax(updated, axis=1))

    on_host = {node["op"] for node in ane_compile.json(model, "--dump", "import")["host_nodes"]}
    assert on_host >= {"Gather", "GridSample", "TopK", "NonMaxSuppression", "MatMul", "Pad"}
    counts = assert_steady(tmp_path, model)
    assert counts["other_threads"] > 0, "the counter misses the thread that runs host nodes"


def test_host_values_of_many_sizes_and_ranks_in_shared_memory(tmp_path):
    g = GraphBuilder()
    x = g.input_of(np.zeros(64, np.int64))
    for rank in range(2, 6):
        x = g.Reshape(g.Add(g.Slice(x, [1], [64], [-1]), np.array(3)), [1] * (rank - 1) + [-1])
    assert_steady(tmp_path, g.model(g.Pad(x, [0] * 9 + [2])))
