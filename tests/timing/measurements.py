# SPDX-License-Identifier: MIT
"""Published times, each beside what the cost model says of a program for the same graph."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from support.commands import Tool
from support.paths import SHARED
from timing import stand_ins
from timing.stand_ins import StandIn

TABLE = SHARED / "hardware/timing.csv"
DESCRIPTION = "exact shape or parameters"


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


def work_of(stand_in: StandIn, scratch: Path) -> Work:
    costs: list[dict[str, Any]] = []
    runs: list[int] = []
    seconds = 0.0
    for program in stand_in.programs:
        program.save(scratch / "row.anec")
        dump = Tool("ane-dump", scratch).json(scratch / "row.anec")
        (entry,) = dump["entries"]
        costs += [task["cost"] for task in entry["segments"][0]["tasks"]]
        runs += [program.runs] * entry["tasks"]
        seconds += program.runs * entry["modelled_ms"] / 1e3
    rates = dump["cost_model"]
    compute = np.array([cost["modelled_compute_ms"] for cost in costs]) / 1e3
    dma = np.array([cost["modelled_dma_ms"] for cost in costs]) / 1e3
    return Work(
        cycles=compute * rates["cycles_per_second"],
        dma_bytes=dma * rates["dram_bytes_per_second"],
        runs=np.array(runs),
        modelled_seconds=seconds,
        calls=stand_in.calls,
        io_bytes=stand_in.io_bytes,
        engine_rates=rates,
    )


def seconds_of(record: dict[str, str]) -> float:
    if record["unit"] == "ms":
        return float(record["value"]) / 1e3
    (megabytes,) = re.findall(r"([\d.]+) MB", record[DESCRIPTION])
    return float(megabytes) / float(record["value"]) / 1e3


def read_table() -> list[dict[str, str]]:
    """Every row but the whole models and the machine that copies slowly."""
    with TABLE.open(newline="") as file:
        return [
            record
            for record in csv.DictReader(file)
            if record["workload"] != "whole model" and "slow host copies" not in record["stack"]
        ]


def descriptions() -> list[str]:
    return list(dict.fromkeys(record[DESCRIPTION] for record in read_table()))


def compile_all(scratch: Path) -> dict[str, StandIn]:
    return {text: stand_ins.compiled(text, scratch) for text in descriptions()}


def load_rows(scratch: Path, compile_anew: bool = False) -> list[Row]:
    programs = compile_all(scratch) if compile_anew else stand_ins.recorded(descriptions())
    works = {text: work_of(stand_in, scratch) for text, stand_in in programs.items()}
    rows = []
    for record in read_table():
        text = record[DESCRIPTION]
        copies = "no host copies" not in record["quantity"] and "already mapped" not in text
        chip = record["chip"].split(" (")[0]
        rows.append(Row(record["workload"], text, chip, seconds_of(record), copies, works[text]))
    return rows
