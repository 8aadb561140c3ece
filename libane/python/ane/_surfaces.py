# SPDX-License-Identifier: MIT
"""The shapes and strides in an .anec file's header, which the earlier stack's programs read.

The library decides where each tensor lies. It leaves out the strides of axes of length 1, so the
header's own row for that layout is looked up.
"""

from collections.abc import Iterator

import numpy as np

from . import _abi
from ._abi import TensorLayout
from ._files import ModelFile
from ._library import Handle, describe, runtime

Surfaces = tuple[tuple[int, ...], ...]

_TABLE_OFFSET = 0xA8
_FIRST_BAR = 4
_BAR_COUNT = 32


def _offset_of(layout: TensorLayout, element: int) -> int:
    offset = 0
    for axis in reversed(range(layout.rank)):
        element, index = divmod(element, layout.sizes[axis])
        offset += index * layout.strides[axis]
    return offset


def _describes(row: tuple[int, ...], shape: tuple[int, ...], layout: TensorLayout) -> bool:
    n, c, h, w, plane_stride, row_stride = row
    if row[:4] != shape:
        return False
    return 0 in shape or (
        (n * c == 1 or plane_stride == _offset_of(layout, h * w))
        and (h == 1 or row_stride == _offset_of(layout, w))
    )


def _ports(program: Handle) -> Iterator[tuple[tuple[int, ...], TensorLayout]]:
    entry = describe(_abi.EntryInfo, runtime().ane_program_describe_entry, program, 0)
    for kind, count in [("output", entry.output_count), ("input", entry.input_count)]:
        describe_port = getattr(runtime(), f"ane_program_describe_{kind}")
        locate_port = getattr(runtime(), f"ane_program_locate_{kind}")
        for index in range(count):
            info = describe(_abi.TensorInfo, describe_port, program, 0, index)
            layout = describe(TensorLayout, locate_port, program, 0, index)
            yield tuple(info.shape[: info.rank]), layout


def surfaces_of(file: ModelFile) -> Surfaces:
    """N, C, H, W, plane stride and row stride of each of the outputs and then the inputs."""
    c, contents = runtime(), (file.bytes.ctypes.data, file.bytes.size)
    program = Handle(c.ane_program_release, c.ane_program_load_memory, None, *contents, None)
    table = np.frombuffer(file.bytes, "<i8", _BAR_COUNT * 6, _TABLE_OFFSET).reshape(-1, 6)
    rows = [tuple(row) for row in table[_FIRST_BAR:].tolist()]
    found = []
    for shape, layout in _ports(program):
        found.append(next(row for row in rows if _describes(row, shape, layout)))
        rows.remove(found[-1])
    return tuple(found)
