# SPDX-License-Identifier: MIT
"""An .npy header that is nearly right is refused, rather than read in some other way."""

import struct

import pytest


@pytest.mark.parametrize(
    ("order", "shape", "cause"),
    [
        ("Trve", "1, 3, 5, 7", "header is damaged"),
        ("True", "1, " * 33, "the limit is 32"),
        ("False", "0, 9223372036854775807, 4", "the limit is 1073741824 elements"),
    ],
    ids=["neither order", "too many axes", "empty but vast"],
)
def test_header(ane_run, convolution, tmp_path, order, shape, cause):
    header = f"{{'descr': '<f4', 'fortran_order': {order}, 'shape': ({shape})}}\n".encode()
    path = tmp_path / "x.npy"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(420))
    ane_run.refuses(convolution.path, "-i", path, saying=["x.npy", cause])
