# SPDX-License-Identifier: MIT
"""Compiles the graph of each of Apple's cases, and compares our program with theirs."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from parity.comparison import Comparison, compare
from support.commands import Tool
from support.paths import SHARED


def print_totals(comparisons: list[Comparison]) -> None:
    def line(name: str, group: list[Comparison]) -> None:
        tasks = [sum(len(c.theirs.tasks) for c in group), sum(len(c.ours.tasks) for c in group)]
        dram = [sum(c.theirs.dram_bytes for c in group), sum(c.ours.dram_bytes for c in group)]
        paired = sum(len(c.pairs) for c in group)
        print(f"{name:60}{tasks[0]:6}{tasks[1]:6}{paired:8}{dram[0]:13,}{dram[1]:13,}")

    print(f"{'':60}{'tasks':>12}{'':8}{'DRAM bytes':>26}")
    print(f"{'case':60}{'Apple':>6}{'ours':>6}{'paired':>8}{'Apple':>13}{'ours':>13}")
    for comparison in comparisons:
        line(comparison.name, [comparison])
    line("total", comparisons)

    pairs = [pair for comparison in comparisons for pair in comparison.pairs]
    print()
    for name, outcomes in [
        ("weight streams", [pair.same_weights for pair in pairs]),
        ("tables", [pair.same_table for pair in pairs]),
    ]:
        print(f"pairs with {name}: {outcomes.count(True)} equal, {outcomes.count(False)} not")
    differing = Counter(name for pair in pairs for name in pair.differences)
    fields = sum(pair.field_count for pair in pairs)
    print(f"fields: {fields - differing.total():,} equal, {differing.total():,} not")
    for name, count in differing.most_common():
        print(f"{count:6} {name}")


def print_fields(comparison: Comparison) -> None:
    print(f"\n{comparison.name}")
    for side, program in [("Apple", comparison.theirs), ("ours", comparison.ours)]:
        print(f"  {side}: " + "; ".join(task["form"] for task in program.tasks))
    for pair in comparison.pairs:
        for name, (theirs, ours) in pair.differences.items():
            print(f"  task {pair.index} {name}: Apple {theirs}, ours {ours}")
        for name, same in [("weights", pair.same_weights), ("table", pair.same_table)]:
            if same is False:
                print(f"  task {pair.index} {name}: the bytes differ")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/parity/run", description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, help="NAME.case files; by default all")
    parser.add_argument("--fields", action="store_true", help="print each value that differs")
    arguments = parser.parse_args()
    cases = arguments.cases or sorted(SHARED.glob("apple-programs/cases/*.case"))
    if not cases:
        parser.error(f"Apple's programs are not in {SHARED / 'apple-programs'}")
    for case in cases:
        if case.suffix != ".case" or not case.is_file():
            parser.error(f"{case} is not a .case file")
    sys.dont_write_bytecode = True  # The cases' own reader is imported from their folder.
    with tempfile.TemporaryDirectory() as scratch:
        try:
            tools = [Tool(name, Path(scratch)) for name in ("ane-compile", "ane-dump")]
        except FileNotFoundError as error:
            sys.exit(str(error))
        comparisons = [compare(case.resolve(), Path(scratch), *tools) for case in cases]
    print_totals(comparisons)
    for comparison in comparisons if arguments.fields else []:
        print_fields(comparison)


if __name__ == "__main__":
    main()
