# SPDX-License-Identifier: MIT
"""Calls into the two libraries. ctypes releases the GIL for each."""

import ctypes
import operator
import os
from collections.abc import Callable
from functools import cache
from typing import Any, SupportsIndex, TypeVar

from . import _abi
from ._errors import DeviceError, Error, InputError, with_keywords
from ._locations import locate

Info = TypeVar("Info", bound=_abi.Sized)

_EXCEPTIONS = {_abi.ANE_ERROR_INPUT: InputError, _abi.ANE_ERROR_SYSTEM: DeviceError}


def _raise_failure(error: _abi.Failure, *_call: object) -> None:
    if not error:
        return
    library = runtime()
    kind, message = library.ane_error_get_kind(error), text(library.ane_error_get_message(error))
    library.ane_error_release(error)
    raise _EXCEPTIONS.get(kind, Error)(with_keywords(message))


def _load(name: str, prototypes: _abi.Prototypes) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(locate("libraries", name)))
        functions: dict[str, Any] = {symbol: getattr(library, symbol) for symbol in prototypes}
    except (OSError, AttributeError) as error:
        raise Error(
            f"cannot load {name}: {error}; install the distribution's package for that library, "
            "or build this package on this system"
        ) from None
    for symbol, function in functions.items():
        function.restype, *function.argtypes = prototypes[symbol]
        if function.restype is _abi.Failure:
            function.errcheck = _raise_failure
    return library


@cache
def runtime() -> ctypes.CDLL:
    return _load("libane.so.0", _abi.RUNTIME)


@cache
def compiler() -> ctypes.CDLL:
    """Loaded only for an ONNX model, since it needs protobuf."""
    runtime()
    return _load("libane-compiler.so.0", _abi.COMPILER)


class Handle:
    """Owns what `create` makes. A call that takes it keeps it alive, so no thread can lose it."""

    _process = 0  # Ctrl-C may cut __init__ short.

    def __init__(
        self,
        release: Callable[[object], None],
        create: Callable[..., None] | None = None,
        *arguments: object,
    ) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        self._release = release
        self._process = os.getpid()
        if create:
            self.fill(create, *arguments)

    def __bool__(self) -> bool:
        return bool(self._as_parameter_)

    def fill(self, create: Callable[..., None], *arguments: object) -> None:
        create(*arguments, self._as_parameter_)

    def __del__(self, getpid: Callable[[], int] = os.getpid) -> None:
        # After a fork the device is still the parent's, and the threads to join are gone.
        if self._process == getpid():
            self._release(self._as_parameter_)


def describe(kind: type[Info], function: Callable[..., None], *arguments: object) -> Info:
    """Its strings last only as long as the handle among the arguments."""
    info = kind()
    function(*arguments, info)
    return info


def text(string: bytes | None) -> str:
    return (string or b"").decode(errors="surrogateescape")


def c_string(string: str) -> bytes:
    if not isinstance(string, str):
        raise TypeError(f"expected a string, not {string!r}")
    if "\0" in string:
        raise InputError(f"{string!r} has a NUL character in it")
    return string.encode(errors="surrogateescape")


def c_integer(name: str, value: SupportsIndex, least: int = 0) -> int:
    """ctypes would let a number that is out of range wrap around."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is a whole number, not {value!r}") from None
    if not least <= number < 1 << 63:
        raise InputError(f"{name} cannot be {number}")
    return number
