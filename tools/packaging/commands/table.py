# SPDX-License-Identifier: MIT
"""The commands' options, as tools/cli/arguments.cpp declares them.

A cross build cannot run the commands, so their answers are kept in table.json. After changing an
option, build, and rewrite that with `ninja -C build option-table`.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

TABLE = Path(__file__).with_name("table.json")


@dataclass(frozen=True)
class Option:
    names: list[str]
    value: str
    """Empty for a flag. `|` parts alternatives; those in lower case are meant literally."""
    repeats: bool
    group: str
    help: str

    @property
    def is_operand(self) -> bool:
        return not self.names[0].startswith("-")

    @property
    def choices(self) -> list[str]:
        return [word for word in self.value.split("|") if word.islower()]

    @property
    def takes_file(self) -> bool:
        return self.value.endswith(("FILE", "PATH"))

    @property
    def takes_name(self) -> bool:
        """Whether `NAME=` may come before the file."""
        return self.takes_file and "=" in self.value

    @property
    def takes_directory(self) -> bool:
        return self.value == "DIR"


@dataclass(frozen=True)
class Command:
    name: str
    description: str
    footer: str
    operands: list[Option]
    options: list[Option]


def read(name: str) -> Command:
    table = json.loads(TABLE.read_text())[name]
    rows = [Option(**{**row, "names": row["names"].split(",")}) for row in table["options"]]
    return Command(
        name,
        table["description"],
        table["footer"],
        [row for row in rows if row.is_operand],
        [row for row in rows if not row.is_operand],
    )


def ask(programs: list[Path]) -> str:
    """The text that table.json should have, from the built commands."""
    tables = {
        program.name: json.loads(subprocess.check_output([program, "--internal-option-table"]))
        for program in programs
    }
    return json.dumps(tables, indent=1) + "\n"


if __name__ == "__main__":
    TABLE.write_text(ask([Path(argument) for argument in sys.argv[1:]]))
