# SPDX-License-Identifier: MIT
"""Seeded random graphs over the whole operator set, against ONNX Runtime."""

import numpy as np
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def
from operator_page import PLACES
from recipes import RECIPES, draw
from shipped_cases import operators_in

from support.reference import run_reference

FOLLOWERS = 2
# Of the root mean square of an output, taken as at least a tenth of that of the inputs.
TOLERANCE = 0.01


def check(ane_run, operator, seed):
    model, inputs = draw(operator, seed, FOLLOWERS)
    drawn = " ".join(operators_in(model.graph))
    assert operator in drawn.split()
    outputs = ane_run.infer(model, inputs).outputs
    for name, expected in run_reference(model, inputs).items():
        actual = outputs[name]
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), f"{name}: {drawn}"
        if expected.dtype.kind != "f" or expected.size == 0:
            np.testing.assert_array_equal(actual, expected, f"{name}: {drawn}")
            continue
        error, size = (np.sqrt(np.mean(it**2)) for it in (actual - expected, expected))
        assert error <= TOLERANCE * max(size, 0.1), f"{name}: {error / size:.3g}: {drawn}"


def test_every_operator_that_onnx_runtime_has_is_drawn():
    kernels = {f"{it.domain}.{it.op_name}".lstrip(".") for it in get_all_opkernel_def()}
    assert kernels & set(PLACES) <= set(RECIPES) <= set(PLACES)


@pytest.mark.parametrize("operator", sorted(RECIPES))
def test_a_chain_from_each_operator(ane_run, operator):
    check(ane_run, operator, 0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 11))
@pytest.mark.parametrize("operator", sorted(RECIPES))
def test_more_chains(ane_run, operator, seed):
    check(ane_run, operator, seed)
