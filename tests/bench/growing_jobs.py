# SPDX-License-Identifier: MIT
"""Models that grow in one respect each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import numpy_helper

from support.text_models import function, integers, listed, loop, model, ones, repeat

IMAGE = "float[1,16,16,16]"
CONV = "Conv <pads = [1, 1, 1, 1]>"


@dataclass(frozen=True)
class Job:
    title: str
    usual: int
    make: Callable[[int], onnx.ModelProto]


def with_weights(built: onnx.ModelProto, count: int, *shape: int) -> onnx.ModelProto:
    """Adds the initializers w0, w1, ..."""
    rng = np.random.default_rng(0)
    for index in range(count):
        values = (rng.random(shape, np.float32) - 0.5) / np.float32(np.sqrt(np.prod(shape[1:])))
        built.graph.initializer.append(numpy_helper.from_array(values, f"w{index}"))
    return built


def chain(count: int, step: str, start: str = IMAGE, before: str = "") -> onnx.ModelProto:
    """Each step makes y$j of y$i."""
    return model(f"{start} y0", before + repeat(count, step), f"float[?] y{count}")


def layers(count: int) -> onnx.ModelProto:
    step = f"c$i = {CONV} (y$i, w$i) y$j = Relu (c$i)"
    return with_weights(chain(count, step), count, 16, 16, 3, 3)


def host_nodes(count: int) -> onnx.ModelProto:
    return chain(count, "y$j = Sin (y$i)", "float[64]")


def jobs(count: int) -> onnx.ModelProto:
    step = f"c$i = {CONV} (y$i, w0) y$j = Sin (c$i)"
    return with_weights(chain(count, step), 1, 16, 16, 3, 3)


def ports(op: str) -> Callable[[int], onnx.ModelProto]:
    return lambda count: model(
        listed(count, "float[64] x$i"),
        repeat(count, f"y$i = {op} (x$i)"),
        listed(count, "float[?] y$i"),
    )


def live_on_host(count: int) -> onnx.ModelProto:
    joined = f"y = Concat <axis = 0> ({listed(count, 'y$i')})"
    return model("float[64] y0", repeat(count, "y$j = Sin (y$i)") + joined)


def initializers(count: int) -> onnx.ModelProto:
    return with_weights(chain(count, "y$j = Max (y$i, w$i)", "float[64]"), count, 64)


def weights(megabytes: int) -> onnx.ModelProto:
    columns = megabytes * 250
    return with_weights(model("float[1,1000] x", "y = MatMul (x, w0)"), 1, 1000, columns)


def pixels(thousands: int) -> onnx.ModelProto:
    built = layers(4)
    sizes = built.graph.input[0].type.tensor_type.shape.dim
    sizes[2].dim_value, sizes[3].dim_value = thousands * 2, 500
    return built


def samples(thousands: int) -> onnx.ModelProto:
    resized = (
        integers("s", [1, 1, 3000 * thousands]) + 'y = Resize <mode = "linear"> (x, "", "", s)'
    )
    return model(f"float[1,1,{1000 * thousands}] x", resized)


def names(length: int) -> onnx.ModelProto:
    built = layers(100)
    for node in built.graph.node:
        node.name = node.output[0].rjust(length, "n")
        for used in [node.input, node.output]:
            used[:] = [name.rjust(length, "n") for name in used]
    for value in [*built.graph.input, *built.graph.output, *built.graph.initializer]:
        value.name = value.name.rjust(length, "n")
    return built


def passes(count: int) -> onnx.ModelProto:
    built = model(f"{IMAGE} x", loop(count, f"c = {CONV} (a, w0) b = Relu (c)"))
    return with_weights(built, 1, 16, 16, 3, 3)


def calls(count: int) -> onnx.ModelProto:
    steps = repeat(count, "y$j = own.f (y$i)")
    return model("float[64] y0", steps, f"float[?] y{count}", function("f", "y = Tanh (x)"))


def branches(count: int) -> onnx.ModelProto:
    """No node has a name, and all those in the branches are the first of their graphs."""
    branch = "taken () => (float[?] r$i) {r$i = Sin (y$i)}"
    step = f"y$j = If <then_branch = {branch}, else_branch = {branch}> (yes)"
    return chain(count, step, "float[64]", "yes = Constant <value = bool {1}> ()")


def nested_concatenations(count: int) -> onnx.ModelProto:
    return chain(
        count,
        "y$j = Concat <axis = 0> (r$i, y$i) r$j = Tanh (r$i)",
        "float[2,32]",
        "r0 = Relu (y0)",
    )


def rearrangements(count: int) -> onnx.ModelProto:
    """Fusion would like to move the last node up past them all."""
    start = integers("s", [8, 4]) + ones("w", 4, 4) + "y0 = MatMul (x, w)"
    steps = repeat(count, "t$i = Transpose (y$i) y$j = Reshape (t$i, s)")
    return model("float[8,4] x", start + steps + f"y = Relu (y{count})")


JOBS = {
    "layers": Job("Convolutions", 1000, layers),
    "host": Job("Host nodes", 5000, host_nodes),
    "jobs": Job("Jobs, with host nodes between", 100, jobs),
    "ports": Job("Inputs, and outputs, of the engine", 2000, ports("Relu")),
    "host-ports": Job("Inputs, and outputs, of the host", 2000, ports("Sin")),
    "live": Job("Host results alive at once", 2000, live_on_host),
    "initializers": Job("Initializers", 2000, initializers),
    "weights": Job("Megabytes of weights", 40, weights),
    "pixels": Job("Thousands of pixels", 250, pixels),
    "samples": Job("Thousands of samples that are resized", 16, samples),
    "names": Job("Bytes in each name", 10_000, names),
    "passes": Job("Passes of a loop", 1000, passes),
    "calls": Job("Calls of a function", 2000, calls),
    "branches": Job("Branches", 2000, branches),
    "concatenations": Job("Nested concatenations", 1000, nested_concatenations),
    "rearrangements": Job("Reshapes and transposes in a row", 2000, rearrangements),
}
