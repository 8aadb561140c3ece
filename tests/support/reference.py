# SPDX-License-Identifier: MIT
"""ONNX Runtime as the judge of results."""

from collections.abc import Mapping

import numpy as np
import onnx
import onnxruntime

from support.commands import Model


def run_reference(model: Model, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The model's outputs by name, from the graph as written: no rewrite comes between."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, dict(inputs)), strict=True))


def relative_l2(actual: np.ndarray, expected: np.ndarray) -> float:
    """|actual - expected| / |expected|; infinite where that is undefined and the two differ."""
    assert actual.shape == expected.shape, f"shape {actual.shape}, expected {expected.shape}"
    difference = float(np.linalg.norm(actual.astype(np.float64) - expected.astype(np.float64)))
    size = float(np.linalg.norm(expected.astype(np.float64)))
    if difference == 0:
        return 0.0
    return difference / size if size > 0 and np.isfinite(difference) else float("inf")


def assert_close(
    actual: Mapping[str, np.ndarray], expected: Mapping[str, np.ndarray], tolerance: float
) -> None:
    """Require the same outputs, shapes and types, each within a relative L2 error."""
    assert list(actual) == list(expected), f"outputs {list(actual)}, expected {list(expected)}"
    for name, wanted in expected.items():
        assert actual[name].dtype == wanted.dtype, f"{name} is {actual[name].dtype}"
        error = relative_l2(actual[name], wanted)
        assert error <= tolerance, f"{name}: relative L2 error {error:.3g} exceeds {tolerance:g}"
