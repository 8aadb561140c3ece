# SPDX-License-Identifier: MIT
"""Time the mock against ONNX Runtime on the CPU, in alternating rounds of one run."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime

from bench.common import markdown_table, positive
from bench.figure import Figure
from bench.subjects import Subject, subject
from models.published import CLASSIFIERS, DownloadError
from support.commands import Inference, Runner
from support.reference import relative_l2, run_reference

WARM_UP_RUNS = 3
THREADS = 2
ROUNDS = 5
REPEAT = 10
TARGET = 3


def onnx_runtime_ms(
    model: Path, inputs: Mapping[str, np.ndarray], threads: int, repeat: int
) -> float:
    """The median time of a run, with every optimisation on.

    Its threads spin between runs, as they do by default. They end with the session, as the
    mock's end with ane-run, so neither side competes with the other's idle threads.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
    times = []
    for _ in range(WARM_UP_RUNS + repeat):
        start = time.perf_counter()
        session.run(None, inputs)
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times[WARM_UP_RUNS:])


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def alternate(
    ane_run: Runner, network: Subject, threads: int, rounds: int, repeat: int
) -> tuple[list[float], list[float], Inference]:
    """The mock's and ONNX Runtime's time in each round, and the mock's last result."""
    ours, theirs = [], []
    for _ in range(rounds):
        theirs.append(onnx_runtime_ms(network.model, network.inputs, threads, repeat))
        result = ane_run.infer(
            network.model, network.inputs, "--threads", threads, "--repeat", repeat
        )
        ours.append(result.report["latency_ms"]["median"])
    return ours, theirs, result


def mock_figure(scratch: Path, name: str) -> Figure:
    network = subject(name)
    ours, theirs, _ = alternate(Runner(scratch), network, THREADS, ROUNDS, REPEAT)
    rounds = sorted(zip(ours, theirs, strict=True), key=lambda pair: pair[0] / pair[1])
    mock_ms, reference_ms = rounds[ROUNDS // 2]
    return Figure(
        f"The mock's time over ONNX Runtime's: {network.title}",
        mock_ms / reference_ms,
        TARGET,
        detail=f"{mock_ms:.0f} / {reference_ms:.0f} ms",
    )


def measure(
    ane_run: Runner, network: Subject, threads: int, rounds: int, repeat: int
) -> dict[str, str]:
    """One column of the table."""
    ours, theirs, result = alternate(ane_run, network, threads, rounds, repeat)
    (expected,) = run_reference(network.model, network.inputs).values()
    report = result.report
    return {
        "ONNX Runtime, ms": spread(theirs),
        "Mock, ms": spread(ours),
        "Mock / ONNX Runtime": spread([a / b for a, b in zip(ours, theirs, strict=True)]),
        "Relative L2 error": f"{relative_l2(result.output, expected):.3%}",
        "Same top class": "yes" if result.output.argmax() == expected.argmax() else "no",
        "Compiling, ms": f"{report['compile_ms']:.0f}",
        "M1 engine time (modelled), ms": f"{report['modelled_ms']:.2f}",
        "Tasks": str(report["tasks"]),
        "Tasks resting on a guess": str(report["unattested_tasks"]),
        "Submits": str(report["submits"]),
        "Host nodes": str(len(report["host_nodes"])),
        "DRAM traffic, MB": f"{report['dram_bytes'] / 1e6:.1f}",
        "Multiply-adds on the engine, millions": f"{report['macs']['engine'] / 1e6:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("--model", action="append", choices=CLASSIFIERS, help="default: all")
    parser.add_argument("--threads", type=positive, default=THREADS, help="for each side")
    parser.add_argument(
        "--rounds", type=positive, default=ROUNDS, help="turns that each side takes"
    )
    parser.add_argument("--repeat", type=positive, default=REPEAT, help="timed runs in a turn")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        try:
            ane_run = Runner(Path(scratch))
            models = {name: subject(name) for name in options.model or CLASSIFIERS}
        except (FileNotFoundError, DownloadError) as error:
            sys.exit(str(error))
        columns = {
            name: measure(ane_run, model, options.threads, options.rounds, options.repeat)
            for name, model in models.items()
        }
    print(f"ONNX Runtime {onnxruntime.__version__} and the mock, {options.threads} threads each.")
    print(f"Wall clock: the median and range of {options.rounds} rounds of {options.repeat} runs.")
    print(f"\n{markdown_table(columns)}")


if __name__ == "__main__":
    main()
