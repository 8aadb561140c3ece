# SPDX-License-Identifier: MIT
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import onnxruntime as onnxruntime

__all__ = [
    "Device",
    "DeviceError",
    "Error",
    "HostNode",
    "InputError",
    "MockWarning",
    "Model",
    "ModelWarning",
    "PrecisionWarning",
    "Report",
    "Tensor",
    "__version__",
    "devices",
    "model",
    "onnxruntime",
    "shim_path",
]

_Path: TypeAlias = str | os.PathLike[str]
_Inputs: TypeAlias = Mapping[str, ArrayLike] | NDArray[Any]

__version__: str

class Error(RuntimeError): ...
class InputError(Error, ValueError): ...
class DeviceError(Error, OSError): ...
class ModelWarning(UserWarning): ...
class MockWarning(ModelWarning): ...
class PrecisionWarning(ModelWarning): ...

@dataclass(frozen=True)
class Device:
    name: str
    problem: str | None

@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int | None, ...] | None
    is_state: bool = False
    def takes(self, shape: tuple[int, ...]) -> bool: ...

@dataclass(frozen=True)
class HostNode:
    name: str
    op: str
    reason: str

@dataclass(frozen=True)
class Report:
    device: str
    from_cache: bool
    tasks: int
    unattested_tasks: int
    dram_bytes: int
    modelled_ms: float
    context: int
    host_nodes: tuple[HostNode, ...]
    warnings: tuple[str, ...]

class Model:
    def __init__(
        self,
        path: _Path | bytes | bytearray | memoryview,
        dev_id: int = 0,
        lib_path: _Path | None = None,
        *,
        device: _Path | None = None,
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
        cache: bool | _Path = True,
        max_programs: int = 8,
    ) -> None: ...
    def run(
        self, inputs: _Inputs, outputs: Iterable[str] | None = None
    ) -> dict[str, NDArray[Any]]: ...
    async def run_async(
        self, inputs: _Inputs, outputs: Iterable[str] | None = None
    ) -> dict[str, NDArray[Any]]: ...
    @property
    def device(self) -> str: ...
    @property
    def inputs(self) -> list[Tensor]: ...
    @property
    def outputs(self) -> list[Tensor]: ...
    @property
    def report(self) -> Report: ...
    def save(self, path: _Path) -> None: ...
    def reset(self) -> None: ...
    def rewind(self, length: int) -> None: ...
    @property
    def state_length(self) -> int: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
    def predict(self, inarrs: Sequence[ArrayLike]) -> list[NDArray[Any]]: ...
    @property
    def src_count(self) -> int: ...
    @property
    def dst_count(self) -> int: ...
    @property
    def src_nchw(self) -> tuple[tuple[int, ...], ...]: ...
    @property
    def dst_nchw(self) -> tuple[tuple[int, ...], ...]: ...

model = Model

def devices() -> list[Device]: ...
def shim_path() -> str: ...
