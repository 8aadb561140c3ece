# SPDX-License-Identifier: MIT
"""Every version of every accepted operator, and the nodes that its samples make of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import arithmetic_samples
import layer_samples
import movement_samples
import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema
from operator_page import OPSETS
from samples import SAMPLES, Choices, Sample

# The families register their samples when they are imported.
__all__ = ["arithmetic_samples", "layer_samples", "movement_samples"]

NEWEST_OPSET = onnx.defs.onnx_opset_version()
# What a version of another domain is tried in.
USUAL_OPSET = 21
# Other values for every float attribute that has a default.
FLOATS = (0.375, 1.5)


@dataclass(frozen=True)
class Version:
    op: str
    opsets: range
    # ONNX's OpSchema, or ONNX Runtime's for its own operators.
    schema: Any = field(compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.op}-{self.opsets[0]}"

    @property
    def defaults(self) -> dict[str, Any]:
        protos = {
            name: getattr(it, "default_value", None)
            or onnx.AttributeProto.FromString(it._default_value)
            for name, it in self.schema.attributes.items()
        }
        return {name: helper.get_attribute_value(it) for name, it in protos.items() if it.type}

    @property
    def input_names(self) -> list[str]:
        return [port.name for port in self.schema.inputs]

    def types_of(self, port: Any) -> list[str]:
        allowed = {it.type_param_str: it.allowed_type_strs for it in self.schema.type_constraints}
        return list(allowed.get(type_parameter(port), [type_parameter(port)]))

    def defines(self, name: str, value: Any) -> bool:
        """A choice among words exists once the attribute's description mentions it."""
        attribute = self.schema.attributes.get(name)
        if attribute is None or not isinstance(value, str) or name in ("equation", "auto_pad"):
            return True
        return bool(re.search(rf"\b{value}\b", attribute.description + (self.schema.doc or "")))


def type_parameter(port: Any) -> str:
    return getattr(port, "type_str", None) or port.typeStr


def _versions() -> Iterator[Version]:
    history: dict[str, dict[int, Any]] = {}
    for schema in onnx.defs.get_all_schemas_with_history():
        history.setdefault(f"{schema.domain}.{schema.name}".lstrip("."), {})[
            schema.since_version
        ] = schema
    others = {f"{it.domain}.{it.name}".lstrip("."): it for it in get_all_operator_schema()}
    for op, listed in OPSETS.items():
        if op not in history:
            yield Version(op, range(USUAL_OPSET, USUAL_OPSET + 1), others[op])
            continue
        starts = sorted(history[op])
        for start, end in zip(starts, [*starts[1:], NEWEST_OPSET + 1], strict=True):
            if opsets := range(max(start, listed[0]), min(end, listed[-1] + 1)):
                yield Version(op, opsets, history[op][start])


VERSIONS = list(_versions())


def as_array(value: Any) -> np.ndarray:
    """Python's floats become float32."""
    array = np.asarray(value)
    is_python = not isinstance(value, np.ndarray | np.generic)
    return array.astype("f4") if is_python and array.dtype == np.float64 else array


@dataclass(frozen=True)
class Node:
    """Keys of `values` are the positions of inputs and the names of attributes."""

    version: Version
    opset: int
    values: dict[int | str, Any]
    outputs: int
    # How many of the first operands are inputs of the model. The others are constants.
    fed: int = 1

    def __str__(self) -> str:
        def brief(value: Any) -> str:
            large = isinstance(value, np.ndarray) and (value.size > 6 or value.dtype != "i8")
            return f"{value.dtype}{list(value.shape)}" if large else " ".join(str(value).split())

        values = ", ".join(f"{key}={brief(it)[:40]}" for key, it in self.values.items())
        return f"{self.version.op}-{self.opset}({values})"

    def changed(self, values: dict[Any, Any]) -> "Node":
        merged = self.values | values
        return replace(self, values={key: it for key, it in merged.items() if it is not None})

    def build(self) -> tuple[onnx.ModelProto, dict[str, np.ndarray]]:
        """A model of the node, which is called 'n', and its inputs."""
        graph, inputs = onnx.GraphProto(name="sample"), {}

        def operand(name: str, value: Any, fed: bool) -> str:
            if isinstance(value, tuple):
                members = [operand(f"{name}_{i}", it, fed) for i, it in enumerate(value)]
                graph.node.append(helper.make_node("SequenceConstruct", members, [name]))
            elif fed:
                inputs[name] = array = as_array(value)
                element = helper.np_dtype_to_tensor_dtype(array.dtype)
                graph.input.append(helper.make_tensor_value_info(name, element, array.shape))
            else:
                graph.initializer.append(numpy_helper.from_array(as_array(value), name))
            return name

        count = max((key + 1 for key in self.values if isinstance(key, int)), default=0)
        names = [
            operand(f"x{i}", self.values[i], i < self.fed) if i in self.values else ""
            for i in range(count)
        ]
        results = [f"y{i}" for i in range(self.outputs)]
        domain, _, op = self.version.op.rpartition(".")
        node = helper.make_node(op, names, results, "n", domain=domain)
        for name, value in self.values.items():
            if isinstance(name, str):
                is_empty = isinstance(value, np.ndarray) and value.size == 0
                kind = onnx.AttributeProto.INTS if is_empty else None
                node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
        graph.node.append(node)
        if all(
            it.startswith("seq") for it in self.version.types_of(self.version.schema.outputs[0])
        ):
            results[0] = "joined"
            graph.node.append(
                helper.make_node("ConcatFromSequence", ["y0"], ["joined"], axis=0, new_axis=0)
                if names
                else helper.make_node("SequenceLength", ["y0"], ["joined"])
            )
        graph.output.extend(map(helper.make_empty_tensor_value_info, results))
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets[: 1 + bool(domain)], ir_version=10)
        return model, inputs


Change = tuple[int | str, Any]


def _unfold(version: Version, sample: Sample, opset: int) -> tuple[Node, list[Change]]:
    usual: dict[int | str, Any] = {}
    changes: list[Change] = []
    for key, given in sample.values.items():
        if isinstance(key, str) and key not in version.schema.attributes:
            if key not in version.input_names:
                continue
            key = version.input_names.index(key)
        elif isinstance(key, int) and key >= version.schema.max_input:
            continue
        choices = given if isinstance(given, Choices) else Choices(given, ())
        usual[key] = choices.usual
        changes += [
            (key, it) for it in choices.others if it is not None and version.defines(key, it)
        ]
    named = {
        name for each in SAMPLES[version.op] for name, it in each.values.items() if it is not None
    }
    for name, default in version.defaults.items():
        if name not in usual and isinstance(default, float):
            changes += [(name, it) for it in FLOATS]
        elif name not in usual and name not in named and default in (0, 1):
            changes.append((name, 1 - default))
    for name, attribute in version.schema.attributes.items():
        if usual.get(name) is not None and not attribute.required:
            changes.append((name, None))
    for position, port in enumerate(version.schema.inputs):
        if port.option.name == "Optional" and usual.get(position) is not None:
            changes.append((position, None))
    outputs = sample.outputs or version.schema.max_output
    return Node(version, opset, {}, outputs).changed(usual), changes


def sampled(version: Version) -> list[tuple[Node, list[Change]]]:
    """Each sample's usual node in the version's first opset, and the changes to try on it."""
    opset = version.opsets[0]
    return [_unfold(version, it, opset) for it in SAMPLES[version.op] if opset in it.opsets]
