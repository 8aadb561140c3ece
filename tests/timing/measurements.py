# SPDX-License-Identifier: MIT
"""Published times, each beside what the cost model says of a program for the same graph."""

import csv
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from support.commands import Tool
from support.paths import SHARED
from timing.rebuilt_graphs import rebuild

TABLE = SHARED / "hardware/timing.csv"
# Plain NCHW tensors and weights as given: with these our programs are closest to Apple's.
AS_APPLE = ("--format", "anec", "--no-rescale")


@dataclass(frozen=True)
class Work:
    """What one measurement asks of the engine and the host. Arrays have an item for each task."""

    cycles: np.ndarray
    dma_bytes: np.ndarray
    """With kernel DMA's idle lanes."""
    runs: np.ndarray
    """Negative for the tasks of a baseline."""
    modelled_seconds: float
    """The engine's, as ane-dump adds them up."""
    calls: int
    io_bytes: int
    engine_rates: dict[str, float]


@dataclass(frozen=True)
class Row:
    kind: str
    description: str
    chip: str
    seconds: float
    copies: bool
    """Whether the time includes copying inputs and outputs."""
    work: Work


def io_bytes(model: onnx.ModelProto) -> int:
    ports = [*model.graph.input, *model.graph.output]
    return sum(2 * math.prod(d.dim_value for d in p.type.tensor_type.shape.dim) for p in ports)


def work_of(description: str, ane_compile: Tool, ane_dump: Tool) -> Work:
    rebuilt = rebuild(description)
    source, program = (ane_compile.scratch / name for name in ("row.onnx", "row.anec"))
    costs: list[dict[str, Any]] = []
    runs: list[int] = []
    seconds = 0.0
    for model, count in [(rebuilt.model, rebuilt.runs), (rebuilt.baseline, -1)]:
        if model is None:
            continue
        onnx.save(model, source)
        ane_compile(source, "-o", program, *AS_APPLE, *rebuilt.options)
        dump = ane_dump.json(program)
        (entry,) = dump["entries"]
        costs += [task["cost"] for task in entry["segments"][0]["tasks"]]
        runs += [count] * entry["tasks"]
        seconds += count * entry["modelled_ms"] / 1e3
    source.unlink()
    program.unlink()
    rates = dump["cost_model"]
    compute = np.array([cost["modelled_compute_ms"] for cost in costs]) / 1e3
    dma = np.array([cost["modelled_dma_ms"] for cost in costs]) / 1e3
    return Work(
        cycles=compute * rates["cycles_per_second"],
        dma_bytes=dma * rates["dram_bytes_per_second"],
        runs=np.array(runs),
        modelled_seconds=seconds,
        calls=rebuilt.calls,
        io_bytes=io_bytes(rebuilt.model) * rebuilt.runs if rebuilt.calls else 0,
        engine_rates=rates,
    )


def seconds_of(record: dict[str, str]) -> float:
    if record["unit"] == "ms":
        return float(record["value"]) / 1e3
    (megabytes,) = re.findall(r"([\d.]+) MB", record["exact shape or parameters"])
    return float(megabytes) / float(record["value"]) / 1e3


def load_rows(scratch: Path) -> list[Row]:
    """Every row of the table but the whole models and the machine that copies slowly."""
    tools = [Tool(name, scratch) for name in ("ane-compile", "ane-dump")]
    with TABLE.open(newline="") as file:
        records = list(csv.DictReader(file))
    works: dict[str, Work] = {}
    rows = []
    for record in records:
        if record["workload"] == "whole model" or "slow host copies" in record["stack"]:
            continue
        text = record["exact shape or parameters"]
        if text not in works:
            works[text] = work_of(text, *tools)
        copies = "no host copies" not in record["quantity"] and "already mapped" not in text
        chip = record["chip"].split(" (")[0]
        rows.append(Row(record["workload"], text, chip, seconds_of(record), copies, works[text]))
    return rows
