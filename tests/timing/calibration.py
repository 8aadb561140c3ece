# SPDX-License-Identifier: MIT
"""Fits the cost model's constants, and a host's, to published times, and cross-validates them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from bench.figure import Figure
from timing.measurements import Row, Work, load_rows

TARGET = 0.15
# Two machines, or two runs, differ by about this much. Larger errors count less and less.
NOISE = 0.1


class Constants(NamedTuple):
    cycles_per_second: float
    dram_bytes_per_second: float
    seconds_per_task: float
    seconds_per_call: float
    copied_bytes_per_second: float


# The engine's bounds are known apart from the fit: the clock table, the memory's rating, and
# the 44 cycles that Apple's model adds to a layer. The others only keep the search finite.
LOWEST = Constants(0.4e9, 10e9, 44 / 1.43e9, 1e-5, 1e9)
HIGHEST = Constants(1.43e9, 68e9, 1e-5, 1e-3, 68e9)


def engine_seconds(work: Work, constants: Constants) -> float:
    """The last step of target::cost(), with other constants."""
    compute = work.cycles / constants.cycles_per_second
    dma = work.dma_bytes / constants.dram_bytes_per_second
    return float(work.runs @ (np.maximum(compute, dma) + constants.seconds_per_task))


def host_seconds(row: Row, constants: Constants) -> float:
    copying = row.copies * row.work.io_bytes / constants.copied_bytes_per_second
    return row.work.calls * constants.seconds_per_call + copying


def ratios(rows: Sequence[Row], constants: Constants) -> np.ndarray:
    """Modelled over measured."""
    return np.array(
        [(engine_seconds(r.work, constants) + host_seconds(r, constants)) / r.seconds for r in rows]
    )


def median_error(modelled_over_measured: np.ndarray) -> float:
    return float(np.median(abs(modelled_over_measured - 1)))


def fit(rows: Sequence[Row], **fixed: float) -> Constants:
    """From the middle of the bounds, so that the compiler's constants play no part."""
    low, high = np.log(LOWEST), np.log(HIGHEST)

    def constants(logarithms: np.ndarray) -> Constants:
        return Constants(*np.exp(logarithms))._replace(**fixed)

    found = least_squares(
        lambda logarithms: np.log(ratios(rows, constants(logarithms))),
        (low + high) / 2,
        bounds=(low, high),
        loss="soft_l1",
        f_scale=NOISE,
    )
    return constants(found.x)


def fits_without_each_kind(rows: Sequence[Row]) -> dict[str, Constants]:
    kinds = dict.fromkeys(row.kind for row in rows)
    return {kind: fit([row for row in rows if row.kind != kind]) for kind in kinds}


def cross_validated(rows: Sequence[Row]) -> np.ndarray:
    """Each row's ratio, by constants that saw no row of its kind."""
    fits = fits_without_each_kind(rows)
    return np.concatenate([ratios([row], fits[row.kind]) for row in rows])


def with_committed_engine(rows: Sequence[Row]) -> Constants:
    """The compiler's constants, with a host fitted to them."""
    rates = rows[0].work.engine_rates
    return fit(rows, **{name: rates[name] for name in Constants._fields if name in rates})


def error_figure(scratch: Path) -> Figure:
    rows = load_rows(scratch)
    name = "The cost model's median error on published times, cross-validated"
    error = median_error(cross_validated(rows))
    return Figure(name, error, TARGET, "under", ".1%", f"{len(rows)} rows")
