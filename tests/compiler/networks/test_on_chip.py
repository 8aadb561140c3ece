# SPDX-License-Identifier: MIT
"""Each way of keeping a tensor out of DRAM, on a graph that needs it."""

from itertools import pairwise

import pytest
from engine_checks import NETWORK, check_on_engine

from support.graph_builder import GraphBuilder
from support.reference import relative_l2, run_reference

MIB = 1 << 20
SAME = {"pads": [1, 1, 1, 1]}


class Compiled:
    """A model that has given right results, and the descriptors of its tasks."""

    def __init__(self, tools, g, *outputs):
        ane_compile, ane_run, ane_dump, self.program = tools
        self.model = g.model(*outputs)
        ane_compile(self.model, "-o", self.program)
        (entry,) = ane_dump.json(self.program)["entries"]
        (segment,) = entry["segments"]
        self.tasks = segment["tasks"]
        self.l2 = [task["fields"]["l2"] for task in self.tasks]
        result = ane_run.infer(self.program, g.inputs)
        expected = run_reference(self.model, g.inputs)
        assert all(relative_l2(result.outputs[k], v) < NETWORK for k, v in expected.items())
        self.input_bytes = sum(2 * array.size for array in g.inputs.values())
        self.output_bytes = sum(2 * array.size for array in expected.values())

    def total(self, key):
        return sum(task["cost"][key] for task in self.tasks)

    @property
    def spilled_bytes(self):
        return self.total("result_bytes") - self.output_bytes

    def of_layer(self, prefix):
        return [task for task in self.tasks if task["layer"].startswith(prefix)]


@pytest.fixture
def tools(ane_compile, ane_run, ane_dump, tmp_path):
    return ane_compile, ane_run, ane_dump, tmp_path / "model.anep"


def less_its_maximum(g, x):
    """No band of this can run before all of x is there."""
    return g.Sub(x, g.ReduceMax(x))


def test_a_tensor_that_fits_is_resident(tools):
    g = GraphBuilder()
    compiled = Compiled(tools, g, less_its_maximum(g, g.Tanh(g.input(1, 16, 128, 256))))
    assert compiled.spilled_bytes == 0
    assert compiled.total("source_bytes") == compiled.input_bytes


def test_a_larger_one_that_is_needed_as_a_whole_is_streamed(tools):
    g = GraphBuilder()
    compiled = Compiled(tools, g, less_its_maximum(g, g.Tanh(g.input(1, 48, 128, 256))))
    assert compiled.spilled_bytes == 3 * MIB


@pytest.mark.parametrize("shape", [(1, 48, 128, 256), (1, 1, 64, 24576), (6, 1, 512, 512)])
def test_larger_ones_are_chained_band_by_band(tools, shape):
    g = GraphBuilder()
    x = g.Tanh(g.input(*shape))
    compiled = Compiled(tools, g, g.Add(g.Sigmoid(x), x))
    assert compiled.spilled_bytes == 0
    assert compiled.total("source_bytes") == compiled.input_bytes == 3 * MIB


def test_a_result_overwrites_a_source_that_leaves_it_no_room(tools):
    g = GraphBuilder()
    x = g.Tanh(g.input(1, 24, 128, 256))
    compiled = Compiled(tools, g, less_its_maximum(g, g.Sigmoid(less_its_maximum(g, x))))
    assert compiled.spilled_bytes == 0
    (sigmoid,) = (task["fields"]["l2"] for task in compiled.of_layer("Sigmoid"))
    assert sigmoid["source_base"][0] == sigmoid["result_base"]


def test_a_result_grows_where_its_source_has_died(tools):
    g = GraphBuilder()
    x = less_its_maximum(g, g.Tanh(g.input(1, 20, 128, 256)))
    y = g.Conv(x, g.weights(20, 20, 3, 3), **SAME)
    assert Compiled(tools, g, less_its_maximum(g, y)).spilled_bytes == 0


def windows_over_a_large_picture(g, kernel=3, stride=1):
    x = g.Relu(g.Conv(g.input(1, 4, 255, 256), g.weights(32, 4, 3, 3), **SAME))
    y = g.Conv(x, g.weights(4, 32, kernel, kernel), pads=[kernel // 2] * 4, strides=[stride] * 2)
    return g.Tanh(y)


@pytest.mark.parametrize(("kernel", "stride"), [(3, 1), (3, 2), (7, 1), (7, 2)])
def test_a_window_reads_a_ring(tools, kernel, stride):
    g = GraphBuilder()
    compiled = Compiled(tools, g, windows_over_a_large_picture(g, kernel, stride))
    assert compiled.spilled_bytes == 0
    writers = [task["fields"] for task in compiled.of_layer("Conv_0")]
    assert sum(fields["common"]["out_height"] for fields in writers) == 255  # none is made twice
    assert len(writers) > 1
    for before, after in pairwise(writers):
        step = before["common"]["out_height"] * before["l2"]["result_row_stride"]
        assert after["l2"]["result_base"] == before["l2"]["result_base"] + step


def test_a_ring_rests_on_the_claim_that_the_self_test_probes(ane_run):
    g = GraphBuilder()
    model = g.model(windows_over_a_large_picture(g))
    result = ane_run.infer(model, g.inputs, "--device", "mock:l2_ring=garbled")
    (expected,) = run_reference(model, g.inputs).values()
    assert not relative_l2(result.output, expected) < NETWORK


def test_attested_only_copies_leftover_rows_instead(ane_run):
    g = GraphBuilder()
    model = g.model(windows_over_a_large_picture(g))
    options = ["--attested-only", "--device", "mock:l2_ring=garbled"]
    report = check_on_engine(ane_run, model, g.inputs, NETWORK, *options)
    assert report["dram_bytes"] < 1.1 * 2 * (2 * 4 * 255 * 256)


def test_so_does_a_picture_through_which_a_ring_would_travel_too_far(tools):
    g = GraphBuilder()
    x = g.Relu(g.Conv(g.input(1, 1, 1100, 1024), g.weights(4, 1, 3, 3), **SAME))
    compiled = Compiled(tools, g, g.Conv(x, g.weights(1, 4, 3, 3), **SAME))
    assert compiled.spilled_bytes == 0


def test_an_output_that_a_window_reads_inside_a_partition_stays_whole(ane_run):
    g = GraphBuilder()
    x = g.Relu(g.Conv(g.input(1, 4, 255, 256), g.weights(32, 4, 3, 3), **SAME))
    middle = g.Conv(x, g.weights(4, 32, 3, 3), **SAME)
    y = g.Conv(g.Add(x, g.Conv(middle, g.weights(32, 4, 3, 3), **SAME)), g.weights(4, 32, 1, 1))
    check_on_engine(ane_run, g.model(middle, y), g.inputs, NETWORK, "--attested-only")


def test_bands_share_one_copy_of_the_weights(tools):
    g = GraphBuilder()
    compiled = Compiled(tools, g, windows_over_a_large_picture(g))
    bands = compiled.of_layer("Conv_0")
    assert len(bands) > 1
    assert len({tuple(task["fields"]["kernel_dma"]["stream_base"]) for task in bands}) == 1


def test_heavy_layers_are_banded_by_channel_and_load_their_weights_once(tools):
    g = GraphBuilder()
    wide = g.Conv(g.input(1, 256, 16, 32), g.weights(3072, 256, 1, 1))
    compiled = Compiled(tools, g, g.Mul(g.Sigmoid(wide), wide))
    assert compiled.spilled_bytes == 0
    assert compiled.total("kernel_bytes") < 1.05 * 2 * 3072 * 256
    assert compiled.total("source_bytes") == compiled.input_bytes


def test_branches_are_summed_as_they_are_made(tools):
    g = GraphBuilder()
    x = g.input(1, 4, 64, 128)
    branches = [g.Conv(x, g.weights(32, 4, 3, 3), **SAME) for _ in range(12)]
    branches = [less_its_maximum(g, branch) for branch in branches]
    total = branches[0]
    for branch in branches[1:]:
        total = g.Add(total, branch)
    assert Compiled(tools, g, total).spilled_bytes == 0


def test_a_skip_connection_waits_without_the_rest_of_its_concatenation(tools):
    g = GraphBuilder()
    skip = g.Conv(g.input(1, 4, 64, 128), g.weights(32, 4, 3, 3), **SAME)
    deep = g.Conv(skip, g.weights(256, 32, 3, 3), strides=[2, 2], **SAME)
    gate = g.GlobalMaxPool(g.Conv(deep, g.weights(256, 256, 3, 3), strides=[2, 2], **SAME))
    late = g.Mul(g.Conv(skip, g.weights(256, 32, 1, 1)), gate)
    y = g.Conv(g.Concat(skip, late, axis=1), g.weights(4, 288, 1, 1))
    assert Compiled(tools, g, y).spilled_bytes == 0


@pytest.mark.parametrize("shape", [(1, 8, 32, 16), (1, 24, 16, 16), (1, 4, 32, 32), (1, 64, 8, 64)])
def test_strides_avoid_bank_conflicts(tools, shape):
    g = GraphBuilder()
    x = g.Tanh(g.input(*shape))
    y = g.Conv(g.Mul(x, g.Sigmoid(x)), g.weights(shape[1], shape[1], 3, 3), **SAME)
    compiled = Compiled(tools, g, g.Add(x, y))
    unpadded = 2 * shape[1] * shape[3]
    assert unpadded % 256 == 0
    assert compiled.l2[0]["result_row_stride"] > unpadded
    assert sum(task["cost"]["conflict_cycles"] for task in compiled.tasks[1:]) == 0


def test_long_attention_scores_stay_on_chip(ane_run):
    g = GraphBuilder()
    q, k, v = (g.input(1, 2, 1024, 32) for _ in range(3))
    scores = g.Mul(g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2])), 0.125)
    model = g.model(g.MatMul(g.Softmax(scores), v))
    report = check_on_engine(ane_run, model, g.inputs, NETWORK)
    assert report["dram_bytes"] < 2 * 1024 * 1024 * 2  # the scores, once


@pytest.mark.parametrize("batch", [1, 2])
def test_a_large_source_is_read_once_if_its_weights_cost_less_to_reload(tools, batch):
    g = GraphBuilder()
    y = g.Conv(g.input(batch, 1024, 40, 32), g.weights(1536, 1024, 1, 1))
    compiled = Compiled(tools, g, y)
    assert compiled.total("source_bytes") == compiled.input_bytes > batch * 2 * MIB
