#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Generates each named file from the register descriptions beside this script."""

import argparse
from pathlib import Path

import c_headers
import description
import reference_page

WRITERS = {
    "ane_regs.h": c_headers.registers_header,
    "ane_fields.h": c_headers.fields_header,
    "registers.md": reference_page.page,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", nargs="+", type=Path, help="named " + ", ".join(WRITERS))
    outputs = parser.parse_args().outputs
    registers = description.load(sorted(Path(__file__).parent.glob("*.toml")))
    for output in outputs:
        if output.name not in WRITERS:
            parser.error(f"cannot generate a file named {output.name}")
        output.write_text(WRITERS[output.name](registers))


if __name__ == "__main__":
    main()
