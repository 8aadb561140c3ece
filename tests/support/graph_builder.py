# SPDX-License-Identifier: MIT
"""Small ONNX graphs in a few lines.

g = GraphBuilder(seed=1)
x = g.input(1, 3, 8, 8)
model = g.model(g.Relu(g.Conv(x, g.weights(16, 3, 3, 3), pads=[1, 1, 1, 1])))
outputs = run_reference(model, g.inputs)
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

# A tensor's name, a constant, or None for an optional input that is left out.
Operand = str | np.ndarray | float | Sequence[float] | None


class GraphBuilder:
    """Any capitalised method adds the operator of that name and returns its output's name."""

    def __init__(self, seed: int = 0, opset: int = 17) -> None:
        self.rng = np.random.default_rng(seed)
        self.opset = opset
        self.inputs: dict[str, np.ndarray] = {}
        self._graph = onnx.GraphProto(name="test")

    def input(self, *shape: int, name: str | None = None) -> str:
        """A float input, given standard normal values in `inputs`."""
        return self.input_of(self.rng.standard_normal(shape).astype(np.float32), name)

    def input_of(self, values: np.ndarray, name: str | None = None) -> str:
        """An input with the type, shape and values of an array."""
        name = name or f"x{len(self.inputs)}"
        element = helper.np_dtype_to_tensor_dtype(values.dtype)
        self._graph.input.append(helper.make_tensor_value_info(name, element, values.shape))
        self.inputs[name] = values
        return name

    def weights(self, *shape: int) -> np.ndarray:
        """Random values that keep a sum over every axis but the first at its terms' size."""
        return (self.rng.standard_normal(shape) / math.sqrt(math.prod(shape[1:]))).astype("f4")

    def constant(self, values: np.ndarray | float | Sequence[float]) -> str:
        """An initializer. Python floats become float32 and integers int64."""
        array = np.asarray(values)
        if array.dtype == np.float64 and not isinstance(values, np.ndarray):
            array = array.astype(np.float32)
        name = f"c{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def node(
        self, op: str, *operands: Operand, outputs: int = 1, name: str = "", **attributes: Any
    ) -> list[str]:
        """Add a node and return the names of its outputs."""
        name = name or f"{op}_{len(self._graph.node)}"
        inputs = [self._name_of(operand) for operand in operands]
        results = [f"{name}_out{index}" for index in range(outputs)]
        self._graph.node.append(helper.make_node(op, inputs, results, name, **attributes))
        return results

    def __getattr__(self, op: str) -> Callable[..., str]:
        if not op[0].isupper():
            raise AttributeError(op)
        return partial(self._single_output, op)

    def model(self, *outputs: str) -> onnx.ModelProto:
        """The graph so far, with the outputs' types and shapes inferred where ONNX can."""
        opsets = [helper.make_opsetid("", self.opset)]
        # Before IR version 4 every initializer also had to be an input.
        version = max(4, helper.find_min_ir_version_for(opsets, ignore_unknown=True))
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=version)
        inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
        known = {value.name: value for value in [*inferred.input, *inferred.value_info]}
        for name in outputs:
            unknown = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
            model.graph.output.append(known.get(name, unknown))
        return model

    def _single_output(self, op: str, *operands: Operand, **attributes: Any) -> str:
        return self.node(op, *operands, **attributes)[0]

    def _name_of(self, operand: Operand) -> str:
        if operand is None:
            return ""
        return operand if isinstance(operand, str) else self.constant(operand)
