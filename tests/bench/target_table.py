# SPDX-License-Identifier: MIT
"""Measure each figure of speed that has a target, and print the manual's table."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from bench import compile_figures, engine_figures, library_figures, mock_speed
from bench.figure import HEADING, Figure
from models.decoder_figures import DECODERS
from models.published import DownloadError
from timing import calibration

# Takes a scratch directory.
Measurement = Callable[[Path], Figure | Iterable[Figure]]


def for_each(group: str, measure: Callable, names: Iterable[str]) -> dict[str, Measurement]:
    return {f"{group}:{name}": partial(measure, name=name) for name in names}


MEASUREMENTS: dict[str, Measurement] = {
    "cost": calibration.error_figure,
    **for_each("dram", engine_figures.dram_figure, engine_figures.DRAM_TARGETS),
    **for_each("time", engine_figures.time_figure, engine_figures.TIME_TARGETS),
    **for_each("decode", engine_figures.decode_figures, DECODERS),
    **for_each("compile", compile_figures.compile_time_figure, ["resnet18", "vit"]),
    "growth": compile_figures.growth_figures,
    "memory": compile_figures.memory_figures,
    **for_each("mock", mock_speed.mock_figure, ["resnet18", "minilm"]),
    "conversion": library_figures.conversion_figures,
    **for_each("heap", library_figures.allocation_figure, ["resnet18", "minilm", "distilgpt2"]),
}


def names_of(key: str) -> set[str]:
    return {key, *key.split(":")}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/targets", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"any of these, or what stands on either side of a colon: {', '.join(MEASUREMENTS)}",
    )
    wanted = set(parser.parse_args().names)
    if unknown := wanted.difference(*map(names_of, MEASUREMENTS)):
        parser.error(f"no such figure: {', '.join(sorted(unknown))}")

    print(HEADING)
    failures = []
    for key, measure in MEASUREMENTS.items():
        if wanted and wanted.isdisjoint(names_of(key)):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            try:
                found = measure(Path(scratch))
                for figure in [found] if isinstance(found, Figure) else found:
                    print(figure.row(), flush=True)
            except (FileNotFoundError, DownloadError) as error:
                failures.append(f"{key} was not measured: {error}")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
