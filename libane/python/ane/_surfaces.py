# SPDX-License-Identifier: MIT
"""The shapes and strides in an .anec file's header, which the earlier stack's programs read."""

from collections.abc import Iterable

import numpy as np

from ._files import ModelFile
from ._tensors import Tensor

Surfaces = tuple[tuple[int, ...], ...]

_TABLE_OFFSET = 0xA8
_FIRST_BAR = 4
_BAR_COUNT = 32


def surfaces_of(file: ModelFile, tensors: Iterable[Tensor]) -> Surfaces:
    """N, C, H, W, plane stride and row stride of each of the outputs and then the inputs."""
    table = np.frombuffer(file.bytes, "<u8", _BAR_COUNT * 6, _TABLE_OFFSET).reshape(-1, 6)
    rows = [tuple(row) for row in table[_FIRST_BAR:].tolist()]
    # That is the order of the rows, except in files converted from Apple's later compilers.
    found = []
    for tensor in tensors:
        index = next((i for i, row in enumerate(rows) if row[:4] == tensor.shape), 0)
        found.append(rows.pop(index))
    return tuple(found)
