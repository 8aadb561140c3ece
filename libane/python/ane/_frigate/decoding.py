# SPDX-License-Identifier: MIT
"""Turns a model's outputs into Frigate's rows: class, score, top, left, bottom, right."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._errors import InputError
from .._tensors import Array, shape_text
from .protocol import ROWS

# Frigate's own.
_LEAST_SCORE = 0.4
_MOST_OVERLAP = 0.4
# YOLOv7's widths and heights by stride, which Frigate assumes of a model with several outputs.
_ANCHORS = {
    8: [(12, 16), (19, 36), (40, 28)],
    16: [(36, 75), (76, 55), (72, 146)],
    32: [(142, 110), (192, 243), (459, 401)],
}


class Candidates(NamedTuple):
    classes: Array
    scores: Array
    boxes: Array  # Left, top, right and bottom, as fractions of the picture.


class _Mismatch(Exception):
    """The outputs are not of the form that this describes."""


def _corners(centres: Array, sizes: Array) -> Array:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)


def _best_classes(scores: Array, boxes: Array) -> Candidates:
    best = scores.max(axis=1)
    likely = best > _LEAST_SCORE
    return Candidates(scores[likely].argmax(axis=1), best[likely], boxes[likely])


def _yolo(outputs: list[Array], height: int, width: int) -> Candidates:
    if len(outputs) > 1:
        return _anchored_yolo(outputs, height, width)
    table = outputs[0].squeeze()
    if table.ndim != 2 or min(table.shape) < 5:
        raise _Mismatch("[1, 4 + classes, boxes] or its transpose")
    if len(table) < table.shape[1]:
        table = table.T
    # An export with its own suppression has a score and a class where two scores would be.
    if table.shape[1] == 6 and table[:, 5].max() > 1.5:
        raise _Mismatch("scores from 0 to 1, and no suppression of its own")
    return _best_classes(
        table[:, 4:], _corners(table[:, :2], table[:, 2:4]) / ([width, height] * 2)
    )


def _cells(rows: int, columns: int) -> Array:
    """The x and y of each, row by row."""
    return np.indices((rows, columns), np.float32)[::-1].reshape(2, -1).T


def _anchored_yolo(outputs: list[Array], height: int, width: int) -> Candidates:
    strides = {(height // stride, width // stride): stride for stride in _ANCHORS}
    levels = []
    for output in outputs:
        match output.shape:
            case (1, n, rows, columns) if n % 3 == 0 and n > 15 and (rows, columns) in strides:
                stride = strides[rows, columns]
            case _:
                raise _Mismatch("one output, or [1, 3 * (5 + classes), H / s, W / s] for strides s")
        table = output.reshape(3, -1, rows * columns).transpose(0, 2, 1)
        centres = (2 * table[..., :2] - 0.5 + _cells(rows, columns)) * stride
        sizes = (2 * table[..., 2:4]) ** 2 * np.array(_ANCHORS[stride])[:, np.newaxis]
        boxes = (_corners(centres, sizes) / ([width, height] * 2)).clip(0, 1)
        scores = table[..., 4:5] * table[..., 5:]
        levels.append(_best_classes(np.concatenate(scores), np.concatenate(boxes)))
    return Candidates(*map(np.concatenate, zip(*levels, strict=True)))


@lru_cache(maxsize=8)
def _yolox_grid(height: int, width: int) -> tuple[Array, Array]:
    levels = {stride: _cells(height // stride, width // stride) for stride in (8, 16, 32)}
    strides = [np.full((len(cells), 1), stride, np.float32) for stride, cells in levels.items()]
    return np.concatenate(list(levels.values())), np.concatenate(strides)


def _yolox(outputs: list[Array], height: int, width: int) -> Candidates:
    cells, strides = _yolox_grid(height, width)
    if outputs[0].shape[:-1] != (1, len(cells)) or outputs[0].shape[-1] < 6:
        raise _Mismatch(f"[1, {len(cells)}, 5 + classes]")
    table = outputs[0][0]
    boxes = _corners(table[:, :2] + cells, np.exp(table[:, 2:4])) * strides
    return _best_classes(table[:, 4:5] * table[:, 5:], boxes / ([width, height] * 2))


def _rfdetr(outputs: list[Array], height: int, width: int) -> Candidates:
    match [output.shape for output in outputs]:
        case [(1, queries, 4), (1, scored, classes), *_] if queries == scored and classes > 1:
            boxes, logits = outputs[0][0], outputs[1][0]
        case _:
            raise _Mismatch("boxes [1, queries, 4] and logits [1, queries, 1 + classes]")
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return _best_classes(shares[:, 1:], _corners(boxes[:, :2], boxes[:, 2:]))


def _dfine(outputs: list[Array], height: int, width: int) -> Candidates:
    match [output.shape for output in outputs]:
        case [(1, labels), (1, boxes, 4), (1, scores), *_] if labels == boxes == scores:
            # The model has multiplied x and y by orig_target_sizes, in that input's order.
            return Candidates(outputs[0][0], outputs[2][0], outputs[1][0] / ([height, width] * 2))
    raise _Mismatch("labels [1, queries], boxes [1, queries, 4] and scores [1, queries]")


def _yolonas(outputs: list[Array], height: int, width: int) -> Candidates:
    table = outputs[0]
    if table.shape[1:] != (7,):
        raise _Mismatch("[boxes, 7], the flat format")
    return Candidates(table[:, 6], table[:, 5], table[:, 1:5] / ([width, height] * 2))


_DECODERS: dict[str, Callable[[list[Array], int, int], Candidates]] = {
    "yologeneric": _yolo,
    "yolox": _yolox,
    "yolonas": _yolonas,
    "rfdetr": _rfdetr,
    "dfine": _dfine,
}


def require_known(model_type: str) -> None:
    if model_type not in _DECODERS:
        raise InputError(
            f"the model type {model_type!r} is not supported; set Frigate's model_type to "
            "yolo-generic (sent as yologeneric), yolox, yolonas, rfdetr or dfine, with a model "
            "of that type"
        )


def _suppress(boxes: Array) -> list[int]:
    """Of boxes by falling score, those that overlap no better one, whatever its class."""
    low, high = boxes[:, :2], boxes[:, 2:]
    areas = (high - low).prod(axis=1)
    remaining = np.ones(len(boxes), bool)
    kept: list[int] = []
    while len(kept) < ROWS and remaining.any():
        kept.append(best := int(remaining.argmax()))
        sides = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0)
        shared = sides[:, 0] * sides[:, 1]
        remaining &= shared <= _MOST_OVERLAP * (areas + areas[best] - shared)
        remaining[best] = False
    return kept


@np.errstate(all="ignore")
def decode(model_type: str, outputs: list[Array], height: int, width: int) -> Array:
    try:
        floats = [np.asarray(output, np.float32) for output in outputs]
        classes, scores, boxes = _DECODERS[model_type](floats, height, width)
    except _Mismatch as form:
        shapes = ", ".join(shape_text(output.shape) for output in outputs)
        raise InputError(
            f"its outputs are {shapes}, but {model_type} has {form}; check Frigate's model_type"
        ) from None
    rows = np.column_stack([classes, scores, boxes[:, [1, 0, 3, 2]]]).astype(np.float32)
    # Frigate makes integers of these, and a NaN would end its camera's process.
    rows = rows[np.isfinite(rows).all(axis=1) & (scores > _LEAST_SCORE) & (classes >= 0)]
    rows = rows[np.argsort(-rows[:, 1], kind="stable")]
    # YOLO-NAS has suppressed its own.
    return rows[:ROWS] if model_type == "yolonas" else rows[_suppress(rows[:, 2:])]
