# SPDX-License-Identifier: MIT
"""For the same convolution, each core's coefficient stream is byte for byte that of Apple's."""

import importlib
import re
import struct

import numpy as np
import pytest

from support.graph_builder import GraphBuilder

CASES = [
    "conv_k1_c64_n64_s8_bias0_relu",
    "conv_known_k1_c64_n128_s16_st2_g1_bias1_same",
    "conv_known_k3_c64_n128_s16_st1_g4_bias1_same",
    "conv_known_k3_c64_n64_s16_st1_g64_bias0_same",
    "conv_known_k3_c64_n64_s16_st2_g4_bias1_same",
    "conv_known_k3_c64_n64_s16_st2_g64_bias1_same",
    "conv_probe_k3_c64_n64_s1_st1_g1_bias1_same",
    "encoder_conv_idx_c1_n4_k3x3_s2_g1_bias1_same_tiny",
    "encoder_conv_idx_c256_n256_k3x3_s2_g256_bias1_same_dw2",
    "encoder_conv_pad_c4_n8_k3x3_s1_g1_bias0_p1111_sym",
]


def convolution_of(path, graph):
    def numbers(pattern):
        return [int(n) for n in re.search(pattern, graph).groups()]

    weights = {name: array.astype(np.float32) for name, array in np.load(path).items()}
    g = GraphBuilder()
    top, bottom, left, right = numbers(r"top (\d+) bottom (\d+) left (\d+) right (\d+)")
    y = g.Conv(
        g.input(*numbers(r"x\[(\d+),(\d+),(\d+),(\d+)\]")),
        weights["w"],
        weights.get("b"),
        strides=numbers(r"stride (\d+) (\d+)"),
        group=numbers(r"groups (\d+)")[0],
        pads=[top, left, bottom, right],
    )
    return g.model(y)


def first_task_streams(ane_dump, program):
    """What each core loads in the first task of an .anec file."""
    data = program.read_bytes()
    (constant_bytes,) = struct.unpack_from("<Q", data, 0x18)
    constants = data[-constant_bytes:]
    dma = ane_dump.json(program)["entries"][0]["segments"][0]["tasks"][0]["fields"]["kernel_dma"]
    streams = zip(dma["stream_enable"], dma["stream_base"], dma["stream_bytes"], strict=True)
    return [constants[base : base + size] for enabled, base, size in streams if enabled]


@pytest.mark.parametrize("name", CASES)
def test_streams(ane_compile, ane_dump, shared, tmp_path, monkeypatch, name):
    folder = shared / "apple-programs"
    monkeypatch.syspath_prepend(folder)
    trial = importlib.import_module("check").Trial(folder / "cases" / f"{name}.case")
    theirs, ours = tmp_path / "apple.anec", tmp_path / "ours.anec"
    theirs.write_bytes(trial.anec())
    model = convolution_of(folder / "cases" / f"{name}.weights.npz", trial.text)
    ane_compile(model, "-o", ours, "--no-rescale")
    expected = first_task_streams(ane_dump, theirs)
    assert expected
    assert first_task_streams(ane_dump, ours) == expected
