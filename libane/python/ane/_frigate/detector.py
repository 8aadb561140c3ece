# SPDX-License-Identifier: MIT
"""One model: compiles it off the event loop, runs frames, and reopens it after a device error."""

import asyncio
import time
from dataclasses import dataclass, field

import numpy as np

from .._errors import DeviceError, Error, InputError
from .._files import ModelFile
from .._model import Model
from .._tensors import Array, Arrays, Tensor, shape_text
from .decoding import decode
from .engine import choose_device
from .log import log
from .protocol import Frame

RETRY_SECONDS = 5.0
_MOST_SHAPES = 4
_SIZES = "orig_target_sizes"


@dataclass(frozen=True)
class _Failure:
    """Kept instead of the exception, whose traceback would grow each time it was raised."""

    reason: str
    is_final: bool
    time: float = field(default_factory=time.monotonic)

    def is_worth_retrying(self) -> bool:
        return not self.is_final and time.monotonic() - self.time >= RETRY_SECONDS

    def error(self) -> Error:
        return InputError(self.reason) if self.is_final else DeviceError(self.reason)


def _failure_of(error: Exception) -> _Failure:
    return _Failure(str(error) or repr(error), not isinstance(error, OSError | MemoryError))


def _picture_input(model: Model) -> Tensor:
    pictures = [tensor for tensor in model.inputs if tensor.name != _SIZES]
    if len(pictures) != 1:
        names = [tensor.name for tensor in model.inputs]
        raise InputError(f"its inputs are {names}, but Frigate gives only a picture and {_SIZES}")
    return pictures[0]


def _takes(picture: Tensor, frame: Frame) -> bool:
    # ane.Model would convert bytes to floats, but not scale them as the model expects.
    same_kind = np.dtype(picture.dtype).kind == frame.pixels.dtype.kind
    return same_kind and picture.takes(frame.pixels.shape)


class Detector:
    def __init__(self, contents: bytes, digest: str, device: str | None) -> None:
        self.contents, self.digest = contents, digest
        self.name: str | None = None
        self.has_opened = False
        self._device = device
        self._opening: asyncio.Future[Model | _Failure] | None = None
        self._last_fault: _Failure | None = None
        self._shapes: dict[tuple[int, ...], asyncio.Task[_Failure | None]] = {}

    def __str__(self) -> str:
        title = "the stored model" if self.name is None else f"the model {self.name!r}"
        return f"{title} ({self.digest[:12]})"

    def start_opening(self) -> asyncio.Future[Model | _Failure]:
        """Unless it is open, is being opened, or failed too recently or for good."""
        if self._opening and self._opening.done():
            last = self._opening.result()
            if isinstance(last, _Failure) and last.is_worth_retrying():
                self._opening = None
        if self._opening is None:
            self._shapes = {}
            self._opening = asyncio.create_task(asyncio.to_thread(self._open))
        return self._opening

    async def opened(self) -> Model:
        # The compilation outlasts a client that gives up, which will be back.
        outcome = await asyncio.shield(self.start_opening())
        if isinstance(outcome, _Failure):
            raise outcome.error()
        return outcome

    async def may_take(self, frame: Frame) -> bool:
        try:
            return _takes(_picture_input(await self.opened()), frame)
        except Error:
            return True

    async def detect(self, frame: Frame) -> Array:
        model = await self.opened()
        opening, picture = self._opening, _picture_input(model)
        if not _takes(picture, frame):
            raise InputError(
                f"it takes {picture.dtype} {shape_text(picture.shape or ())}, but the frame is "
                f"{frame.pixels.dtype} {shape_text(frame.pixels.shape)}; check Frigate's width, "
                "height, input_tensor and input_dtype"
            )
        inputs = {picture.name: frame.pixels}
        if len(model.inputs) > 1:
            inputs[_SIZES] = np.array([[frame.height, frame.width]], np.int64)
        try:
            if picture.shape != frame.pixels.shape:
                await self._compile_for(frame.pixels.shape, model, inputs)
            outputs = await model.run_async(inputs)
        except DeviceError as error:
            if self._opening is opening:
                self._close_after(_failure_of(error))
            raise
        return decode(frame.model_type, list(outputs.values()), frame.height, frame.width)

    def _close_after(self, fault: _Failure) -> None:
        """The driver may have been reloaded. A fault that recurs at once is given a rest."""
        self._opening = None
        if self._last_fault and not self._last_fault.is_worth_retrying():
            self._opening = asyncio.Future()
            self._opening.set_result(fault)
        self._last_fault = fault

    def _open(self) -> Model | _Failure:
        try:
            # A client with no access to the device must not get to submit its own descriptors.
            if ModelFile(self.contents).is_compiled:
                raise InputError("it is a compiled program; give Frigate the ONNX file")
            device = choose_device(self._device)
            # With no path, a model cannot name files of this machine as its external data.
            model = Model(self.contents, device=device, max_programs=_MOST_SHAPES)
            _picture_input(model)
            # This compiles a model whose only free dimension is the batch.
            if model.outputs[0].dtype is None:
                log(f"{self} has free dimensions, so its first frame will compile it")
            else:
                self._announce(model)
        except Exception as error:
            return _failure_of(error)
        self.has_opened = True
        return model

    async def _compile_for(self, shape: tuple[int, ...], model: Model, inputs: Arrays) -> None:
        """Once for a shape, however many frames wait for it, and even if it fails."""

        def first_run() -> _Failure | None:
            try:
                model.run(inputs)
                self._announce(model)
            except Exception as error:
                return _failure_of(error)
            return None

        if shape not in self._shapes:
            if len(self._shapes) >= _MOST_SHAPES:
                del self._shapes[next(iter(self._shapes))]
            self._shapes[shape] = asyncio.create_task(asyncio.to_thread(first_run))
        if failure := await asyncio.shield(self._shapes[shape]):
            raise failure.error()

    def _announce(self, model: Model) -> None:
        report = model.report
        log(
            f"{self} is ready on {report.device}{', from the cache' if report.from_cache else ''}: "
            f"{report.modelled_ms:.2f} ms modelled on the engine, and "
            f"{len(report.host_nodes)} nodes on the CPU"
        )
