# SPDX-License-Identifier: MIT
"""Planning L2 when thousands of tensors are alive at once."""

from engine_checks import ONE_LAYER, check_on_engine

from support.graph_builder import GraphBuilder


def test_they_stay_in_l2_while_they_fit_and_none_is_overwritten(ane_run):
    count, width = 3000, 512
    g = GraphBuilder()
    x = g.input(1, width)
    # Each column takes its maximum from another tensor.
    alive = [g.Add(x, g.weights(width)) for _ in range(count)]
    largest = alive.pop()
    for tensor in reversed(alive):
        largest = g.Max(largest, tensor)
    report = check_on_engine(ane_run, g.model(largest), g.inputs, ONE_LAYER)
    # Each sum reads two tensors from DRAM. With nothing in L2, each step would move four more.
    moved = report["dram_bytes"] / (2 * width)
    assert 2 * count < moved < 4 * count
