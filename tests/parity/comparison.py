# SPDX-License-Identifier: MIT
"""Compiles the graph of one of Apple's cases, and sets the two programs side by side."""

import importlib
import struct
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from parity.graphs import model_of
from support.commands import Tool

Task = dict[str, Any]

TABLE_BYTES = 128
SIZES = [
    "groups",
    "in_channels",
    "in_height",
    "in_width",
    "out_channels",
    "out_height",
    "out_width",
]


@dataclass
class Program:
    """An .anec file, as ane-dump describes it."""

    path: Path
    tasks: list[Task]
    dram_bytes: int
    constants: bytes

    @staticmethod
    def read(path: Path, ane_dump: Tool) -> "Program":
        (entry,) = ane_dump.json(path)["entries"]
        data = path.read_bytes()
        (constant_bytes,) = struct.unpack_from("<Q", data, 0x18)
        constants = data[len(data) - constant_bytes :]
        return Program(path, entry["segments"][0]["tasks"], entry["dram_bytes"], constants)

    def streams(self, task: Task) -> list[bytes]:
        """What each core loads from the constants."""
        dma = task["fields"]["kernel_dma"]
        if task["fields"]["ne"]["computed_kernel"]:
            return []
        streams = zip(dma["stream_enable"], dma["stream_base"], dma["stream_bytes"], strict=True)
        return [self.constants[base : base + size] for enabled, base, size in streams if enabled]


@dataclass
class Pair:
    """One of Apple's tasks and one of ours, of the same form."""

    index: int
    form: str
    # For each field that differs, Apple's value and ours.
    differences: dict[str, tuple[Any, Any]]
    field_count: int
    # None if the tasks have none.
    same_weights: bool | None
    same_table: bool | None


@dataclass
class Comparison:
    name: str
    trial: Any
    theirs: Program
    ours: Program
    pairs: list[Pair] = field(default_factory=list)

    @property
    def same_lowering(self) -> bool:
        return len(self.pairs) == len(self.theirs.tasks) == len(self.ours.tasks)


def fields_of(task: Task) -> dict[str, Any]:
    return {
        f"{block}.{name}": value
        for block, fields in task["fields"].items()
        for name, value in fields.items()
    }


def form_of(task: Task) -> tuple[Any, ...]:
    """A bias can lie in the stream or in a register, which the form's name does not tell."""
    return task["form"], task["fields"]["ne"]["channel_bias"]


def form_and_sizes_of(task: Task) -> tuple[Any, ...]:
    return *form_of(task), *(task["fields"]["common"][name] for name in SIZES)


def match(theirs: list[Task], ours: list[Task]) -> dict[int, Task]:
    """Our task for each of theirs that has one of its form; first those of its sizes too."""
    matches, unmatched = {}, list(ours)
    for key in (form_and_sizes_of, form_of):
        for index, task in enumerate(theirs):
            found = next((other for other in unmatched if key(other) == key(task)), None)
            if found and index not in matches:
                matches[index] = found
                unmatched.remove(found)
    return matches


def without_nans(stream: bytes) -> bytes:
    """The engine reads NaN as +inf, which is what our side was given for it."""
    halves = np.frombuffer(stream, np.float16)
    return np.where(np.isnan(halves), np.float16("inf"), halves).tobytes()


def pair_of(index: int, theirs: Task, ours: Task, streams: list[list[bytes]]) -> Pair:
    their_fields, our_fields = fields_of(theirs), fields_of(ours)
    differences = {
        name: (value, our_fields[name])
        for name, value in their_fields.items()
        if value != our_fields[name]
    }
    split = TABLE_BYTES if their_fields["ne.nonlinear"] == "table" else 0

    def same(part: slice, collect: type) -> bool | None:
        their_parts, our_parts = (collect(stream[part] for stream in side) for side in streams)
        return their_parts == our_parts if any([*their_parts, *our_parts]) else None

    # Every core that is in use gets the same table.
    weights, table = same(slice(split, None), list), same(slice(split), set)
    return Pair(index, theirs["form"], differences, len(their_fields), weights, table)


def compare(case: Path, folder: Path, ane_compile: Tool, ane_dump: Tool) -> Comparison:
    """Leaves the model and both programs in `folder`."""
    if str(case.parent.parent) not in sys.path:
        sys.path.append(str(case.parent.parent))
    trial = importlib.import_module("check").Trial(case)
    stored = case.with_suffix(".weights.npz")
    weights = {k: v.astype("f4") for k, v in np.load(stored).items()} if stored.exists() else {}
    has_nans = any(np.isnan(array).any() for array in weights.values())
    weights = {name: np.where(np.isnan(w), np.float32("inf"), w) for name, w in weights.items()}

    paths = [folder / f"{case.stem}.{side}.anec" for side in ("apple", "ours")]
    paths[0].write_bytes(trial.anec())
    model = model_of(trial.case.facts["graph"], trial.inputs, weights)
    onnx.save(model, folder / f"{case.stem}.onnx")
    ane_compile(folder / f"{case.stem}.onnx", "-o", paths[1], "--format", "anec", "--no-rescale")
    result = Comparison(case.stem, trial, *(Program.read(path, ane_dump) for path in paths))

    for index, ours in sorted(match(result.theirs.tasks, result.ours.tasks).items()):
        theirs = result.theirs.tasks[index]
        streams = [result.theirs.streams(theirs), result.ours.streams(ours)]
        if has_nans:
            streams[0] = [without_nans(stream) for stream in streams[0]]
        result.pairs.append(pair_of(index, theirs, ours, streams))
    return result
