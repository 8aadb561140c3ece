# SPDX-License-Identifier: MIT
"""What a compiled network costs the engine, over the least that it could. No clock is read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from bench.figure import Figure
from bench.subjects import subject
from bench.workload import workload_of
from models.decoder_figures import DECODERS, exported_decoder
from models.seeded_decoder import STATE
from support.commands import Tool

DRAM_TARGETS = {"resnet18": 1.1, "mobilenet": 1.1, "minilm": 1.2, "resnet50": 1.25, "yolo640": 1.5}
TIME_TARGETS = {"resnet18": 1.5, "resnet50": 1.5, "vit": 3}
DECODE_TARGET = 0.9
STREAMED_BYTES_PER_SECOND = 60e9


def compiled(scratch: Path, model: Path, *options: str) -> Any:
    return Tool("ane-compile", scratch).json(model, *options, "-o", scratch / "program.anep")


def dram_figure(scratch: Path, name: str) -> Figure:
    network = subject(name)
    moved = compiled(scratch, network.model, *network.shape_options)["dram_bytes"]
    floor = workload_of(network.model, network.inputs).floor_bytes
    return Figure(
        f"DRAM bytes over the floor: {network.title}",
        moved / floor,
        DRAM_TARGETS[name],
        detail=f"{moved / 1e6:.2f} / {floor / 1e6:.2f} MB",
    )


def time_figure(scratch: Path, name: str) -> Figure:
    network = subject(name)
    modelled = compiled(scratch, network.model, *network.shape_options)["modelled_ms"]
    bound = workload_of(network.model, network.inputs).bound_ms
    return Figure(
        f"Modelled time over the bound: {network.title}",
        modelled / bound,
        TIME_TARGETS[name],
        detail=f"{modelled:.3f} / {bound:.3f} ms",
    )


def second_token(model: Path) -> dict[str, np.ndarray]:
    """Inputs with one token in the cache, so that the past's size is that of a token."""
    inputs = {"attention_mask": np.ones((1, 2), np.int64)}
    for port in onnx.load(model, load_external_data=False).graph.input:
        tensor = port.type.tensor_type
        shape = [axis.dim_value or 1 for axis in tensor.shape.dim]
        kind = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        inputs.setdefault(port.name, np.zeros(shape, kind))
    return inputs


def decode_figures(scratch: Path, name: str) -> Iterator[Figure]:
    """One for each of the default buckets, with its cache full."""
    model = exported_decoder(name) / "model.onnx"
    workload = workload_of(model, second_token(model))
    token_bytes = sum(size for port, size in workload.port_bytes.items() if port.startswith("past"))
    for bucket in compiled(scratch, model, *STATE)["cache"]["buckets"]:
        needed = workload.weight_bytes + bucket["length"] * token_bytes
        rate, best = 1000 / bucket["modelled_ms"], STREAMED_BYTES_PER_SECOND / needed
        yield Figure(
            f"Modelled decode rate: {Path(DECODERS[name]).name} at {bucket['length']} tokens",
            rate / best,
            DECODE_TARGET,
            "at least",
            ".1%",
            f"{rate:.0f} / {best:.0f} tokens a second",
        )
