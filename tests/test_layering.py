# SPDX-License-Identifier: MIT
"""Includes run one way, in the order of the manual's table of the source tree."""

import re

from support.paths import ROOT

MANUAL = (ROOT / "Documentation" / "architecture.md").read_text()
PARTS = re.findall(r"^\| `([a-z/]+/)` \|", MANUAL, re.MULTILINE)


def part_of(path):
    return max((part for part in PARTS if path.startswith(part)), key=len)


def includes():
    """Each source, with each of the project's headers that it names from the root."""
    for folder in ["kernel", "compiler", "libane", "tools"]:
        for source in (ROOT / folder).rglob("*.[ch]*"):
            if source.suffix in {".c", ".h", ".cpp", ".hpp"}:
                for header in re.findall(r'#include "(.+)"', source.read_text()):
                    if header.startswith(tuple(PARTS)):
                        yield source.relative_to(ROOT).as_posix(), header


def test_parts_include_only_those_above_them():
    pairs = list(includes())
    assert pairs
    upward = [(s, h) for s, h in pairs if PARTS.index(part_of(h)) > PARTS.index(part_of(s))]
    assert upward == []


def test_the_device_side_does_not_know_the_compiler():
    device_side = ("libane/mock/", "libane/transport/")
    assert [p for p in includes() if p[0].startswith(device_side) and "compiler/" in p[1]] == []
