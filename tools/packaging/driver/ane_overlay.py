#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""Adds the Neural Engine to copies of the device trees of M1 machines, and prints the path of each
tree to boot with: the copy, or the original if it needs no change."""

import argparse
import sys
from pathlib import Path

from device_tree.errors import MachineError, UnsuitableError
from device_tree.merging import OVERLAYS, require_dtc, with_engine
from device_tree.update_m1n1 import trees_at


def main() -> int:
    parser = argparse.ArgumentParser(prog="ane-overlay", description=__doc__)
    parser.add_argument(
        "paths", metavar="TREE", type=Path, nargs="+", help="a .dtb, or the directory above apple/"
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, required=True, help="where to put the copies"
    )
    parser.add_argument(
        "--overlays", metavar="DIR", type=Path, default=OVERLAYS, help="default: %(default)s"
    )
    arguments = parser.parse_args()

    try:
        require_dtc()
    except MachineError as error:
        parser.exit(1, f"ane-overlay: {error}\n")
    trees = []
    for path in arguments.paths:
        trees += trees_at(path) or parser.error(f"{path}/apple holds no device trees")
    if len({tree.name for tree in trees}) < len(trees):
        parser.error("two trees have the same name; give those of one kernel only")

    results = []
    for tree in trees:
        try:
            results.append(with_engine(tree, arguments.output, arguments.overlays))
        except (UnsuitableError, OSError) as error:
            print(f"ane-overlay: {tree}: {error}", file=sys.stderr)
            return 2 if isinstance(error, UnsuitableError) else 1
    print(*results, sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
