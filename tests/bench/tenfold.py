# SPDX-License-Identifier: MIT
"""Measure processor time and peak memory at a usual size and at ten times that, in turn."""

import argparse
import tempfile
from pathlib import Path

import onnx

from bench.common import positive
from bench.compile_speed import Usage, measure
from bench.growing_jobs import JOBS, Job
from support.commands import Tool

HEADING = """\
| What grows | From | Compile: ms | MB | Load and run: ms | MB |
|---|---|---|---|---|---|"""


def compile_and_run(model: Path) -> list[Usage]:
    program = model.with_suffix(".anep")
    return [
        measure(Tool("ane-compile", model.parent).path, model, "-o", program),
        measure(Tool("ane-run", model.parent).path, program, "--device", "mock", "--threads", 1),
    ]


def cell(usual: list[float], tenfold: list[float]) -> str:
    """Other work on the machine only ever adds, so the least of each side is the truest."""
    return f"{min(usual):,.0f} to {min(tenfold):,.0f}: **{min(tenfold) / min(usual):.1f}**"


def row(job: Job, rounds: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        models = [Path(folder) / f"{factor}.onnx" for factor in (1, 10)]
        for path in models:
            onnx.save(job.make(job.usual * int(path.stem)), path)
        usages = [[compile_and_run(path) for path in models] for _ in range(rounds)]
    cells = [job.title, f"{job.usual:,}"]
    for command in (0, 1):
        sides = [[pair[side][command] for pair in usages] for side in (0, 1)]
        cells.append(cell(*([each.processor_seconds * 1e3 for each in side] for side in sides)))
        cells.append(cell(*([each.peak_bytes / 1e6 for each in side] for side in sides)))
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/growth", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(JOBS)}")
    parser.add_argument("--rounds", type=positive, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(JOBS):
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    print(HEADING)
    for name in arguments.names or JOBS:
        print(row(JOBS[name], arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
