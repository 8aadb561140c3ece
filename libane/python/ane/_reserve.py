# SPDX-License-Identifier: MIT
"""Under ANE_ORT=1, repeats on the CPU a run that has gone wrong on our provider."""

import os
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import printable
from .onnxruntime import PROVIDER

_REMEMBERED_SHAPES = 256


def warn(model: object, text: str) -> None:
    """Not through `warnings`, which a program may have made fatal."""
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else "a model in memory"
    print(printable(f"ane: warning: {name} {' '.join(text.split())}"), file=sys.stderr)


def cause_of(error: Exception) -> str:
    """Less the place in ONNX Runtime's source."""
    return re.split(r"Status Message: |\[ONNXRuntimeError\] : \d+ : \w+ : ", str(error))[-1]


def _are_finite(outputs: list[Any]) -> bool:
    floats = (each for each in outputs if isinstance(each, np.ndarray) and each.dtype.kind == "f")
    return all(np.isfinite(each).all() for each in floats)


def _identity(model: object) -> object:
    try:
        status = model.stat() if isinstance(model, Path) else None
    except OSError:
        return None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)


class Reserve:
    """A session on the CPU alone. It is opened when a run first goes wrong on ours."""

    def __init__(self, model: object, open_session: Callable[[object], Any]) -> None:
        self._model = Path(model).absolute() if isinstance(model, str | os.PathLike) else model
        self._open, self._identity = open_session, _identity(self._model)
        self._session: Any = None
        self._opening = threading.Lock()
        self._refused: deque[object] = deque(maxlen=_REMEMBERED_SHAPES)

    def run(self, feed: Mapping[str, Any], ours: Any, call: Callable[[Any], Any]) -> Any:
        shapes = {name: getattr(value, "shape", None) for name, value in feed.items()}
        if shapes in self._refused.copy():
            return call(self._session)
        try:
            outputs = call(ours)
        except Exception as error:
            if PROVIDER not in str(error):
                raise
            cause = cause_of(error)
            if not self._can_step_in(cause):
                error.add_note(f"The CPU cannot take over, as {self._model} has changed.")
                raise
        else:
            cause = "an output is not finite, as after an overflow of fp16"
            if _are_finite(outputs) or not self._can_step_in(cause):
                return outputs
        outputs = call(self._session)
        # Compiling would fail again, whereas a device may recover.
        if " cannot take " in cause:
            self._refused.append(shapes)
        return outputs

    def _can_step_in(self, cause: str) -> bool:
        with self._opening:
            if self._session is None and _identity(self._model) == self._identity:
                warn(self._model, f"runs on the CPU whenever the engine cannot, as now: {cause}")
                self._session = self._open(self._model)
            return self._session is not None
