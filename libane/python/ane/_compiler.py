# SPDX-License-Identifier: MIT
"""An ONNX model, and the settings with which to compile it."""

import ctypes
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from numpy.typing import ArrayLike

from . import _abi
from ._errors import InputError, UnsettledError
from ._files import Location, ModelFile
from ._library import Handle, c_integer, c_string, compiler, describe, text
from ._tensors import Array, Arrays, dense, named, prepared, tensor_of, type_numbers

Shapes = dict[str, tuple[int, ...]]

_WEIGHT_FORMATS = {
    "fp16": _abi.ANE_WEIGHTS_FP16,
    "int8": _abi.ANE_WEIGHTS_INT8,
    "palette4": _abi.ANE_WEIGHTS_PALETTE4,
}


@dataclass(frozen=True)
class Settings:
    """The arguments of ane.Model that only a compiler can use."""

    shapes: Mapping[str, Sequence[int]] = field(default_factory=dict)
    constants: Mapping[str, ArrayLike] = field(default_factory=dict)
    state: Mapping[str, str] = field(default_factory=dict)
    context: int = 0
    buckets: tuple[int, ...] = ()
    calibration: Mapping[str, ArrayLike] = field(default_factory=dict)
    weights: str = "fp16"
    rescale: bool = True

    def given(self) -> list[str]:
        usual = Settings()
        return [f.name for f in fields(self) if getattr(self, f.name) != getattr(usual, f.name)]


@dataclass(frozen=True)
class Restrictions:
    """Those that a compiled program can be held to as well."""

    no_host: bool
    attested_only: bool


def _sizes(values: Sequence[int]) -> "ctypes.Array[ctypes.c_int64]":
    return (ctypes.c_int64 * len(values))(*values)


def _c_array(array: Array) -> _abi.Array:
    return _abi.Array(
        type=type_numbers()[array.dtype],
        rank=array.ndim,
        shape=_sizes(array.shape),
        data=array.ctypes.data,
        bytes=array.nbytes,
    )


def _options(settings: Settings, limits: Restrictions, cache: bool | Location) -> _abi.Sized:
    if settings.weights not in _WEIGHT_FORMATS:
        choices = ", ".join(map(repr, _WEIGHT_FORMATS))
        raise InputError(f"weights is one of {choices}, not {settings.weights!r}")
    directory = Path(cache).expanduser().absolute() if cache and cache is not True else None
    return _abi.CompileOptions(
        host_use=_abi.ANE_HOST_NEVER if limits.no_host else _abi.ANE_HOST_AS_NEEDED,
        flags=(_abi.ANE_COMPILE_ATTESTED_ONLY if limits.attested_only else 0)
        | (0 if settings.rescale else _abi.ANE_COMPILE_NO_RESCALE)
        | (_abi.ANE_COMPILE_CACHED if cache else 0),
        weights=_WEIGHT_FORMATS[settings.weights],
        context=c_integer("context", settings.context),
        bucket_count=len(settings.buckets),
        buckets=_sizes([c_integer("a bucket", length) for length in settings.buckets]),
        cache_directory=directory and c_string(str(directory)),
    )


def _version_of(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


class Blob:
    """The contents of a program's file."""

    def __init__(self, request: Handle, options: _abi.Sized) -> None:
        c = compiler()
        self._handle = Handle(c.ane_blob_release, c.ane_compiler_compile, request, options)
        self.address: int = c.ane_blob_data(self._handle)
        self.size: int = c.ane_blob_size(self._handle)
        info = describe(_abi.BlobInfo, c.ane_blob_describe, self._handle)
        self.from_cache, self.warning = bool(info.from_cache), text(info.warning)

    def view(self) -> memoryview:
        """It lasts as long as this object."""
        return memoryview((ctypes.c_ubyte * self.size).from_address(self.address))


class OnnxModel:
    def __init__(
        self, file: ModelFile, settings: Settings, limits: Restrictions, cache: bool | Location
    ) -> None:
        c = compiler()
        self._options = _options(settings, limits, cache)
        self._handle = Handle(
            c.ane_model_release,
            c.ane_model_open_memory,
            file.bytes.ctypes.data,
            file.bytes.size,
            _abi.ModelOptions(path=file.path or None),
        )
        declared = {}
        for index in range(c.ane_model_input_count(self._handle)):
            info = describe(_abi.TensorInfo, c.ane_model_describe_input, self._handle, index)
            declared[text(info.name)] = tensor_of(info)
        self.output_names = self._strings(c.ane_model_output_name)
        data_files = [Path(name) for name in self._strings(c.ane_model_data_file)]
        self._data_versions = {path: _version_of(path) for path in data_files}
        self.files = [Path(os.fsdecode(file.path)).absolute(), *data_files] if file.path else []

        self.state = dict(settings.state)
        self._shapes = {
            named(declared, name).name: tuple(
                c_integer("a dimension in shapes=", size) for size in shape
            )
            for name, shape in settings.shapes.items()
        }
        # Later compilations must not see the caller's changes to these.
        self._constants = {n: a.copy() for n, a in prepared(settings.constants, declared).items()}
        self._samples = {
            name: dense(samples, named(declared, name)).copy()
            for name, samples in settings.calibration.items()
        }
        # With state that grows, a shape gives the batch or the context, and not each run's input.
        if not self.state:
            declared |= {n: replace(declared[n], shape=shape) for n, shape in self._shapes.items()}
        self.inputs = {n: tensor for n, tensor in declared.items() if n not in self._constants}

    def _strings(self, function: Callable[[Handle, int], bytes | None]) -> list[str]:
        strings = (function(self._handle, index) for index in itertools.count())
        return [text(s) for s in itertools.takewhile(lambda s: s is not None, strings)]

    def compile(self, shapes: Shapes, hints: Arrays, file_format: int = _abi.ANE_FILE_ANEP) -> Blob:
        c = compiler()
        request = Handle(c.ane_compiler_release, c.ane_compiler_create, self._handle)
        for name, shape in (shapes | self._shapes).items():
            c.ane_compiler_set_shape(request, c_string(name), _sizes(shape), len(shape))
        for function, arrays in [
            (c.ane_compiler_set_constant, self._constants),
            (c.ane_compiler_add_samples, self._samples),
            (c.ane_compiler_set_hint, hints),
        ]:
            for name, array in arrays.items():
                function(request, c_string(name), _c_array(array))
        for past, present in self.state.items():
            c.ane_compiler_add_state(request, c_string(past), c_string(present))
        options = _abi.CompileOptions.from_buffer_copy(self._options)
        missing = _abi.MissingInfo()
        options.format, options.missing = file_format, ctypes.pointer(missing)
        try:
            blob = Blob(request, options)
        except InputError as error:
            if missing.shape_of is None and missing.value_of is None:
                raise
            unsettled = UnsettledError(*error.args)
            unsettled.value_of = text(missing.value_of)
            raise unsettled from None
        self._refuse_changed_data()
        return blob

    def _refuse_changed_data(self) -> None:
        """Each compilation reads the data files anew, and all must see the same weights."""
        for path, version in self._data_versions.items():
            if _version_of(path) != version:
                raise InputError(f"{path} has changed since the model was opened; open it again")
