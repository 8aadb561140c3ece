# SPDX-License-Identifier: MIT
"""Writes a command's manual page and completions."""

import argparse
from pathlib import Path

import completions
import man_page
import table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("version")
    for name in ["template", "page", "bash", "zsh", "fish"]:
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()

    command = table.read(arguments.command)
    template = arguments.template.read_text().replace("@VERSION@", arguments.version)
    arguments.page.write_text(man_page.fill(template, command))
    arguments.bash.write_text(completions.bash(command))
    arguments.zsh.write_text(completions.zsh(command))
    arguments.fish.write_text(completions.fish(command))


if __name__ == "__main__":
    main()
