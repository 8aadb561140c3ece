# SPDX-License-Identifier: MIT
"""Small programs from our compiler, in the form that each fuzzer takes."""

import struct
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx
from apple_files import (
    FIRST_ADDRESS,
    FIRST_IO_BAR,
    PAGE,
    SHAPE_BYTES,
    SHAPES_OFFSET,
    SHORT_HEADER,
    SIZES_OFFSET,
    command,
    port,
    rounded_up,
    segment,
)

from support.commands import Tool
from support.graph_builder import GraphBuilder


def engine_models() -> Iterator[onnx.ModelProto]:
    """Each is one job of a few tasks."""
    for build in [
        lambda g, x: g.Relu(g.Conv(x, g.weights(2, 2, 3, 3), g.weights(2), pads=[1] * 4)),
        lambda g, x: g.Conv(g.Conv(x, g.weights(2, 1, 1, 1), group=2), g.weights(1, 2, 2, 2)),
        lambda g, x: g.Add(x, g.input(1, 2, 4, 8)),
        lambda g, x: g.Mul(g.Sigmoid(x), g.GlobalAveragePool(x)),
        lambda g, x: g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2]),
        lambda g, x: g.Transpose(x, perm=[0, 3, 2, 1]),
        lambda g, x: g.MatMul(x, g.input(1, 2, 8, 4)),
        lambda g, x: g.ConvTranspose(x, g.weights(2, 1, 2, 2), strides=[2, 2]),
    ]:
        g = GraphBuilder()
        yield g.model(build(g, g.input(1, 2, 4, 8)))


def host_models() -> Iterator[onnx.ModelProto]:
    """Between them they have every core operation. The engine takes no integers."""
    integers = np.arange(6).reshape(1, 2, 3)
    for build in [
        lambda g, x: g.Conv(x, g.input(2, 2, 2, 2), dilations=[1, 2], pads=[1] * 4),
        lambda g, x: g.MaxPool(g.Cast(x, to=onnx.TensorProto.INT8), kernel_shape=[2, 2]),
        lambda g, x: g.ArgMax(g.Softmax(g.Tan(x), axis=1), axis=2),
        lambda g, x: g.node("TopK", g.CumSum(x, 3), [2], outputs=2)[0],
        lambda g, x: g.GridSample(x, g.input(1, 2, 2, 2)),
        lambda g, x: g.RoiAlign(x, g.input(1, 4), [0], output_height=2, output_width=2),
        lambda g, x: g.NonMaxSuppression(g.input(1, 3, 4), g.input(1, 1, 3), [2], [0.5], [0.0]),
        lambda g, x: g.NonZero(g.input(3)),
        lambda g, x: g.ScatterND(x, g.input_of(np.int64([[0, 1]])), g.input(1, 3, 4)),
        lambda g, x: g.Gather(g.weights(3, 2).astype("f2"), g.input_of(integers)),
        lambda g, x: g.MatMul(g.Transpose(n := g.input_of(integers), perm=[0, 2, 1]), n),
        lambda g, x: g.Where(g.Less(n := g.input_of(integers), 2), n, g.Abs(g.Div(n, 2))),
        lambda g, x: g.ReduceSum(g.Concat(n := g.input_of(integers), n, axis=1), [2]),
        lambda g, x: g.Pad(g.Slice(g.input_of(integers), [1], [3], [2]), [0, 1, 1, 0, 0, 1]),
        lambda g, x: g.Expand(g.Reshape(g.input_of(integers), [6, 1]), [6, 2]),
    ]:
        g = GraphBuilder()
        yield g.model(build(g, g.input(1, 2, 3, 4)))


def stateful_models() -> Iterator[tuple[onnx.ModelProto, list[str]]]:
    g = GraphBuilder()
    total = g.Add(g.input(1, 8, name="state"), g.input(1, 8))
    yield g.model(total), ["--state", f"state={total}"]
    decoder = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        main (float[1, tokens, 32] inputs_embeds, float[1, total] attention_mask,
              float[1, before, 32] past) => (float[1, tokens, 32] y, float[1, total, 32] present) {
            present = Concat <axis = 1> (past, inputs_embeds)
            weights = MatMul (attention_mask, present)
            y = Add (weights, inputs_embeds)
        }
    """)
    yield decoder, ["--state", "past=present", "--buckets", "4,8"]


def anep_parts(file: bytes) -> bytes:
    """As anep_parts.hpp has them, with no damage."""
    places = [struct.unpack_from("<QQ", file, 48 + 32 * section) for section in range(4)]
    parts = [file[offset : offset + size] for offset, size in places]
    # No reader looks into the weights.
    parts[3:] = [parts[3][:16], b""]
    return b"".join(struct.pack("<H", len(part)) + part for part in parts)


class Anec:
    """The fields of a file with the short header."""

    def __init__(self, file: bytes) -> None:
        self.file = file
        counts = struct.unpack_from("<IIQQII", file, 8)
        self.first_task_bytes, self.task_count, stream_bytes, _, self.inputs, self.outputs = counts
        self.tasks = file[SHORT_HEADER:][:stream_bytes]
        self.weights = file[SHORT_HEADER + stream_bytes :]
        self.pages = struct.unpack_from("<32I", file, SIZES_OFFSET)

    def with_small_units(self) -> bytes:
        units = struct.pack("<32I", *(pages * PAGE // 512 for pages in self.pages))
        return self.file[:SIZES_OFFSET] + units + self.file[SHAPES_OFFSET:]

    def with_ports_exchanged(self) -> bytes:
        """The tasks then write to what the header calls an input."""
        tasks, at = bytearray(self.tasks), 0
        for _ in range(self.task_count):
            following, bars = struct.unpack_from("<II", tasks, at + 0x1C)
            for shift in 0, 6, 12:
                if (bars >> shift & 31) in (FIRST_IO_BAR, FIRST_IO_BAR + 1):
                    bars ^= 1 << shift
            struct.pack_into("<I", tasks, at + 0x20, bars)
            at = following
        return self.file[:SHORT_HEADER] + tasks + self.weights

    def tensor_command(self, bar: int, name: bytes) -> bytes:
        n, c, h, w, plane, row = struct.unpack_from(
            "<6Q", self.file, SHAPES_OFFSET + SHAPE_BYTES * bar
        )
        direction = 2 if bar < FIRST_IO_BAR + self.outputs else 1
        return command(
            4,
            0x88,
            (0x08, "4I", 3, 0, 3, direction),
            (0x20, "6I", 0x80, 5, n, c, h, w),
            (0x50, "4Q", c * plane, plane, row, 2),
            (0x7C, "I8s", 0x80, name),
        )

    def as_hwx(self) -> bytes:
        addresses = [FIRST_ADDRESS + (bar << 20) if n else 0 for bar, n in enumerate(self.pages)]
        commands = []
        for bar, pages in enumerate(self.pages):
            if FIRST_IO_BAR <= bar < FIRST_IO_BAR + self.inputs + self.outputs:
                name = b"t%d" % bar
                commands += [segment(b"__FVMLIB", addresses[bar], pages * PAGE)]
                commands += [port(name, addresses[bar]), self.tensor_command(bar, name)]
            elif bar > 1 and pages:
                commands += [segment(b"__DATA", addresses[bar], pages * PAGE)]
        first_task = 0x810, "QII", FIRST_ADDRESS, self.first_task_bytes // 4 - 1, self.task_count
        commands += [command(4, 0x820, (8, "II32Q", 1, 0, *addresses), first_task)]
        start = rounded_up(32 + sum(map(len, commands)) + 72 + 2 * 80, 16)
        sections = [
            (b"__text", FIRST_ADDRESS, len(self.tasks), start),
            (b"__const", FIRST_ADDRESS + len(self.tasks), 64, start + len(self.tasks)),
        ]
        commands += [segment(b"__TEXT", FIRST_ADDRESS, PAGE, *sections)]
        listed = b"".join(commands)
        header = struct.pack("<8I", 0xBEEFFACE, 0x80, 4, 2, len(commands), len(listed), 0, 0)
        return (header + listed).ljust(start, b"\0") + self.tasks + self.weights[:64]


class Programs:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def compile(self, model: onnx.ModelProto, *options: str) -> bytes:
        file = self.scratch / "program"
        compiler = Tool("ane-compile", self.scratch)
        compiler(model, *options, "-o", file, env={"ANE_CACHE_DIR": str(self.scratch)})
        return file.read_bytes()

    @cached_property
    def anecs(self) -> list[Anec]:
        options = "--format", "anec", "--short-header"
        return [Anec(self.compile(model, *options)) for model in engine_models()]

    def anec_seeds(self) -> Iterator[bytes]:
        for anec in self.anecs:
            yield from [anec.file, anec.with_small_units(), anec.with_ports_exchanged()]

    def anep_seeds(self) -> Iterator[bytes]:
        plain = [(model, []) for model in [*engine_models(), *host_models()]]
        for model, options in [*plain, *stateful_models()]:
            yield anep_parts(self.compile(model, *options))

    def hwx_seeds(self) -> Iterator[bytes]:
        return map(Anec.as_hwx, self.anecs)

    def validator_seeds(self) -> Iterator[bytes]:
        for anec in self.anecs:
            yield struct.pack("<II", anec.first_task_bytes, anec.task_count) + anec.tasks
