# SPDX-License-Identifier: MIT
"""ONNX's own node tests: each gets the right answer or a refusal, never a wrong answer."""

import json
import re
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

from support.reference import run_reference

MANUAL = Path(__file__).parents[3] / "Documentation" / "operators.md"
ACCEPTED = re.findall(r"^\| (\w+) \| \d+ \|", MANUAL.read_text(), re.MULTILINE)
OLDEST_OPSET = 6

# The engine computes in fp16, so errors are judged against the largest expected value.
TOLERANCE = 0.01
# The fewest cases that must get an answer. Operators that are not listed must answer every case.
FLOORS = {
    "Cast": 12,
    "CastLike": 6,
    "Dropout": 8,
    "Equal": 8,
    "Identity": 3,
    "Pow": 10,
    "Range": 3,
    "Resize": 22,
    "several": 421,
}
# This case's data averages in positions beyond the declared padding, unlike ONNX's other cases of
# ceil_mode. ONNX Runtime judges it instead.
DISPUTED = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
LOST_IN_FP16 = "softmax_large_number"
KNOWN_WRONG = {
    LOST_IN_FP16: "10000 to 10003 all round to one fp16 number, and nothing warns of it",
}


def operators_in(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from operators_in(attribute.g)


def as_array(value):
    """None for what a .npy file of plain numbers cannot hold, such as a sequence or bfloat16."""
    if isinstance(value, onnx.TensorProto):
        value = numpy_helper.to_array(value)
    plain = isinstance(value, np.ndarray | np.generic) and value.dtype.isbuiltin == 1
    return np.asarray(value) if plain and value.dtype.kind in "fiub" else None


@pytest.fixture(scope="module")
def cases_by_operator():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        np.random.seed(0)
        cases = load_model_tests(kind="node")
    grouped = defaultdict(list)
    for case in cases:
        # A case declares the opset in which its operator last changed, and so holds in later ones.
        for opset in case.model.opset_import:
            opset.version = max(opset.version, OLDEST_OPSET)
        if set(operators_in(case.model.graph)) <= set(ACCEPTED):
            nodes = case.model.graph.node
            group = nodes[0].op_type if len(nodes) == 1 else "several"
            grouped[LOST_IN_FP16 if LOST_IN_FP16 in case.name else group].append(case)
    return grouped


def mismatch(actual, expected):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape}, expected {expected.dtype}{expected.shape}"
    if expected.dtype.kind == "f":
        largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
        wide = actual.astype(np.float64), expected.astype(np.float64)
        right = np.isclose(*wide, rtol=0, atol=TOLERANCE * largest, equal_nan=True)
    else:
        right = actual == expected
    return None if right.all() else f"{actual[~right][:4]}, expected {expected[~right][:4]}"


def inputs_of(case):
    given = zip(case.model.graph.input, map(as_array, case.data_sets[0][0]), strict=True)
    return {port.name: array for port, array in given if array is not None}


def outputs_of(case):
    if case.name == DISPUTED:
        return run_reference(case.model, inputs_of(case)).values()
    return map(as_array, case.data_sets[0][1])


def calibrating_options(ane_run, inputs):
    """Each input is its own sample. An empty one holds no sample, so it becomes a constant."""
    options = []
    for name, array in inputs.items():
        _, file = ane_run.input_options({name: array})
        options += ["-i", file, "--calibrate", file] if array.size else ["--const", file]
    return options


def run_case(ane_run, case, directory):
    """The outputs, or the message of a refusal."""
    command = [case.model, "-o", directory, "--json"]
    done = ane_run(*command, *ane_run.input_options(inputs_of(case)), status=None)
    # Where fp16 overflows, a warning says to calibrate, and then the answer must be right.
    if done.returncode == 0 and "--calibrate" in done.stderr:
        done = ane_run(*command, *calibrating_options(ane_run, inputs_of(case)))
    assert done.returncode in (0, 2), f"{case.name}: exit {done.returncode}: {done.stderr}"
    if done.returncode == 2:
        return done.stderr
    return [np.load(output["file"]) for output in json.loads(done.stdout)["outputs"]]


def marked(group):
    reason = KNOWN_WRONG.get(group)
    return pytest.param(group, marks=[pytest.mark.xfail(reason=reason)] if reason else [])


@pytest.mark.parametrize("operator", [*map(marked, [*ACCEPTED, "several", LOST_IN_FP16])])
def test_answers_are_right_and_refusals_few(ane_run, cases_by_operator, tmp_path, operator):
    cases = cases_by_operator[operator]
    refused, wrong = [], []
    for case in cases:
        outputs = run_case(ane_run, case, tmp_path / case.name)
        if isinstance(outputs, str):
            refused.append(f"{case.name}: {outputs}")
            continue
        for actual, expected in zip(outputs, outputs_of(case), strict=True):
            if fault := mismatch(actual, expected):
                wrong.append(f"{case.name}: {fault}")
    assert not wrong, "\n".join(wrong)
    answered = len(cases) - len(refused)
    assert answered >= FLOORS.get(operator, max(len(cases), 1)), "".join(refused)
