# SPDX-License-Identifier: MIT
"""Makes the programs in programs/, each with its inputs and the outputs that it gave."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import onnx

from models.decoder_figures import reference_outputs
from models.seeded_decoder import STATE, VOCABULARY, Style, seeded_decoder
from support.commands import Runner, Tool
from support.graph_builder import GraphBuilder
from support.paths import BUILD
from support.reference import assert_close, run_reference

FOLDER = Path(__file__).with_name("programs")
ANE_HOST_ALWAYS = 2
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Sample:
    model: onnx.ModelProto
    inputs: Arrays
    options: tuple[str, ...] = ()
    on_host: bool = False
    reference: Callable[[onnx.ModelProto, Arrays], Arrays] = run_reference


def network() -> Sample:
    g = GraphBuilder(seed=1)
    x = g.Relu(g.Conv(g.input(1, 3, 16, 16), g.weights(16, 3, 3, 3), g.weights(16), pads=[1] * 4))
    x = g.Add(x, g.Sigmoid(g.Conv(x, g.weights(16, 1, 3, 3), group=16, pads=[1] * 4)))
    x = g.Flatten(g.MaxPool(x, kernel_shape=[4, 4], strides=[4, 4]))
    return Sample(g.model(g.Softmax(g.Gemm(x, g.weights(10, 256), transB=1))), g.inputs)


def host_operations() -> Sample:
    """Every operation that a program can give the host."""
    g = GraphBuilder(seed=2, opset=18)
    x = g.input(1, 2, 6, 6)
    picks = g.input_of(np.array([1, 0, 1]))
    corners = g.rng.uniform(0, 3, (5, 2))
    boxes = g.input_of(np.hstack([corners, corners + 2.5]).astype("f4"))
    outputs = [
        g.Relu(g.Conv(x, g.weights(4, 1, 2, 3), group=2, strides=[2, 1], pads=[0, 1, 1, 2])),
        g.AveragePool(x, kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1], ceil_mode=1),
        g.MatMul(x, g.weights(6, 3)),
        g.Where(g.Less(x, 0.25), g.Elu(x, alpha=0.5), g.Clip(x, 0.5, 1.0)),
        g.ReduceProd(x, [2]),
        g.ArgMin(x, axis=3, select_last_index=1),
        g.Softmax(x, axis=2),
        g.Concat(x, g.Slice(x, [4], [0], [3], [-2]), axis=3),
        g.Reshape(g.Transpose(x, perm=[2, 0, 3, 1]), [12, 6]),
        g.Expand(x, [2, 2, 6, 6]),
        g.Pad(x, [0, 0, 1, 2, 0, 0, 0, 1], mode="reflect"),
        g.Gather(x, picks, axis=1),
        g.Cast(x, to=onnx.TensorProto.INT32),
        g.ScatterElements(g.input(4), picks, g.input(3), reduction="add"),
        *g.node("TopK", x, [2], outputs=2),
        g.CumSum(picks, 0, exclusive=1, reverse=1),
        g.GridSample(x, g.Tanh(g.input(1, 3, 3, 2)), padding_mode="border"),
        g.RoiAlign(x, boxes, [0] * 5, output_height=2, output_width=3, sampling_ratio=2),
        g.NonMaxSuppression(g.Unsqueeze(boxes, [0]), g.input(1, 1, 5), [5], [0.3]),
    ]
    return Sample(g.model(*outputs), g.inputs, on_host=True)


def decoder() -> Sample:
    tokens = {"input_ids": np.random.default_rng(3).integers(VOCABULARY, size=(1, 7))}
    model = seeded_decoder(Style(llama=True, layers=1))
    return Sample(model, tokens, (*STATE, "--buckets", "4,8"), reference=reference_outputs)


SAMPLES = {"network": network, "host-operations": host_operations, "decoder": decoder}


def version_of(program: Path) -> int:
    return int.from_bytes(program.read_bytes()[16:20], "little")


def compile_for_host(model: onnx.ModelProto, file: Path) -> None:
    """Only the C API offers ANE_HOST_ALWAYS, so the Python package is made to ask for it."""
    sys.path.insert(0, str(BUILD / "libane/python"))
    ane = importlib.import_module("ane")
    with mock.patch("ane._abi.ANE_HOST_AS_NEEDED", ANE_HOST_ALWAYS):
        ane.Model(model.SerializeToString(), device="mock", cache=False).save(file)


def store_missing(scratch: Path) -> None:
    """A sample is stored once for each format version that it has ever compiled to."""
    for name, make in SAMPLES.items():
        sample, fresh = make(), scratch / "fresh.anep"
        if sample.on_host:
            compile_for_host(sample.model, fresh)
        else:
            Tool("ane-compile", scratch)(sample.model, *sample.options, "-o", fresh)
        stored = FOLDER / f"version-{version_of(fresh)}-{name}.anep"
        if stored.exists():
            continue
        outputs = Runner(scratch).infer(fresh, sample.inputs).outputs
        assert_close(outputs, sample.reference(sample.model, sample.inputs), 0.01)
        np.savez_compressed(stored.with_suffix(".inputs.npz"), **sample.inputs)
        np.savez_compressed(stored.with_suffix(".outputs.npz"), **outputs)
        stored.write_bytes(fresh.read_bytes())
        print(f"stored {stored.name}")
