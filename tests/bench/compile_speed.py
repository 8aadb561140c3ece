# SPDX-License-Identifier: MIT
"""The compiler's time and memory, as ratios whose two sides are measured in turn in one run."""

import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx.external_data_helper import ExternalDataInfo, uses_external_data

from support.commands import HANG_SECONDS, Argument, Tool
from support.graph_builder import GraphBuilder

FEW_LAYERS = 1_000
MANY_LAYERS = 10_000

# A child starts with its parent's peak memory, so a process that is still small starts the tool.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Usage:
    seconds: float
    processor_seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Growth:
    time: float
    memory: float


def measure(*command: Argument) -> Usage:
    done = subprocess.run(
        [sys.executable, "-IS", "-c", LAUNCHER, *map(str, command)],
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        check=False,
    )
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    seconds, processor_seconds, peak_bytes = done.stdout.split()
    return Usage(float(seconds), float(processor_seconds), int(peak_bytes))


def compile_once(ane_compile: Tool, model: Path, *options: Argument) -> Usage:
    """The whole process, until its program file is on the disk."""
    with tempfile.TemporaryDirectory(dir=ane_compile.scratch) as folder:
        return measure(ane_compile.path, model, *options, "-o", Path(folder) / "program.anep")


def session_seconds(model: Path) -> float:
    """With the default options, and the library already loaded."""
    start = time.perf_counter()
    session = onnxruntime.InferenceSession(str(model), providers=["CPUExecutionProvider"])
    seconds = time.perf_counter() - start
    del session
    return seconds


def time_over_onnx_runtime(
    ane_compile: Tool, model: Path, *options: Argument, rounds: int = 5
) -> float:
    """The median ratio. A first round, which fills the page cache, does not count."""
    ratios = [
        compile_once(ane_compile, model, *options).seconds / session_seconds(model)
        for _ in range(1 + rounds)
    ]
    return statistics.median(ratios[1:])


def model_bytes(model: Path) -> int:
    """The file, and those of its initializers' external data."""
    tensors = onnx.load(model, load_external_data=False).graph.initializer
    names = {ExternalDataInfo(each).location for each in tensors if uses_external_data(each)}
    return sum(file.stat().st_size for file in [model, *(model.parent / name for name in names)])


def memory_over_model(ane_compile: Tool, model: Path, *options: Argument) -> float:
    """Peak resident memory, which counts the pages of mapped files too."""
    return compile_once(ane_compile, model, *options).peak_bytes / model_bytes(model)


def save_product(
    folder: Path, megabytes: int, dtype: type = np.float32, external: bool = False
) -> Path:
    """A model that is one product by a square matrix of this size."""
    side = math.ceil(math.sqrt(megabytes * 1e6 / np.dtype(dtype).itemsize))
    g = GraphBuilder()
    weights = (g.rng.random((side, side), np.float32) - 0.5) / math.sqrt(side)
    declared = g.input_of(np.zeros((side, side), dtype), "weights")
    model = g.model(g.MatMul(g.input_of(np.zeros((1, side), dtype)), declared))
    # Added last, as the builder copies the graph several times.
    del model.graph.input[0]
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights.astype(dtype), declared))
    path = folder / f"product-{megabytes}-{np.dtype(dtype).name}{'-external' * external}.onnx"
    onnx.save(model, path, save_as_external_data=external, location=f"{path.name}.data")
    return path


def convolution(g: GraphBuilder, x: str) -> str:
    return g.Relu(g.Conv(x, g.weights(16, 16, 3, 3), g.weights(16), pads=[1, 1, 1, 1]))


def chain(g: GraphBuilder, x: str, layers: int) -> str:
    for _ in range(layers):
        x = convolution(g, x)
    return x


def residual_blocks(g: GraphBuilder, x: str, layers: int) -> str:
    for _ in range(layers // 2):
        x = g.Add(x, chain(g, x, 2))
    return x


def fan(g: GraphBuilder, x: str, layers: int) -> str:
    """Every layer reads the input, and one concatenation reads them all."""
    return g.Concat(*(convolution(g, x) for _ in range(layers)), axis=1)


def nested_skips(g: GraphBuilder, x: str, layers: int) -> str:
    """As in a U-Net, all results of the first half are alive in the middle."""
    skips = []
    for _ in range(layers // 2):
        x = convolution(g, x)
        skips.append(x)
    for skip in reversed(skips):
        x = g.Add(convolution(g, x), skip)
    return x


def attention_blocks(g: GraphBuilder, x: str, layers: int) -> str:
    x = g.Reshape(x, [16, 256])
    x = g.MatMul(x, g.weights(256, 32))
    for _ in range(layers // 10):
        normal = g.LayerNormalization(x, g.weights(32))
        query, key, value = (g.MatMul(normal, g.weights(32, 32)) for _ in range(3))
        scores = g.Mul(g.MatMul(query, g.Transpose(key)), 32**-0.5)
        x = g.Add(x, g.MatMul(g.Softmax(scores), value))
    return x


def crowded_skips(g: GraphBuilder, x: str, layers: int) -> str:
    """With tensors of 128 KiB, so that every layer has to be planned, banded or spilled."""
    return nested_skips(g, g.Resize(x, None, [1.0, 1.0, 4.0, 4.0]), layers)


GRAPH_SHAPES: dict[str, Callable[[GraphBuilder, str, int], str]] = {
    "chain": chain,
    "residual blocks": residual_blocks,
    "fan": fan,
    "nested skips": nested_skips,
    "crowded skips": crowded_skips,
    "attention blocks": attention_blocks,
}


def save_layers(folder: Path, shape: str, layers: int) -> Path:
    g = GraphBuilder()
    path = folder / f"{shape.replace(' ', '-')}-{layers}.onnx"
    onnx.save(g.model(GRAPH_SHAPES[shape](g, g.input(1, 16, 16, 16), layers)), path)
    return path


def growth(ane_compile: Tool, shape: str, rounds: int = 5) -> Growth:
    """The median ratios of ten times as many layers."""
    with tempfile.TemporaryDirectory(dir=ane_compile.scratch) as folder:
        models = [save_layers(Path(folder), shape, count) for count in (FEW_LAYERS, MANY_LAYERS)]
        pairs = [[compile_once(ane_compile, model) for model in models] for _ in range(rounds)]
    return Growth(
        statistics.median(many.seconds / few.seconds for few, many in pairs),
        statistics.median(many.peak_bytes / few.peak_bytes for few, many in pairs),
    )


def worst_growth(ane_compile: Tool) -> Growth:
    growths = [growth(ane_compile, shape) for shape in GRAPH_SHAPES]
    return Growth(max(each.time for each in growths), max(each.memory for each in growths))
