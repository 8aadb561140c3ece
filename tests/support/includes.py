# SPDX-License-Identifier: MIT
"""The files that a compilation reads: its source and every header."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

OUTPUT_OPTIONS = {"-o", "-MF", "-MQ"}


@dataclass(frozen=True)
class Compilation:
    command: str
    output: str

    @property
    def arguments(self) -> list[str]:
        """The command, less ccache and the options that write files."""
        words = shlex.split(self.command)
        return [
            word
            for previous, word in zip(["", *words], words, strict=False)
            if previous not in OUTPUT_OPTIONS
            and word not in {*OUTPUT_OPTIONS, "-c", "-MD"}
            and Path(word).name != "ccache"
        ]


class Includes:
    """Ninja's record is used while it is current, as asking the compiler takes far longer."""

    def __init__(self, build: Path) -> None:
        self._build = build
        self._recorded: dict[str, list[str]] = {}
        for record in self._output_of("ninja", "-t", "deps").strip().split("\n\n"):
            heading, *names = record.split("\n    ")
            if names and heading.endswith("(VALID)"):
                self._recorded[heading.partition(": #deps")[0]] = names

    def read_by(self, compilation: Compilation) -> list[str]:
        """Absolute paths, sorted."""
        if self._is_current(compilation.output):
            names = self._recorded[compilation.output]
        else:
            rule = self._output_of(*compilation.arguments, "-M", "-MT", "target", "-w")
            _target, *words = re.findall(r"(?:\\ |\S)+", rule.replace("\\\n", " "))
            names = [word.replace("\\ ", " ") for word in words]
        return sorted({os.path.normpath(self._build / name) for name in names})

    def _is_current(self, output: str) -> bool:
        try:
            built, *read = (
                (self._build / name).stat().st_mtime_ns
                for name in [output, *self._recorded[output]]
            )
        except (KeyError, FileNotFoundError):
            return False
        return max(read) < built

    def _output_of(self, *command: str) -> str:
        done = subprocess.run(command, cwd=self._build, capture_output=True, check=True)
        return os.fsdecode(done.stdout)
