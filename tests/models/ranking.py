# SPDX-License-Identifier: MIT
"""Read the classes that `ane-run --top` prints."""

import re


def labels_in(printed: str, labels: list[str]) -> list[str]:
    """The labels that the text names, in its order."""
    longest_first = sorted(labels, key=len, reverse=True)
    return re.findall(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b", printed)
