# SPDX-License-Identifier: MIT
"""The programs behind a model: the one in a compiled file, or one for each shape of an ONNX one."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import _abi
from ._compiler import Blob, OnnxModel, Restrictions, Shapes
from ._devices import OpenDevice
from ._errors import InputError, ModelWarning, UnsettledError, printable
from ._files import ModelFile, write_whole
from ._library import Handle, runtime
from ._program import Program
from ._report import report_of
from ._tensors import Arrays, Tensor


def _load(
    device: OpenDevice, function: Callable[..., None], *source: object, flags: int = 0
) -> Handle:
    options = _abi.ProgramOptions(flags=flags)
    return Handle(runtime().ane_program_release, function, device.handle, *source, options)


def load_file(file: ModelFile, device: OpenDevice, limits: Restrictions, priority: int) -> Program:
    c = runtime()
    if file.can_reopen:
        handle = _load(device, c.ane_program_load, file.path)
    else:
        handle = _load(device, c.ane_program_load_memory, file.bytes.ctypes.data, file.bytes.size)
    report = report_of(handle, device.name, from_cache=False)
    name = os.fsdecode(file.path) or "the program"
    if limits.no_host and report.host_nodes:
        node = report.host_nodes[0]
        raise InputError(
            f"no_host was given, but {name} runs node {node.name!r} ({printable(node.op)}) on the "
            f"host: {printable(node.reason)}"
        )
    if limits.attested_only and report.unattested_tasks:
        raise InputError(
            f"attested_only was given, but {name} has tasks that rest on a guess; compile the "
            "model with that option"
        )
    return Program(handle, report, priority, {})


@dataclass(frozen=True)
class Variant:
    program: Program
    shapes: Shapes
    hints: Arrays


class Variants:
    """Compiles an ONNX model for the arrays that it meets, and keeps the latest programs."""

    def __init__(self, model: OnnxModel, device: OpenDevice, priority: int, limit: int) -> None:
        self._model, self._device, self._priority = model, device, priority
        self._limit = 1 if model.state else limit
        self._kept: list[Variant] = []  # The latest first.
        self._deciding: set[str] = set()
        self._keeping = threading.Lock()
        self._compiling = threading.Lock()
        self.inputs = model.inputs
        self.has_state = bool(model.state)

    def find(self, arrays: Arrays) -> Program | None:
        with self._keeping:
            for variant in self._kept:
                if variant.program.takes(arrays):
                    self._kept = [variant, *(each for each in self._kept if each is not variant)]
                    return variant.program
        return None

    def obtain(self, arrays: Arrays) -> Program:
        """With no arrays: the latest program, or else one for the model's own shapes."""
        with self._compiling:
            return self.find(arrays) or self.keep(self.compile(arrays))

    def keep(self, variant: Variant) -> Program:
        with self._keeping:
            self._kept.insert(0, variant)
            dropped, self._kept = self._kept[self._limit :], self._kept[: self._limit]
        del dropped  # Releasing one can take time, which find() must not wait for.
        return variant.program

    def obtain_if_settled(self) -> Program | None:
        """None if only a run's arrays can tell how to compile the model."""
        try:
            return self.obtain({})
        except UnsettledError:
            return None

    @property
    def is_dynamic(self) -> bool:
        return any(t.shape is None or None in t.shape for t in self.inputs.values())

    def unknown_outputs(self) -> list[Tensor]:
        return [Tensor(name, None, None) for name in self._model.output_names]

    def save(self, path: Path) -> None:
        self.obtain({})
        latest = self._kept[0]
        is_anec = path.suffix.lower() in {".anec", ".ane"}
        file_format = _abi.ANE_FILE_ANEC if is_anec else _abi.ANE_FILE_ANEP
        blob = self._model.compile(latest.shapes, latest.hints, file_format)
        write_whole(path, blob.view(), self._model.files)

    def compile(self, arrays: Arrays) -> Variant:
        # Hints are part of the key on disk, so only inputs that decide a shape get one. Beside
        # state, a hint also says that a shape is one run's, and not the longest.
        shapes = {name: array.shape for name, array in arrays.items()}
        blob: Blob | None = None
        while blob is None:
            hints = {
                name: array.copy()
                for name, array in arrays.items()
                if self.has_state or name in self._deciding
            }
            try:
                blob = self._model.compile(shapes, hints)
            except UnsettledError as error:
                if error.value_of not in arrays or error.value_of in hints:
                    raise
                self._deciding.add(error.value_of)
        flags = _abi.ANE_PROGRAM_SHARE_WEIGHTS if self.is_dynamic and self._limit > 1 else 0
        load = runtime().ane_program_load_memory
        handle = _load(self._device, load, blob.address, blob.size, flags=flags)
        report = report_of(handle, self._device.name, blob.from_cache)
        program = Program(handle, report, self._priority, hints)
        if blob.warning:
            program.unshown.append(ModelWarning(blob.warning))
        return Variant(program, shapes, hints)
