# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Writes Documentation/registers.md."""

from description import EVIDENCE, Description, Field

INTRODUCTION = """\
# Registers and descriptor fields

Generated from the descriptions in `kernel/registers/` by `ninja -C build register-page`.
[Hardware](hardware.md) explains how the parts work together and credits the sources.

Words are 32 bits and little-endian. Bits that no field lists are 0 in every known program.
"""


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def field_row(field: Field, description: Description) -> list[str]:
    values = description.enums.get(field.type, {})
    facts = [
        ", ".join(f"{number} `{name}`" for name, number in values.items()),
        {"bytes": "In bytes", "fp16": "fp16", "fp32": "fp32"}.get(field.type, ""),
        "Stored less one" * field.minus_one,
        f"Elements are {field.step} bits apart" * (field.count > 1),
        field.note,
    ]
    name = field.name + f"[{field.count}]" * (field.count > 1)
    notes = ". ".join(fact for fact in facts if fact)
    return [f"{field.at:#04x}", field.bits, f"`{name}`", field.evidence, notes]


def page(description: Description) -> str:
    constants = [
        [f"`{name}`", f"{value:#x}" if value > 128 else str(value), note]
        for name, (value, note) in description.constants.items()
    ]
    parts = [
        INTRODUCTION,
        table(["Evidence", "Meaning"], [list(row) for row in EVIDENCE.items()]),
        "## Constants\n",
        table(["Name", "Value", "Meaning"], constants),
    ]
    for block in description.blocks:
        where = "" if block.address is None else f" at {block.address:#07x}"
        rows = [field_row(field, description) for field in block.fields]
        parts += [
            f"## {block.title}: `{block.name}`{where}\n",
            f"{block.note}\n",
            table(["Offset", "Bits", "Field", "Evidence", "Notes"], rows),
        ]
    return "\n".join(parts)
