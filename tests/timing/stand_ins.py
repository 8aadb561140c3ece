# SPDX-License-Identifier: MIT
"""Programs of ours that stand for those of Apple's that were measured.

A recording of them keeps the check apart from the compiler, which is tuned against the model.
"""

import hashlib
import json
import lzma
import math
import struct
from dataclasses import asdict, dataclass
from pathlib import Path

import onnx

from support.commands import Tool
from timing.rebuilt_graphs import rebuild

RECORDING = Path(__file__).with_name("stand-ins.json.xz")
# Plain NCHW tensors and weights as given: with these our programs are closest to Apple's.
AS_APPLE = ("--format", "anec", "--no-rescale")


@dataclass(frozen=True)
class Skeleton:
    """An .anec file without its weights, which come last and which the cost model never reads."""

    hexadecimal: str
    file_bytes: int
    runs: int
    """Negative if its time is subtracted."""

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            file.write(bytes.fromhex(self.hexadecimal))
            file.truncate(self.file_bytes)


@dataclass(frozen=True)
class StandIn:
    programs: list[Skeleton]
    calls: int
    io_bytes: int


def io_bytes(model: onnx.ModelProto) -> int:
    ports = [*model.graph.input, *model.graph.output]
    return sum(2 * math.prod(d.dim_value for d in p.type.tensor_type.shape.dim) for p in ports)


def compiled(description: str, scratch: Path) -> StandIn:
    rebuilt = rebuild(description)
    source, program = scratch / "row.onnx", scratch / "row.anec"

    def skeleton(model: onnx.ModelProto, runs: int) -> Skeleton:
        onnx.save(model, source)
        Tool("ane-compile", scratch)(source, "-o", program, *AS_APPLE, *rebuilt.options)
        data = program.read_bytes()
        (weight_bytes,) = struct.unpack_from("<Q", data, 0x18)
        return Skeleton(data[: len(data) - weight_bytes].hex(), len(data), runs)

    programs = [skeleton(rebuilt.model, rebuilt.runs)]
    if rebuilt.baseline is not None:
        return StandIn([*programs, skeleton(rebuilt.baseline, -1)], calls=0, io_bytes=0)
    return StandIn(programs, rebuilt.calls, io_bytes(rebuilt.model) * rebuilt.runs)


def key_of(description: str) -> str:
    return hashlib.sha256(description.encode()).hexdigest()[:16]


def record(stand_ins: dict[str, StandIn]) -> None:
    recording = {key_of(description): asdict(each) for description, each in stand_ins.items()}
    RECORDING.write_bytes(lzma.compress(json.dumps(recording).encode()))


def recorded(descriptions: list[str]) -> dict[str, StandIn]:
    recording = json.loads(lzma.decompress(RECORDING.read_bytes()))
    stand_ins = {}
    for description in descriptions:
        if (each := recording.get(key_of(description))) is None:
            raise FileNotFoundError(f"{RECORDING} has no program for: {description}")
        programs = [Skeleton(**program) for program in each["programs"]]
        stand_ins[description] = StandIn(**each | {"programs": programs})
    return stand_ins
