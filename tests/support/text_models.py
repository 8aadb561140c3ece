# SPDX-License-Identifier: MIT
"""Models in ONNX's text syntax. Unlike GraphBuilder, this makes no array and infers no shape, so
it serves for huge tensors and long graphs."""

from collections.abc import Iterable

import onnx
import onnx.parser

HEADER = '<ir_version: 10, opset_import: ["": 21, "own": 1]>'


def model(
    inputs: str, body: str, outputs: str = "float[?] y", functions: str = ""
) -> onnx.ModelProto:
    return onnx.parser.parse_model(
        f"{HEADER} main ({inputs}) => ({outputs}) {{{body}}} {functions}"
    )


def function(name: str, body: str, attributes: str = "") -> str:
    """It takes x and gives y, and is called as own.NAME."""
    declared = f"<{attributes}>" if attributes else ""
    return (
        f'<domain: "own", opset_import: ["": 21, "own": 1]> {name} {declared} (x) => (y) {{{body}}}'
    )


def integers(name: str, values: int | Iterable[int]) -> str:
    if isinstance(values, int):
        return f"{name} = Constant <value_int = {values}> ()\n"
    return f"{name} = Constant <value_ints = {list(values)}> ()\n"


def ones(name: str, *shape: int) -> str:
    """A constant of any size in a few bytes."""
    made = f"{name} = ConstantOfShape <value = float[1] {{1}}> ({name}_shape)\n"
    return integers(f"{name}_shape", shape) + made


def repeat(count: int, line: str) -> str:
    """The line for each $i from 0. $j is one more."""
    return "".join(
        line.replace("$i", str(i)).replace("$j", str(i + 1)) + "\n" for i in range(count)
    )


def listed(count: int, item: str) -> str:
    return ", ".join(item.replace("$i", str(i)) for i in range(count))


def loop(passes: int, body: str, start: str = "x", result: str = "y") -> str:
    """The body takes a and gives b. The number of the pass is i."""
    graph = f"each (int64 i, bool go, float[?] a) => (bool go, float[?] b) {{{body}}}"
    return integers("passes", passes) + f'{result} = Loop <body = {graph}> (passes, "", {start})\n'
