# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Reads and checks the register descriptions.

A file has `constants` (name = [value, note]), `enums` and `blocks`. A block is `words` consecutive
32-bit words, at `address` if it has one, repeating every `stride` bytes; `datapath` marks those
that a task's bursts may write, in the order that Apple's compiler writes them. A field has:

    at, bits     the byte offset of its word in the block, and "high:low" within the word
    count, step  an array of `count` elements, `step` bits apart
    type         an enum, "hex", "fp16", "fp32", or "bytes": an amount whose low bits, which the
                 field omits, are zero
    minus_one    the hardware holds the value less one
    evidence     a key of EVIDENCE
"""

import tomllib
from dataclasses import dataclass
from pathlib import Path

WORD_BITS = 32
PLAIN_TYPES = ("uint", "hex", "bytes", "fp16", "fp32")
EVIDENCE = {
    "silicon": "Others report it working on an M1, M1 Pro or M1 Max",
    "apple": "Seen in the output of Apple's compiler",
    "named": "Only a name or a position, recovered from Apple's binaries",
    "guess": "Inference, with no direct evidence",
}


@dataclass(frozen=True)
class Field:
    at: int
    bits: str
    name: str
    evidence: str
    note: str = ""
    type: str = "uint"
    count: int = 1
    step: int = 0
    minus_one: bool = False

    @property
    def low(self) -> int:
        return int(self.bits.split(":")[-1])

    @property
    def width(self) -> int:
        return int(self.bits.split(":")[0]) - self.low + 1

    @property
    def position(self) -> int:
        """Of the first element's lowest bit, counted from the start of the block."""
        return self.at * 8 + self.low

    @property
    def scale(self) -> int:
        """How many low bits of the natural value the hardware omits."""
        return self.low if self.type == "bytes" else 0

    def places(self) -> list[tuple[int, int]]:
        """The word index and lowest bit of each element."""
        return [divmod(self.position + i * self.step, WORD_BITS) for i in range(self.count)]


@dataclass(frozen=True)
class Block:
    name: str
    title: str
    note: str
    words: int
    fields: list[Field]
    address: int | None = None
    stride: int | None = None
    datapath: bool = False

    def explained_bits(self) -> list[int]:
        """For each word, the bits that some field covers. Raises if fields collide."""
        masks = [0] * self.words
        for field in self.fields:
            for word, low in field.places():
                mask = ((1 << field.width) - 1) << low
                if word >= self.words or mask >> WORD_BITS or masks[word] & mask:
                    raise ValueError(f"{self.name}.{field.name} overlaps or leaves its block")
                masks[word] |= mask
        return masks


@dataclass(frozen=True)
class Description:
    constants: dict[str, tuple[int, str]]
    enums: dict[str, dict[str, int]]
    blocks: list[Block]

    @property
    def datapath(self) -> list[Block]:
        return [block for block in self.blocks if block.datapath]


def load(paths: list[Path]) -> Description:
    result = Description({}, {}, [])
    for path in paths:
        tables = tomllib.loads(path.read_text())
        result.constants.update(tables.get("constants", {}))
        result.enums.update(tables.get("enums", {}))
        for name, block in tables["blocks"].items():
            fields = [Field(**field) for field in block.pop("fields")]
            result.blocks.append(Block(name=name, fields=fields, **block))
    for block in result.blocks:
        block.explained_bits()
        for field in block.fields:
            if field.evidence not in EVIDENCE or field.type not in (*PLAIN_TYPES, *result.enums):
                raise ValueError(f"{block.name}.{field.name} has an unknown evidence or type")
    return result
