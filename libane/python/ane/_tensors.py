# SPDX-License-Identifier: MIT
"""Describes inputs and outputs, and makes a caller's arrays fit them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._errors import InputError
from ._library import runtime, text

Array = NDArray[Any]
Arrays = dict[str, Array]

_TYPE_NUMBER_LIMIT = 32
_FLOAT32_MAX = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Tensor:
    """An input or an output. None stands for what is not known before a run."""

    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int | None, ...] | None
    is_state: bool = False

    def takes(self, shape: tuple[int, ...]) -> bool:
        return self.shape is None or (
            len(shape) == len(self.shape)
            and all(wanted in (None, size) for size, wanted in zip(shape, self.shape, strict=True))
        )


@cache
def type_numbers() -> dict[np.dtype[Any], int]:
    names = {number: runtime().ane_type_name(number) for number in range(_TYPE_NUMBER_LIMIT)}
    return {np.dtype(text(name)): number for number, name in names.items() if name}


def tensor_of(info: _abi.TensorInfo) -> Tensor:
    shape = [size if size >= 0 else None for size in info.shape[: info.rank]]
    if info.flags & _abi.ANE_TENSOR_VARIES:
        shape[info.varying_axis] = None
    return Tensor(
        text(info.name),
        np.dtype(text(runtime().ane_type_name(info.type))),
        None if info.flags & _abi.ANE_TENSOR_UNKNOWN_RANK else tuple(shape),
        bool(info.flags & _abi.ANE_TENSOR_STATE),
    )


def shape_text(shape: Iterable[int | None]) -> str:
    return f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


def named(tensors: Mapping[str, Tensor], name: str, kind: str = "input") -> Tensor:
    if name not in tensors:
        names = ", ".join(map(repr, tensors)) or "none"
        raise InputError(f"there is no {kind} {name!r}; the {kind}s are {names}")
    return tensors[name]


def require(arrays: Arrays, names: Iterable[str]) -> None:
    if missing := [repr(name) for name in names if name not in arrays]:
        raise InputError(f"no array was given for input {', '.join(missing)}")


def dense(value: ArrayLike, tensor: Tensor) -> Array:
    """The same numbers in row-major order, in a type that the library reads."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"input {tensor.name!r} is not an array: {error}") from None
    dtype = array.dtype.newbyteorder("=")
    if dtype not in type_numbers():
        # Such as longdouble and bfloat16.
        if dtype.kind != "f" and not np.can_cast(dtype, np.float64):
            raise InputError(f"input {tensor.name!r} takes real numbers, not {array.dtype}")
        dtype = np.dtype(np.float64)
    array = np.asarray(array, dtype, order="C")
    _check_values(array, tensor)
    return array


def _check_values(array: Array, tensor: Tensor) -> None:
    """Rounding to a float is expected, but an integer input must get exactly what was meant."""
    if tensor.dtype is not None and tensor.dtype.kind != "f" and array.dtype != tensor.dtype:
        with np.errstate(invalid="ignore"):
            changed = array[array.astype(tensor.dtype) != array]
        if changed.size:
            raise InputError(
                f"input {tensor.name!r} is {tensor.dtype}, which cannot hold the array's value "
                f"{changed[0]}"
            )
    elif array.dtype == np.float64 and not is_within(array, _FLOAT32_MAX):
        huge = array[np.isfinite(array) & (abs(array) > _FLOAT32_MAX)]
        if huge.size:
            raise InputError(
                f"input {tensor.name!r} has the value {huge[0]:g}, and nothing here computes "
                "beyond float32's range; scale the input down"
            )


def is_within(array: Array, limit: float) -> bool:
    """False also for a NaN. The limit is at least fp16's."""
    if array.size == 0:
        return True
    if array.dtype == np.float16:
        # NumPy compares fp16 slowly, and only an exponent of all ones is out of range.
        return bool((array.view(np.uint16) & 0x7C00).max() != 0x7C00)
    return -limit <= float(array.min()) and float(array.max()) <= limit


def fitted(array: Array, tensor: Tensor) -> Array:
    """Add or drop leading axes of 1, as ane-run does."""
    if tensor.shape is None or tensor.takes(array.shape):
        return array
    shape = (1,) * (len(tensor.shape) - array.ndim) + array.shape
    while len(shape) > len(tensor.shape) and shape[0] == 1:
        shape = shape[1:]
    if not tensor.takes(shape):
        raise InputError(
            f"the array has shape {shape_text(array.shape)}, but input {tensor.name!r} takes "
            f"{shape_text(tensor.shape)}; reshape or transpose it"
        )
    return array.reshape(shape)


def prepared(values: Mapping[str, ArrayLike], tensors: Mapping[str, Tensor]) -> Arrays:
    return {
        name: fitted(dense(value, named(tensors, name)), tensors[name])
        for name, value in values.items()
    }
