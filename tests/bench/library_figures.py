# SPDX-License-Identifier: MIT
"""What libane itself costs in each run: converting an input, and heap allocations."""

import ctypes
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import onnx

from bench.figure import Figure
from bench.subjects import subject
from models.decoder_figures import exported_decoder
from models.seeded_decoder import STATE
from support.commands import HANG_SECONDS, Argument, Model, Tool
from support.graph_builder import GraphBuilder
from support.paths import BUILD

SIDE = 640
ANE_TYPES = {"float32": 1, "float16": 10, "uint8": 2}
CONVERSION_TARGET = 2
ROUNDS = 200
COUNTED_RUNS = 3


def picture_network(element: str, channels_last: bool) -> tuple[onnx.ModelProto, np.ndarray]:
    """A detector's first layer, and a picture for it."""
    g = GraphBuilder()
    shape = (1, SIDE, SIDE, 3) if channels_last else (1, 3, SIDE, SIDE)
    picture = g.rng.integers(256, size=shape).astype(element)
    x = g.Cast(g.input_of(picture), to=onnx.TensorProto.FLOAT)
    if channels_last:
        x = g.Transpose(x, perm=[0, 3, 1, 2])
    return g.model(g.Conv(x, g.weights(16, 3, 3, 3), strides=[2, 2], pads=[1] * 4)), picture


@contextmanager
def input_setter(program: Path, values: np.ndarray) -> Iterator[Callable[[], None]]:
    """A call of ane_instance_set_input(), on the mock."""
    library = ctypes.CDLL(str(BUILD / "libane/libane.so"))

    def call(name: str, *arguments: object) -> None:
        function = getattr(library, name)
        function.restype = c_void_p
        if function(*arguments):
            raise RuntimeError(f"{name} failed")

    device, loaded, instance = c_void_p(), c_void_p(), c_void_p()
    with ExitStack() as stack:
        call("ane_device_open", b"mock", None, byref(device))
        stack.callback(library.ane_device_release, device)
        call("ane_program_load", device, os.fsencode(program), None, byref(loaded))
        stack.callback(library.ane_program_release, loaded)
        call("ane_instance_create", loaded, None, byref(instance))
        stack.callback(library.ane_instance_release, instance)
        array = ANE_TYPES[values.dtype.name], c_void_p(values.ctypes.data), c_size_t(values.nbytes)
        yield lambda: call("ane_instance_set_input", instance, c_size_t(0), *array)


def microseconds(action: Callable[[], object]) -> float:
    """The second of two calls, so that each side finds the caches as it leaves them itself."""
    action()
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1e6


def conversion_figure(scratch: Path, element: str, channels_last: bool) -> Figure:
    model, picture = picture_network(element, channels_last)
    program = scratch / "picture.anep"
    Tool("ane-compile", scratch)(model, "-o", program)
    copy = np.empty_like(picture)
    arguments = copy.ctypes.data, picture.ctypes.data, picture.nbytes
    with input_setter(program, picture) as set_input:
        pairs = [
            (microseconds(set_input), microseconds(lambda: ctypes.memmove(*arguments)))
            for _ in range(ROUNDS)
        ]
    ours, plain = map(statistics.median, zip(*pairs, strict=True))
    layout = "NHWC" if channels_last else "NCHW"
    return Figure(
        f"Converting a {SIDE}x{SIDE} input, over `memcpy`: {element}, {layout}",
        ours / plain,
        CONVERSION_TARGET,
        detail=f"{ours:.0f} / {plain:.0f} us",
    )


def conversion_figures(scratch: Path) -> Iterator[Figure]:
    for element in ANE_TYPES:
        for channels_last in (False, True):
            yield conversion_figure(scratch, element, channels_last)


def count_allocations(scratch: Path, model: Model, *options: Argument, runs: int) -> dict[str, int]:
    """In the `first` run, then in all of `runs` each: `blocking`, `polled` and `looped`."""
    program = scratch / "counted.anep"
    Tool("ane-compile", scratch)(model, *options, "-o", program)
    command = [BUILD / "tests/bench/count-allocations", program, str(runs)]
    return json.loads(subprocess.check_output(command, timeout=HANG_SECONDS))


def allocation_figure(scratch: Path, name: str) -> Figure:
    if name == "distilgpt2":
        title, model, options = name, exported_decoder(name) / "model.onnx", STATE
    else:
        network = subject(name)
        title, model, options = network.title, network.model, network.shape_options
    counts = count_allocations(scratch, model, *options, runs=COUNTED_RUNS)
    return Figure(
        f"Heap allocations in a steady run: {title}",
        (counts["blocking"] + counts["polled"] + counts["looped"]) / (3 * COUNTED_RUNS),
        0,
        style="g",
        detail=f"{counts['first']} in the first",
    )
