# SPDX-License-Identifier: MIT
"""A program on a device, and the instances that run it."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from . import _abi
from ._errors import ModelWarning
from ._instance import Instance, Port
from ._library import Handle, describe, runtime
from ._report import Report
from ._tensors import Arrays, Tensor, tensor_of

_AUTOMATIC = _abi.ANE_TENSOR_STATE | _abi.ANE_TENSOR_MASK | _abi.ANE_TENSOR_POSITIONS


def _ports(program: Handle, function: str, count: int) -> dict[str, Port]:
    ports = {}
    for index in range(count):
        info = describe(_abi.TensorInfo, getattr(runtime(), function), program, 0, index)
        tensor = tensor_of(info)
        if tensor.shape and info.flags & _abi.ANE_TENSOR_PER_TOKEN:
            tensor = replace(tensor, shape=(tensor.shape[0], None, *tensor.shape[2:]))
        ports[tensor.name] = Port(index, tensor, info.flags)
    return ports


def _tensors(ports: dict[str, Port]) -> dict[str, Tensor]:
    return {name: port.tensor for name, port in ports.items()}


class Program:
    def __init__(self, handle: Handle, report: Report, priority: int, hints: Arrays) -> None:
        """Of the `hints`, those that are no longer inputs have decided a shape."""
        entry = describe(_abi.EntryInfo, runtime().ane_program_describe_entry, handle, 0)
        self._handle, self._priority = handle, priority
        self._inputs = _ports(handle, "ane_program_describe_input", entry.input_count)
        self._outputs = _ports(handle, "ane_program_describe_output", entry.output_count)
        self.report = report
        self.inputs, self.outputs = _tensors(self._inputs), _tensors(self._outputs)
        self.has_state = any(tensor.is_state for tensor in self.inputs.values())
        self.fixed = {name: hint.copy() for name, hint in hints.items() if name not in self.inputs}
        self.required = [name for name, p in self._inputs.items() if not p.flags & _AUTOMATIC]
        self.unshown: deque[Warning] = deque(map(ModelWarning, report.warnings))
        self._idle = deque([self._new_instance()])

    def takes(self, arrays: Arrays) -> bool:
        return all(
            np.array_equal(array, self.fixed[name], equal_nan=True)
            if name in self.fixed
            else name not in self.inputs or self.inputs[name].takes(array.shape)
            for name, array in arrays.items()
        )

    @contextmanager
    def instance(self) -> Iterator[Instance]:
        """Lend one that nobody is using. Callers with state take turns, and so share the first."""
        if self.has_state:
            yield self._idle[0]
            return
        try:
            instance = self._idle.pop()
        except IndexError:
            instance = self._new_instance()
        try:
            yield instance
        finally:
            self._idle.append(instance)

    def _new_instance(self) -> Instance:
        return Instance(self._handle, self.report, self._inputs, self._outputs, self._priority)
