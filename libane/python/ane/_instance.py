# SPDX-License-Identifier: MIT
"""One run at a time: arrays in, the engine's work, and arrays out."""

import ctypes
from dataclasses import dataclass

import numpy as np

from . import _abi
from ._errors import InputError, PrecisionWarning
from ._library import Handle, describe, runtime, text
from ._report import Report
from ._tensors import Array, Arrays, Tensor, is_within, type_numbers
from ._waiting import Fence, Steps

_FP16_MAX = 65504
_REMEDY = "scale the input down, or give calibration= some samples"


@dataclass(frozen=True)
class Port:
    index: int
    tensor: Tensor
    flags: int


def _joined(steps: list[Array]) -> Array:
    """What each token gave, as the model gives it for the whole sequence."""
    first = steps[0]
    if len(steps) == 1:
        return first
    if any(step.shape != first.shape for step in steps):
        raise InputError("an output's shape changes from token to token; feed one at a time")
    if first.ndim > 1 and first.shape[1] == 1:
        return np.concatenate(steps, axis=1)
    return np.stack(steps, axis=min(first.ndim, 1))


class Instance:
    def __init__(
        self,
        program: Handle,
        report: Report,
        inputs: dict[str, Port],
        outputs: dict[str, Port],
        priority: int,
    ) -> None:
        self._c = c = runtime()
        self._program, self._report, self._inputs, self._outputs = program, report, inputs, outputs
        options = _abi.InstanceOptions(priority=priority)
        self._handle = Handle(c.ane_instance_release, c.ane_instance_create, program, options)
        # What a run that was interrupted leaves for the next user.
        self._in_flight: Fence | None = None
        self._length_to_restore: int | None = None

    def settle(self) -> Steps[None]:
        """Wait for an abandoned run, and take back its tokens."""
        if self._in_flight and self._in_flight.is_submitted:
            yield self._in_flight
        self._in_flight = None
        if self._length_to_restore is not None:
            self.rewind(self._length_to_restore)
            self._length_to_restore = None

    def reset(self) -> None:
        self._c.ane_instance_reset_state(self._handle)

    def rewind(self, length: int) -> None:
        self._c.ane_instance_rewind_state(self._handle, length)

    def state_length(self) -> int:
        length = ctypes.c_int64()
        self._c.ane_instance_get_state_length(self._handle, length)
        return length.value

    def run(self, arrays: Arrays, wanted: list[str], warnings: list[Warning]) -> Steps[Arrays]:
        yield from self.settle()
        given = [(port, arrays[name]) for name, port in self._inputs.items() if name in arrays]
        past, fed = self._count_tokens(given) if self._report.context else (None, 1)
        per_token = [each for each in given if each[0].flags & _abi.ANE_TENSOR_PER_TOKEN]
        for port, array in given:
            self._check_range(port, array, warnings)
            if not port.flags & _abi.ANE_TENSOR_PER_TOKEN:
                self._set(port, array)

        self._length_to_restore = past
        steps: dict[str, list[Array]] = {
            name: [] for name in wanted if not self._outputs[name].tensor.is_state
        }
        for token in range(fed):
            for port, array in per_token:
                self._set(port, np.ascontiguousarray(array[:, token]))
            self._in_flight = Fence()
            self._in_flight.submit(self._handle)
            yield self._in_flight
            self._in_flight.check()
            self._in_flight = None
            self._check_overflows(warnings)
            for name, results in steps.items():
                results.append(self._get(name, warnings))
        outputs = {n: _joined(steps[n]) if n in steps else self._get(n, warnings) for n in wanted}
        self._length_to_restore = None
        return outputs

    def _count_tokens(self, given: list[tuple[Port, Array]]) -> tuple[int, int]:
        """Those in the state and those to feed, checked before anything changes."""

        def common(flag: int) -> int | None:
            lengths = {
                port.tensor.name: array.shape[(port.tensor.shape or ()).index(None)]
                for port, array in given
                if port.flags & flag
            }
            if len(set(lengths.values())) > 1:
                raise InputError(f"the inputs have different numbers of tokens: {lengths}")
            return next(iter(lengths.values()), None)

        past, fed = common(_abi.ANE_TENSOR_STATE), common(_abi.ANE_TENSOR_PER_TOKEN)
        names = {port.tensor.name for port, _ in given}
        absent = [n for n, port in self._inputs.items() if port.tensor.is_state and n not in names]
        if past is not None and absent:
            raise InputError(f"input '{absent[0]}' is missing; give all of the past, or none")
        if fed == 0:
            raise InputError("the inputs hold no token")
        past, fed = self.state_length() if past is None else past, fed or 1
        if (masked := common(_abi.ANE_TENSOR_MASK)) not in (None, past + fed):
            raise InputError(
                f"the mask covers {masked} tokens, but there are {past} in the state and {fed} "
                "to feed"
            )
        if past + fed > self._report.context:
            raise InputError(
                f"there are {past + fed} tokens in all, but the state holds at most "
                f"{self._report.context}; rewind or reset it, or compile with a longer context="
            )
        return past, fed

    def _set(self, port: Port, array: Array) -> None:
        self._c.ane_instance_set_input(
            self._handle, port.index, type_numbers()[array.dtype], array.ctypes.data, array.nbytes
        )

    def _get(self, name: str, warnings: list[Warning]) -> Array:
        port, length = self._outputs[name], ctypes.c_int64()
        if port.flags & _abi.ANE_TENSOR_VARIES:
            self._c.ane_instance_get_output_length(self._handle, port.index, length)
        shape = [length.value if size is None else size for size in port.tensor.shape or ()]
        array = np.empty(shape, port.tensor.dtype)
        self._c.ane_instance_get_output(
            self._handle, port.index, type_numbers()[array.dtype], array.ctypes.data, array.nbytes
        )
        # On a real engine this is the only sign of an overflow.
        if array.dtype.kind == "f" and not is_within(array, float(np.finfo(array.dtype).max)):
            message = f"output {name!r} has infinite or NaN values; if fp16 overflowed, {_REMEDY}"
            warnings.append(PrecisionWarning(message))
        return array

    def _check_range(self, port: Port, array: Array, warnings: list[Warning]) -> None:
        # Large integers are mostly indices, which the host looks up exactly.
        may_be_indices = self._report.host_nodes and np.dtype(port.tensor.dtype).kind != "f"
        if self._report.tasks and not may_be_indices and not is_within(array, _FP16_MAX):
            message = (
                f"input {port.tensor.name!r} has a NaN or a value beyond +-{_FP16_MAX}, which the "
                "engine does not keep as such"
            )
            warnings.append(PrecisionWarning(message))

    def _check_overflows(self, warnings: list[Warning]) -> None:
        c = self._c
        run = describe(_abi.RunInfo, c.ane_instance_describe_run, self._handle)
        if run.oversized_node is not None:
            message = (
                f"node '{text(run.oversized_node)}' runs on the host, and its result overflowed "
                f"fp16 on its way to the engine; {_REMEDY}"
            )
            warnings.append(PrecisionWarning(message))
        for index in range(run.overflow_count):
            found = describe(
                _abi.OverflowInfo, c.ane_instance_describe_overflow, self._handle, index
            )
            task = describe(
                _abi.TaskInfo, c.ane_program_describe_task, self._program, run.entry, found.task
            )
            place = f"node '{text(task.layer)}'" if task.layer else f"task {found.task}"
            what = "the accumulator" if found.in_accumulator else "fp16"
            message = (
                f"{what} overflowed in {place}, so even finite outputs may be wrong; {_REMEDY}"
            )
            warnings.append(PrecisionWarning(message))
