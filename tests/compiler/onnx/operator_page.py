# SPDX-License-Identifier: MIT
"""Reads the table of Documentation/operators.md, which another test ties to the compiler's."""

import re
from typing import Any

from support.paths import ROOT

PAGE = (ROOT / "Documentation" / "operators.md").read_text()
# Where each operator is said to run.
PLACES: dict[str, str] = dict(
    re.findall(r"^\| ([\w.]+) \| \d[^|]* \| ([^|]+) \|", PAGE, re.MULTILINE)
)
# An operator of another domain has one number, its own version.
OPSETS: dict[str, range] = {
    op: range(int(first), int(last or first) + 1)
    for op, first, last in re.findall(r"^\| ([\w.]+) \| (\d+)-?(\d*) \|", PAGE, re.MULTILINE)
}


def place_of(report: dict[str, Any]) -> str:
    """Where a model of one operator ran, in the page's words."""
    if report["tasks"] > 0:
        return "host and engine" if report["host_nodes"] else "engine"
    return "host" if report["host_nodes"] else "compiler"
