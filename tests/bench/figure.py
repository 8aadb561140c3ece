# SPDX-License-Identifier: MIT
"""A measured figure beside its target: one row of the table that tests/bench/targets prints."""

from dataclasses import dataclass
from typing import Literal

HEADING = "| Figure | Target | Measured | Met |\n|---|---|---|---|"


@dataclass(frozen=True)
class Figure:
    name: str
    measured: float
    target: float
    relation: Literal["at most", "at least", "under"] = "at most"
    style: str = ".2f"
    """The format of the measured value. One that ends in % makes the target a percentage too."""
    detail: str = ""
    """The two sides of a ratio, with their unit."""

    @property
    def met(self) -> bool:
        return {
            "at most": self.measured <= self.target,
            "at least": self.measured >= self.target,
            "under": self.measured < self.target,
        }[self.relation]

    def row(self) -> str:
        target = f"{self.target:.0%}" if self.style.endswith("%") else f"{self.target:g}"
        measured = f"{self.measured:{self.style}}" + (f" ({self.detail})" if self.detail else "")
        cells = [self.name, f"{self.relation} {target}", measured, "yes" if self.met else "**no**"]
        return f"| {' | '.join(cells)} |"
