# SPDX-License-Identifier: MIT
"""What ONNX Runtime, ONNX's reference and this project each make of a small model."""

import sys
import warnings
from collections.abc import Mapping

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from onnx.reference import ReferenceEvaluator
from shipped_cases import mismatch

from support.paths import BUILD
from support.reference import run_reference

sys.path.insert(0, str(BUILD / "libane" / "python"))
import ane

Inputs = Mapping[str, np.ndarray]
Results = list[np.ndarray]
Refusal = ane.InputError

onnxruntime.set_default_logger_severity(4)


def by_runtime(model: onnx.ModelProto, inputs: Inputs) -> Results:
    return list(run_reference(model, inputs).values())


def by_reference(model: onnx.ModelProto, inputs: Inputs) -> Results:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [np.asarray(it) for it in ReferenceEvaluator(model).run(None, dict(inputs))]


def verdicts(model: onnx.ModelProto, inputs: Inputs) -> dict[str, Results]:
    """By judge. One that lacks the operator, or takes the node for invalid, is left out."""
    found = {}
    for name, judge in ("runtime", by_runtime), ("reference", by_reference):
        try:
            found[name] = judge(model, inputs)
        except Exception:
            continue
    return found


def on_the_mock(model: onnx.ModelProto, inputs: Inputs, like: Results | None = None) -> Results:
    """In this process, which is much quicker than ane-run. Outputs are declared as those `like`."""
    for output, array in zip(model.graph.output, like or [], strict=False):
        output.type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(array.dtype)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ane.ModelWarning)
        with ane.Model(model.SerializeToString(), device="mock", threads=1, cache=False) as opened:
            return list(opened.run(inputs).values())


def difference(actual: Results, expected: Results) -> str:
    """Empty if they agree."""
    if len(actual) != len(expected):
        return f"{len(actual)} outputs, expected {len(expected)}"
    return "; ".join(filter(None, map(mismatch, actual, expected)))
