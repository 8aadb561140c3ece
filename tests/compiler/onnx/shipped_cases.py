# SPDX-License-Identifier: MIT
"""The test cases that the onnx package ships, and what ane-run makes of each."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

from support.availability import unavailable
from support.commands import Runner
from support.reference import run_reference

CONVERTED = Path("/usr/share/libonnx-testdata/data/pytorch-converted")
OLDEST_OPSET = 6
# The engine computes in fp16, so errors are judged against the largest expected value.
TOLERANCE = 0.01
# This case's data averages in positions beyond the declared padding, unlike ONNX's other cases of
# ceil_mode. ONNX Runtime judges it instead.
DISPUTED = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"

# None stands for what a .npy file of plain numbers cannot hold, such as a sequence or bfloat16.
Arrays = list[np.ndarray | None]


@dataclass(frozen=True)
class Case:
    name: str
    model: onnx.ModelProto
    given: Arrays
    expected: Arrays

    @property
    def inputs(self) -> dict[str, np.ndarray]:
        fixed = {tensor.name for tensor in self.model.graph.initializer}
        names = [port.name for port in self.model.graph.input if port.name not in fixed]
        pairs = zip(names, self.given, strict=True)
        return {name: array for name, array in pairs if array is not None}

    @property
    def operators(self) -> set[str]:
        return set(operators_in(self.model.graph))

    @property
    def is_plain(self) -> bool:
        ports = [*self.model.graph.input, *self.model.graph.output]
        return all(port.type.HasField("tensor_type") for port in ports) and all(
            array is not None for array in self.given + self.expected
        )


@dataclass(frozen=True)
class Outcome:
    case: Case
    refusal: str = ""
    fault: str = ""
    report: dict[str, Any] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not self.refusal and not self.fault

    @property
    def wholly_on_engine(self) -> bool:
        return self.passed and self.report["tasks"] > 0 and not self.report["host_nodes"]


def operators_in(graph: onnx.GraphProto) -> Iterator[str]:
    for node in graph.node:
        yield f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from operators_in(attribute.g)


def as_array(value: object) -> np.ndarray | None:
    if isinstance(value, onnx.TensorProto):
        value = numpy_helper.to_array(value)
    plain = isinstance(value, np.ndarray | np.generic) and value.dtype.isbuiltin == 1
    return np.asarray(value) if plain and value.dtype.kind in "fiub" else None


def node_cases() -> Iterator[Case]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        np.random.seed(0)
        shipped = load_model_tests(kind="node")
    for test in shipped:
        # A case declares the opset in which its operator last changed, and so holds in later ones.
        for opset in test.model.opset_import:
            opset.version = max(opset.version, 0 if opset.domain else OLDEST_OPSET)
        given, expected = ([*map(as_array, values)] for values in test.data_sets[0])
        case = Case(test.name, test.model, given, expected)
        if case.name == DISPUTED:
            expected[:] = run_reference(case.model, case.inputs).values()
        yield case


def converted_cases() -> Iterator[Case]:
    """Those converted from PyTorch, which the package stopped shipping and Debian still has."""
    if not CONVERTED.is_dir():
        unavailable(f"{CONVERTED} is missing: install libonnx-testdata")
    for path in sorted(CONVERTED.glob("*/model.onnx")):
        given, expected = (
            [as_array(onnx.load_tensor(file)) for file in sorted(path.parent.glob(pattern))]
            for pattern in ("test_data_set_0/input_*.pb", "test_data_set_0/output_*.pb")
        )
        yield Case(path.parent.name, onnx.load(path), given, expected)


def mismatch(actual: np.ndarray, expected: np.ndarray | None) -> str:
    if expected is None:
        return "an answer of a type that cannot be given"
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape}, expected {expected.dtype}{expected.shape}"
    if expected.dtype.kind == "f":
        largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
        wide = actual.astype(np.float64), expected.astype(np.float64)
        right = np.isclose(*wide, rtol=0, atol=TOLERANCE * largest, equal_nan=True)
    else:
        right = actual == expected
    return "" if right.all() else f"{actual[~right][:4]}, expected {expected[~right][:4]}"


def run_case(ane_run: Runner, case: Case, directory: Path) -> Outcome:
    inputs = ane_run.input_options(case.inputs)
    done = ane_run(case.model, *inputs, "-o", directory, "--json", status=None)
    if done.returncode == 2:
        return Outcome(case, refusal=done.stderr.strip())
    if done.returncode != 0:
        return Outcome(case, fault=f"exit status {done.returncode}: {done.stderr.strip()}")
    report = json.loads(done.stdout)
    pairs = zip(report["outputs"], case.expected, strict=True)
    faults = (mismatch(np.load(output["file"]), expected) for output, expected in pairs)
    return Outcome(case, fault="; ".join(filter(None, faults)), report=report)
