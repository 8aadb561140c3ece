# SPDX-License-Identifier: MIT
"""What the benchmarks share: their options' type and their output."""

import argparse


def markdown_table(columns: dict[str, dict[str, str]]) -> str:
    figures = next(iter(columns.values()))
    rows = [["Figure", *columns]]
    rows += [[figure, *(column[figure] for column in columns.values())] for figure in figures]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)
