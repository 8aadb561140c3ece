# SPDX-License-Identifier: MIT
"""The public face of a model."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from numpy.typing import ArrayLike

from . import _abi
from ._compiler import OnnxModel, Restrictions, Settings
from ._devices import OpenDevice, numbered_engine
from ._errors import Error, InputError, ModelWarning
from ._files import Contents, Location, ModelFile
from ._instance import Instance
from ._library import c_integer
from ._program import Program
from ._programs import Variants, load_file
from ._report import Report
from ._session import Session, take_warnings
from ._surfaces import Surfaces, surfaces_of
from ._tensors import Array, Arrays, Tensor
from ._waiting import finish, finish_async


def _show(found: Iterable[Warning]) -> None:
    """Each once, as coming from the code that called the method that calls this."""
    for warning in {str(each): each for each in found}.values():
        warnings.warn(warning, stacklevel=3)


class Model:
    """An ONNX model or a compiled program, on a device. Any number of threads may use it."""

    __module__ = "ane"

    def __init__(
        self,
        path: Location | Contents,
        dev_id: int = 0,
        lib_path: Location | None = None,
        *,
        device: Location | None = None,
        threads: int = 0,
        priority: int = 0,
        shapes: Mapping[str, Sequence[int]] | None = None,
        constants: Mapping[str, ArrayLike] | None = None,
        state: Mapping[str, str] | None = None,
        context: int = 0,
        buckets: Sequence[int] = (),
        calibration: Mapping[str, ArrayLike] | None = None,
        weights: Literal["fp16", "int8", "palette4"] = "fp16",
        rescale: bool = True,
        no_host: bool = False,
        attested_only: bool = False,
        cache: bool | Location = True,
        max_programs: int = 8,
    ) -> None:
        """Open a file, or its contents, and compile it unless only a run can tell its shapes.

        The keywords are the options of ane-run. `cache` is False or a directory to turn off or
        move the cache on disk, and `max_programs` is how many shapes stay compiled in memory.
        `dev_id` and `lib_path` are the earlier stack's: an engine's number, and unused.
        """
        self._session: Session | None = None
        self._process = os.getpid()
        self._surfaces: Surfaces | None = None
        settings = Settings(
            shapes=dict(shapes or {}),
            constants=dict(constants or {}),
            state=dict(state or {}),
            context=context,
            buckets=tuple(buckets),
            calibration=dict(calibration or {}),
            weights=weights,
            rescale=rescale,
        )
        limits = Restrictions(no_host, attested_only)
        priority = c_integer("priority", priority, least=-(1 << 63))
        max_programs = c_integer("max_programs", max_programs, least=1)
        file = ModelFile(path)
        if c_integer("dev_id", dev_id) and device is None:
            device = numbered_engine(dev_id)
        opened = OpenDevice(None if device is None else os.fspath(device), threads)
        self._device = opened.name
        found = opened.warnings

        programs: Program | Variants
        if file.is_compiled:
            programs = load_file(file, opened, limits, priority)
            for name in settings.given():
                found.append(ModelWarning(f"{name} has no effect on a compiled program"))
            if file.format == _abi.ANE_FILE_ANEC:
                self._surfaces = surfaces_of(file)
        else:
            model = OnnxModel(file, settings, limits, cache)
            del file  # Compiling needs the memory.
            programs = Variants(model, opened, priority, max_programs)
            if programs.has_state or not programs.is_dynamic:
                programs.obtain_if_settled()
        self._session = Session(programs)
        program = self._session.latest()
        _show(found + (take_warnings(program) if program else []))

    def run(
        self, inputs: Mapping[str, ArrayLike] | Array, outputs: Iterable[str] | None = None
    ) -> Arrays:
        """Give new arrays by name: the `outputs`, or all but state in the model's order.

        A model with one input also takes a bare array.
        """
        found: list[Warning] = []
        try:
            return finish(self._open().run(inputs, outputs, found, on_loop=False))
        finally:
            _show(found)

    async def run_async(
        self, inputs: Mapping[str, ArrayLike] | Array, outputs: Iterable[str] | None = None
    ) -> Arrays:
        """As run(), on asyncio's loop. Leave the arrays alone until it ends."""
        found: list[Warning] = []
        try:
            return await finish_async(self._open().run(inputs, outputs, found, on_loop=True))
        finally:
            _show(found)

    @property
    def device(self) -> str:
        """The path of the engine's device node, or the mock's name."""
        return self._device

    @property
    def inputs(self) -> list[Tensor]:
        session = self._open()
        program = session.latest() if session.programs.has_state else None
        compiled = program.inputs if program else {}
        return [compiled.get(name, tensor) for name, tensor in session.programs.inputs.items()]

    @property
    def outputs(self) -> list[Tensor]:
        """Those of the latest run's shapes, or before any run, of the model's own."""
        programs = self._open().programs
        if isinstance(programs, Program):
            return list(programs.outputs.values())
        program = programs.find({}) or programs.obtain_if_settled()
        return list(program.outputs.values()) if program else programs.unknown_outputs()

    @property
    def report(self) -> Report:
        """Likewise of the latest run's shapes."""
        programs = self._open().programs
        if isinstance(programs, Program):
            return programs.report
        return (programs.find({}) or programs.obtain({})).report

    def save(self, path: Location) -> None:
        """Write the program that `report` describes: as .anec if the name says so, or .anep."""
        programs = self._open().programs
        if isinstance(programs, Program):
            raise InputError("the model came from a compiled program; copy that file")
        programs.save(Path(path))

    def reset(self) -> None:
        """Set state back to zeros, and empty state that grows."""
        session = self._open()
        if session.programs.has_state:
            finish(session.on_state(session.reset))

    def rewind(self, length: int) -> None:
        """Keep only the first `length` tokens of state that grows."""
        length = c_integer("length", length)
        session = self._with_state()
        if length and session.latest() is None:
            raise InputError(f"the state holds 0 tokens, so it cannot go back to {length}")
        finish(session.on_state(lambda instance: instance.rewind(length)))

    @property
    def state_length(self) -> int:
        """The tokens in state that grows, and 0 for any other model."""
        session = self._open()
        program = session.latest()
        if program is None or not program.report.context:
            return 0
        return finish(session.on_state(Instance.state_length)) or 0

    def close(self) -> None:
        """Free the device's memory, as soon as the runs in progress have ended."""
        self._session = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("an ane.Model cannot be pickled or copied; open the file again")

    def _open(self) -> Session:
        session = self._session
        if self._process != os.getpid():
            raise Error("this model was opened before a fork; open it again in this process")
        if session is None:
            raise InputError("the model is closed")
        return session

    def _with_state(self) -> Session:
        session = self._open()
        if not session.programs.has_state:
            raise InputError("the model has no state; name it with state=")
        return session

    # The interface of the earlier Linux stack.

    def predict(self, inarrs: Sequence[ArrayLike]) -> list[Array]:
        """As run(), with lists in the model's order."""
        session = self._open()
        names = list(session.programs.inputs)
        if len(inarrs) != len(names):
            raise InputError(f"the model takes a list of {len(names)} arrays, not {len(inarrs)}")
        found: list[Warning] = []
        inputs = dict(zip(names, inarrs, strict=True))
        try:
            return list(finish(session.run(inputs, None, found, on_loop=False)).values())
        finally:
            _show(found)

    @property
    def src_count(self) -> int:
        return len(self.inputs)

    @property
    def dst_count(self) -> int:
        return len(self.outputs)

    @property
    def src_nchw(self) -> Surfaces:
        """For each input of an .anec file: N, C, H, W, and the bytes in a plane and a row."""
        return self._all_surfaces()[self.dst_count :]

    @property
    def dst_nchw(self) -> Surfaces:
        return self._all_surfaces()[: self.dst_count]

    def _all_surfaces(self) -> Surfaces:
        if self._surfaces is None:
            raise AttributeError("only an .anec file has NCHW surfaces; see inputs and outputs")
        return self._surfaces
