# SPDX-License-Identifier: MIT
"""An instance's host memory follows what is live at once, not the number of host nodes."""

import numpy as np
import pytest
from onnx import TensorProto

from bench.compile_speed import measure
from support.graph_builder import GraphBuilder
from support.reference import run_reference

ELEMENTS = 1 << 17
TENSOR_BYTES = ELEMENTS * 8


def shrinking(g, x, steps):
    for _ in range(steps):
        x = g.Slice(g.Add(x, np.array(3)), [1], [ELEMENTS], [1])
    return x


def growing(g, x, steps):
    for _ in range(steps):
        x = g.Pad(g.Add(x, np.array(3)), [0, 1, 0, 0])
    return x


def small_survivors(g, x, steps):
    """Each total is made when a large tensor has just come free, and is needed until the end."""
    totals = []
    for _ in range(steps):
        x = shrinking(g, x, 1)
        totals.append(g.ReduceMax(x, axes=[1]))
    return g.Concat(*totals, axis=1)


def changing_types(g, x, steps):
    for _ in range(steps):
        narrow = g.Cast(g.Mul(x, np.array(77)), to=TensorProto.INT8)
        x = shrinking(g, g.Cast(narrow, to=TensorProto.INT64), 1)
    return x


CHAINS = [shrinking, growing, small_survivors, changing_types]


def build(chain, steps, elements):
    g = GraphBuilder()
    x = g.input_of(np.arange(elements, dtype=np.int64)[None])
    return g.model(chain(g, x, steps)), g.inputs


@pytest.mark.parametrize("chain", CHAINS)
def test_a_longer_chain_needs_no_more_memory(ane_compile, ane_run, tmp_path, chain):
    def peak_bytes(steps):
        program = tmp_path / f"{steps}.anep"
        ane_compile(build(chain, steps, ELEMENTS)[0], "-o", program)
        return measure(ane_run.path, program, "--device", "mock").peak_bytes

    assert peak_bytes(44) - peak_bytes(4) < 8 * TENSOR_BYTES


@pytest.mark.parametrize("chain", CHAINS)
def test_values_that_share_memory_are_right(ane_run, chain):
    model, inputs = build(chain, 6, 50)
    (expected,) = run_reference(model, inputs).values()
    np.testing.assert_array_equal(ane_run.infer(model, inputs).output, expected)
