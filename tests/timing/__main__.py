# SPDX-License-Identifier: MIT
"""Fits the cost model to published M1 times, and prints its constants and its errors."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from timing import calibration, stand_ins
from timing.calibration import Constants, median_error
from timing.measurements import Row, compile_all, load_rows


def print_rows(rows: list[Row], ratios: np.ndarray) -> None:
    fits = calibration.fits_without_each_kind(rows)
    print("| Workload | Chip | Measured ms | Engine ms | Host ms | Error |\n|" + "---|" * 6)
    for row, ratio in zip(rows, ratios, strict=True):
        engine = calibration.engine_seconds(row.work, fits[row.kind])
        host = calibration.host_seconds(row, fits[row.kind])
        times = " | ".join(f"{seconds * 1e3:.3f}" for seconds in (row.seconds, engine, host))
        print(f"| {row.kind}: {row.description[:44]} | {row.chip} | {times} | {ratio - 1:+.0%} |")
    print()


def print_constants(rows: list[Row]) -> None:
    best, committed = calibration.fit(rows), calibration.with_committed_engine(rows)
    folds = np.array(list(calibration.fits_without_each_kind(rows).values()))
    print("| Constant | In use | Best fit | With a kind left out |\n|---|---|---|---|")
    for name, used, fitted, values in zip(Constants._fields, committed, best, folds.T, strict=True):
        print(f"| {name} | {used:.3g} | {fitted:.3g} | {values.min():.3g} to {values.max():.3g} |")
    errors = [median_error(calibration.ratios(rows, each)) for each in (committed, best)]
    print(f"| Median error | {errors[0]:.1%} | {errors[1]:.1%} | |\n")


def print_errors(rows: list[Row], ratios: np.ndarray) -> None:
    kinds = np.array([row.kind for row in rows])
    groups = {kind: kinds == kind for kind in kinds}
    best = calibration.fit(rows)
    groups["Mostly the engine's time"] = np.array(
        [calibration.engine_seconds(r.work, best) > calibration.host_seconds(r, best) for r in rows]
    )
    groups["All"] = np.full(len(rows), True)
    print("| Kind | Rows | Median error | Worst |\n|---|---|---|---|")
    for name, chosen in groups.items():
        worst = max(ratios[chosen] - 1, key=abs)
        print(f"| {name} | {chosen.sum()} | {median_error(ratios[chosen]):.1%} | {worst:+.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/timing/run", description=__doc__)
    parser.add_argument("--rows", action="store_true", help="also print each measurement")
    parser.add_argument("--compile", action="store_true", help="use no recorded programs")
    parser.add_argument("--record", action="store_true", help="replace the recorded programs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            if arguments.record:
                stand_ins.record(compile_all(Path(scratch)))
            rows = load_rows(Path(scratch), arguments.compile)
        except FileNotFoundError as error:
            sys.exit(str(error))
    ratios = calibration.cross_validated(rows)
    if arguments.rows:
        print_rows(rows, ratios)
    print_constants(rows)
    print_errors(rows, ratios)


if __name__ == "__main__":
    main()
