#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""Adds the Neural Engine to the device tree that this Mac boots with, now and at each kernel
update."""

import argparse
import sys
from pathlib import Path

from device_tree import boot_chain, status
from device_tree.errors import UnsuitableError


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="ane-dt",
        description=__doc__,
        epilog="A bad tree can stop Linux from booting. `man ane-dt` has the way back.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in {
        "apply": "add a line to update-m1n1's settings, and run it",
        "remove": "take the line out, and run update-m1n1",
        "status": "say whether the settings, boot.bin and the running kernel have the engine",
        "trees": "what the line runs: merge, and print the trees for update-m1n1 to use",
    }.items():
        commands.add_parser(name, help=summary, description=summary)
    commands.choices["trees"].add_argument("dtbs", metavar="TREE", type=Path, nargs="*")
    arguments = parser.parse_args()

    try:
        if arguments.command == "apply":
            boot_chain.apply()
        elif arguments.command == "remove":
            boot_chain.remove()
        elif arguments.command == "status":
            status.show()
        else:
            print(*boot_chain.trees(arguments.dtbs), sep="\n")
    except (UnsuitableError, OSError, KeyboardInterrupt) as error:
        for line in [str(error) or "interrupted", *getattr(error, "__notes__", [])]:
            print(f"ane-dt: {line}", file=sys.stderr)
        return 2 if isinstance(error, UnsuitableError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
