# SPDX-License-Identifier: MIT
"""Whole .hwx files from Apple's compiler, through ane-run, the uAPI and the mock."""

import struct

import numpy as np
import pytest


@pytest.fixture
def hwx(shared):
    return shared / "apple-programs/hwx"


def row(*values):
    return np.resize(values, (1, 1, 1, 77))


def channels(values):
    return np.reshape(values, (1, -1, 1, 1))


@pytest.mark.parametrize(
    ("name", "inputs", "expected"),
    [
        ("relu", {"image": row(-2, 0, 1, 3)}, row(0, 0, 1, 3)),
        ("sigmoid", {"image": row(0, 1, 3)}, row(0.5, 0.73095703125, 0.95263671875)),
        (
            "sum",
            {"image": channels(range(64)), "image2": channels([0.5] * 64)},
            channels(range(64)) + 0.5,
        ),
        ("conv", {"image": channels([1, 2, 3])}, channels([12] * 3)),
        ("model", {"image": channels([1, 2, 3])}, channels([18] * 3)),
        ("gemm", {"image": channels(range(512))}, channels([0] * 512)),
        (
            "concat",
            {"input_0": channels([1] * 16384), "input_1": channels([2] * 16)},
            channels([1] * 16384 + [2] * 16),
        ),
    ],
)
def test_hwx(ane_run, ane_dump, hwx, name, inputs, expected):
    result = ane_run.infer(hwx / f"{name}.hwx", inputs)
    assert result.output.dtype == np.float16
    assert np.array_equal(result.output, expected)
    assert ane_dump.json(hwx / f"{name}.hwx")["entries"][0]["tasks"] == result.report["tasks"]


def test_hwx_that_is_damaged_or_for_another_chip(ane_run, hwx, tmp_path):
    whole = (hwx / "conv.hwx").read_bytes()
    for contents, cause in [
        (whole[:20], "truncated"),
        (whole[:2000], "truncated"),
        (whole[:0x4100], "truncated"),
        (whole[:8] + struct.pack("<I", 5) + whole[12:], "H13"),
        (whole[:36] + bytes(4) + whole[40:], "no size"),
    ]:
        (tmp_path / "m.hwx").write_bytes(contents)
        ane_run.refuses(tmp_path / "m.hwx", saying=["m.hwx", cause])
