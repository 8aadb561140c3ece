# SPDX-License-Identifier: MIT
"""Read the classes that `ane-run --top` prints."""

import re


def labels_in(printed: str) -> list[str]:
    """The label of each line that has an index, a label and a score."""
    return re.findall(r"^ *\d+ +(\S.*?) +-?\d+\.\d+$", printed, re.MULTILINE)
