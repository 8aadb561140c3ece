# SPDX-License-Identifier: MIT
"""Small ONNX models that between them use every operator."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from recipes import RECIPES, draw
from shipped_cases import node_cases

from support.cache import cached_directory, key_of
from support.paths import CACHE

LARGEST_BYTES = 4096


def as_seed(model: onnx.ModelProto, inputs: dict[str, np.ndarray]) -> bytes:
    """The smallest inputs become constants, as they may be shapes, axes or scales."""
    for port in model.graph.input[1:] if len(inputs) > 1 else []:
        if port.name in inputs and inputs[port.name].size <= 8:
            model.graph.initializer.append(numpy_helper.from_array(inputs[port.name], port.name))
    # A declared result would only refuse most changes.
    for port in model.graph.output:
        if port.type.HasField("tensor_type"):
            port.type.tensor_type.ClearField("shape")
    model.ClearField("producer_name")
    model.graph.ClearField("name")
    return model.SerializeToString()


def write_shipped(directory: Path) -> None:
    """One case for each combination of operators, attributes and operands."""
    kinds = {}
    for case in node_cases():
        kind = tuple(
            (node.op_type, len(node.input), *((it.name, it.s) for it in node.attribute))
            for node in case.model.graph.node
        )
        if "_expanded" not in case.name and kind not in kinds:
            kinds[kind] = (directory / case.name).write_bytes(as_seed(case.model, case.inputs))


def shipped() -> Iterator[bytes]:
    """The package takes several seconds to make its cases."""
    key = key_of(Path(__file__).read_bytes(), onnx.__version__.encode())
    directory = cached_directory(CACHE / "fuzz-seeds" / key, write_shipped)
    return map(Path.read_bytes, sorted(directory.iterdir()))


def with_function() -> onnx.ModelProto:
    return onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 18, "local": 1]>
        main (float[batch, 3] x) => (float[batch, 3] y) { y = local.Twice <slope = 0.5> (x) }
        <domain: "local", opset_import: ["": 18, "local": 1]>
        Twice <slope> (a) => (c) { b = local.Leak <slope: float = @slope> (a) c = local.Leak (b) }
        <domain: "local", opset_import: ["": 18]>
        Leak <slope: float = 0.1> (a) => (b) { b = LeakyRelu <alpha: float = @slope> (a) }
    """)


def onnx_seeds() -> Iterator[bytes]:
    drawn = [as_seed(*draw(operator, 0, followers=0)) for operator in sorted(RECIPES)]
    tensor = onnx.helper.make_tensor("t", onnx.TensorProto.INT16, [2], [1, 2])
    others = [with_function().SerializeToString(), tensor.SerializeToString()]
    return (seed for seed in [*drawn, *shipped(), *others] if len(seed) <= LARGEST_BYTES)
