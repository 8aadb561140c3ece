# SPDX-License-Identifier: MIT
"""The least that a network asks of the engine, from its ONNX file and not from our compiler."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

FP16_BYTES = 2
OPERATIONS_PER_SECOND = 11e12
DRAM_BYTES_PER_SECOND = 68e9
WEIGHTED = {"Conv", "ConvTranspose", "MatMul", "Gemm", "Add", "Sub", "Mul", "Div", "PRelu"}

Shapes = Mapping[str, tuple[int, ...]]


@dataclass(frozen=True)
class Layer:
    operations: int
    weight_bytes: int


@dataclass(frozen=True)
class Workload:
    layers: list[Layer]
    port_bytes: dict[str, int]
    """Each input and output, as unpadded fp16."""

    @property
    def weight_bytes(self) -> int:
        return sum(layer.weight_bytes for layer in self.layers)

    @property
    def floor_bytes(self) -> int:
        return self.weight_bytes + sum(self.port_bytes.values())

    @property
    def bound_ms(self) -> float:
        return 1000 * sum(
            max(each.operations / OPERATIONS_PER_SECOND, each.weight_bytes / DRAM_BYTES_PER_SECOND)
            for each in self.layers
        )


def observed_shapes(
    path: Path, model: onnx.ModelProto, names: Iterable[str], inputs: Mapping[str, np.ndarray]
) -> Shapes:
    """From a run in ONNX Runtime, since ONNX's own inference gives up at a computed Reshape."""
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    probes = {name: f"shape of {name}" for name in names}
    for name, probe in probes.items():
        probed.graph.node.append(onnx.helper.make_node("Shape", [name], [probe]))
        probed.graph.output.append(onnx.ValueInfoProto(name=probe))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(path.parent)
    )
    session = onnxruntime.InferenceSession(probed.SerializeToString(), options)
    shapes = session.run(list(probes.values()), dict(inputs))
    return {name: tuple(shape.tolist()) for name, shape in zip(probes, shapes, strict=True)}


def multiply_adds(node: onnx.NodeProto, shapes: Shapes) -> int:
    results = prod(shapes[node.output[0]])
    match node.op_type:
        case "Conv":
            return results * prod(shapes[node.input[1]][1:])
        case "ConvTranspose":
            return prod(shapes[node.input[0]]) * prod(shapes[node.input[1]][1:])
        case "MatMul":
            return results * shapes[node.input[0]][-1]
        case "Gemm":
            return prod(shapes[node.input[0]]) * shapes[node.output[0]][1]
    return 0


def takes_weights(node: onnx.NodeProto) -> bool:
    """The constants of other nodes are shapes, axes, or tables that the host gathers from."""
    return node.op_type in WEIGHTED or node.op_type.endswith("Normalization")


def workload_of(path: Path, inputs: Mapping[str, np.ndarray]) -> Workload:
    model = onnx.load(path, load_external_data=False)
    constants = {"", *(tensor.name for tensor in model.graph.initializer)}
    nodes = []
    for node in model.graph.node:
        if constants.issuperset(node.input):
            constants.update(node.output)
        elif takes_weights(node):
            nodes.append(node)
    ports = [*inputs, *(port.name for port in model.graph.output)]
    names = {*ports, *(name for node in nodes for name in [*node.input, node.output[0]])} - {""}
    shapes = observed_shapes(path, model, sorted(names), inputs)

    def size(name: str) -> int:
        return FP16_BYTES * prod(shapes[name])

    # A weight that several nodes share need be read only once.
    unread = constants - {""}
    layers = []
    for node in nodes:
        weights = unread.intersection(node.input)
        unread -= weights
        layers.append(Layer(2 * multiply_adds(node, shapes), sum(map(size, weights))))
    return Workload(layers, {name: size(name) for name in ports})
