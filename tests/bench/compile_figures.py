# SPDX-License-Identifier: MIT
"""The compiler's time and memory, beside their targets."""

from collections.abc import Iterator
from pathlib import Path

from bench import compile_speed
from bench.compile_speed import FEW_LAYERS, MANY_LAYERS
from bench.figure import Figure
from bench.subjects import subject
from support.commands import Tool

TIME_TARGET = 2
GROWTH_TARGET = 12
MEMORY_TARGET = 3


def compile_time_figure(scratch: Path, name: str) -> Figure:
    network = subject(name)
    ratio = compile_speed.time_over_onnx_runtime(Tool("ane-compile", scratch), network.model)
    return Figure(f"`ane-compile` over session creation: {network.title}", ratio, TIME_TARGET)


def growth_figures(scratch: Path) -> Iterator[Figure]:
    growth = compile_speed.worst_growth(Tool("ane-compile", scratch))
    for quantity, ratio in [("time", growth.time), ("memory", growth.memory)]:
        name = f"Compile {quantity}, {MANY_LAYERS:,} layers over {FEW_LAYERS:,}"
        yield Figure(name, ratio, GROWTH_TARGET, style=".1f")


def memory_figures(scratch: Path) -> Iterator[Figure]:
    models = {network.title: network.model for network in map(subject, ["resnet50", "vit"])}
    models["one product of 100 MB"] = compile_speed.save_product(scratch, 100)
    for title, model in models.items():
        ratio = compile_speed.memory_over_model(Tool("ane-compile", scratch), model)
        yield Figure(f"Compile memory over the model's size: {title}", ratio, MEMORY_TARGET)
