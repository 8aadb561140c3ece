# SPDX-License-Identifier: MIT
"""The messages of frigate/detectors/plugins/zmq_ipc.py."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._errors import InputError
from .._tensors import Array

ROWS = 20
_LONGEST_HEADER = 4096
_LONGEST_SIDE = 4096

Reply = list[bytes]


@dataclass(frozen=True)
class Enquiry:
    """Asks whether the model of this name is here."""

    name: str


@dataclass(frozen=True)
class Upload:
    name: str
    contents: memoryview


@dataclass(frozen=True)
class Frame:
    pixels: Array
    model_type: str
    height: int
    width: int


def parse(parts: Sequence[memoryview]) -> Enquiry | Upload | Frame:
    header = _header(parts)
    if header.get("model_request"):
        return Enquiry(_text(header, "model_name"))
    if len(parts) != 2:
        raise InputError(f"a model or a frame comes in 2 parts, not {len(parts)}")
    if header.get("model_data"):
        return Upload(_text(header, "model_name"), parts[1])
    return _frame(header, parts[1])


def _header(parts: Sequence[memoryview]) -> dict[str, Any]:
    try:
        header = json.loads(bytes(parts[0])) if len(parts[0]) <= _LONGEST_HEADER else None
    except (IndexError, ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise InputError(f"the header is not a JSON object of at most {_LONGEST_HEADER} bytes")
    return header


def _text(header: dict[str, Any], key: str) -> str:
    if not isinstance(value := header.get(key), str):
        raise InputError(f"the header has no string {key!r}")
    return value


def _frame(header: dict[str, Any], data: memoryview) -> Frame:
    if (dtype := _text(header, "dtype")) not in ("uint8", "float32"):
        raise InputError(f"a frame is uint8 or float32, not {dtype!r}")
    height, width = _picture_size(shape := header.get("shape", []))
    if len(data) != (size := math.prod(shape) * np.dtype(dtype).itemsize):
        raise InputError(f"a {dtype} frame of {shape} has {size} bytes, not {len(data)}")
    # ZeroMQ leaves a small message wherever it lay in the stream.
    pixels = np.require(np.frombuffer(data, dtype).reshape(shape), requirements="A")
    return Frame(pixels, _text(header, "model_type"), height, width)


def _picture_size(shape: object) -> tuple[int, int]:
    if isinstance(shape, list) and all(type(n) is int and 0 < n <= _LONGEST_SIDE for n in shape):
        match shape:
            # Frigate's input_tensor: nchw, nhwc, hwnc and hwcn.
            case [1, 3, h, w] | [1, h, w, 3] | [h, w, 1, 3] | [h, w, 3, 1]:
                return h, w
    raise InputError(
        f"the shape {shape!r} is not one picture of 3 colours, at most {_LONGEST_SIDE} on a side"
    )


def _json(**fields: object) -> bytes:
    return json.dumps(fields).encode()


def ask_for_model() -> Reply:
    return [_json(model_available=False, model_loaded=False)]


def model_accepted() -> Reply:
    return [_json(model_saved=True, model_loaded=True)]


def model_refused(reason: str) -> Reply:
    return [_json(model_saved=False, model_loaded=False, error=reason)]


def detections(rows: Array) -> Reply:
    padded = np.zeros((ROWS, 6), "<f4")
    padded[: len(rows)] = rows
    return [padded.tobytes()]


def failure(reason: str) -> Reply:
    """Frigate takes it for no objects or, in a handshake, for a failure."""
    return [_json(shape=[ROWS, 6], dtype="float32", error=reason), bytes(ROWS * 6 * 4)]
