# SPDX-License-Identifier: MIT
"""Reads a .dtb. What dtc prints of one differs between versions, and cannot be compared exactly."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .errors import UnsuitableError

MAGIC = b"\xd0\x0d\xfe\xed"
BEGIN_NODE, END_NODE, PROPERTY, NOTHING, END = 1, 2, 3, 4, 9

Node = dict[str, bytes]


@dataclass(frozen=True)
class Tree:
    blob: bytes
    boot_cpu: int
    reserved_memory: list[tuple[int, int]]
    nodes: dict[str, Node]
    """By path."""


def strings(node: Node, name: str) -> list[str]:
    return node.get(name, b"").decode("latin-1").split("\0")[:-1]


def child(parent: str, name: str) -> str:
    return f"{parent.rstrip('/')}/{name}"


def _name_at(blob: bytes, offset: int) -> str:
    return blob[offset : blob.index(0, offset)].decode("latin-1")


def _nodes(blob: bytes, offset: int, names: int) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    paths: list[str] = []
    while True:
        offset += -offset % 4
        (token,) = struct.unpack_from(">I", blob, offset)
        offset += 4
        if token == BEGIN_NODE:
            name = _name_at(blob, offset)
            offset += len(name) + 1
            paths.append(child(paths[-1], name) if paths else "/")
            if paths[-1] in nodes:
                raise ValueError
            nodes[paths[-1]] = {}
        elif token == END_NODE:
            paths.pop()
        elif token == PROPERTY:
            size, name_offset = struct.unpack_from(">2I", blob, offset)
            offset += 8 + size
            nodes[paths[-1]][_name_at(blob, names + name_offset)] = blob[offset - size : offset]
        elif token == END and nodes and not paths:
            return nodes
        elif token != NOTHING:
            raise ValueError


def parse(data: bytes, start: int = 0) -> Tree:
    if not data.startswith(MAGIC, start):
        raise UnsuitableError("it is not a compiled device tree")
    try:
        size, structure, names, offset, _, _, boot_cpu = struct.unpack_from(">7I", data, start + 4)
        if start + size > len(data):
            raise ValueError
        blob = data[start : start + size]
        reserved = []
        while (entry := struct.unpack_from(">2Q", blob, offset)) != (0, 0):
            reserved.append(entry)
            offset += 16
        return Tree(blob, boot_cpu, reserved, _nodes(blob, structure, names))
    except (IndexError, ValueError, struct.error):
        raise UnsuitableError("it is truncated or damaged") from None


def read(path: Path) -> Tree:
    try:
        return parse(path.read_bytes())
    except OSError as error:
        raise UnsuitableError(f"it cannot be read: {error.strerror}") from None


def trees_within(data: bytes) -> Iterator[Tree]:
    start = -1
    while (start := data.find(MAGIC, start + 1)) >= 0:
        # Code that looks for trees has the magic number too.
        with suppress(UnsuitableError):
            yield parse(data, start)
