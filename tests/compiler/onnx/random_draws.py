# SPDX-License-Identifier: MIT
"""Random chains of operators. A recipe adds one operator with random shapes and attributes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper

from support.graph_builder import GraphBuilder, Operand
from support.reference import run_reference

OPSETS = (21, 22, 23, 24)
MICROSOFT = "com.microsoft"


class Drawing(GraphBuilder):
    def __init__(self, seed: int, opset: int) -> None:
        super().__init__(seed, opset)
        self.carried: str | None = None

    def pick(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def sizes(self, count: int, least: int = 2, most: int = 6) -> list[int]:
        return self.rng.integers(least, most + 1, count).tolist()

    def size(self, least: int = 2, most: int = 6) -> int:
        return self.sizes(1, least, most)[0]

    def flag(self) -> int:
        return self.size(0, 1)

    def axis(self, rank: int) -> int:
        return self.size(-rank, rank - 1)

    def real(self, least: float, most: float) -> float:
        return float(self.rng.uniform(least, most))

    def values(self, *shape: int) -> np.ndarray:
        """Standard normal, and exact in fp16."""
        return np.asarray(self.rng.standard_normal(shape), np.float16).astype(np.float32)

    def input(self, *shape: int, name: str | None = None) -> str:
        return self.input_of(self.values(*shape), name)

    def whole(self, least: int, end: int, *shape: int, dtype: Any = np.int64) -> np.ndarray:
        return np.asarray(self.rng.integers(least, end, shape), dtype)

    def either(self, values: np.ndarray) -> Operand:
        """A constant or an input."""
        return values if self.flag() else self.input_of(values)

    def x(self, *shape: int) -> str:
        """An input, to which the chain so far is added if no other has taken it."""
        fresh, carried, self.carried = self.input(*shape), self.carried, None
        if carried is None:
            return fresh
        available = run_reference(self.finish(carried), self.inputs)[carried].size
        row = self.Reshape(self.Tanh(self.Cast(carried, to=onnx.TensorProto.FLOAT)), [-1])
        repeated = self.Tile(row, [-(-math.prod(shape) // available)])
        part = self.Reshape(self.Slice(repeated, [0], [math.prod(shape)]), np.int64(shape))
        return self.Add(part, fresh)

    def any_x(self, least_rank: int = 1) -> tuple[str, list[int]]:
        shape = self.sizes(self.size(least_rank, 4))
        return self.x(*shape), shape

    def apply(self, op: str, *operands: Operand, outputs: int = 1, **attributes: Any) -> list[str]:
        """As `node`, for a name that may start with a domain."""
        domain, _, name = op.rpartition(".")
        return self.node(name, *operands, outputs=outputs, domain=domain, **attributes)

    def finish(self, *outputs: str) -> onnx.ModelProto:
        """Leaves the outputs' types to the runtimes."""
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid(MICROSOFT, 1)]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=10)
        model.graph.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        return model


Build = Callable[[Drawing, str], str | list[str]]


@dataclass(frozen=True)
class Recipe:
    build: Build
    opsets: tuple[int, ...]
    follows: bool


RECIPES: dict[str, Recipe] = {}


def draws(
    operators: str, opsets: tuple[int, ...] = OPSETS, follows: bool = True
) -> Callable[[Build], Build]:
    """A step or a jump would amplify rounding, so such an operator never `follows` another."""

    def register(build: Build) -> Build:
        for op in operators.split():
            RECIPES[op.replace("ms.", f"{MICROSOFT}.")] = Recipe(build, opsets, follows)
        return build

    return register


def draw(first: str, seed: int, followers: int) -> tuple[onnx.ModelProto, dict[str, np.ndarray]]:
    """A chain that starts with `first`. Every result of every link is an output."""
    opsets = RECIPES[first].opsets
    g = Drawing(seed * 1000 + sorted(RECIPES).index(first), opsets[seed % len(opsets)])
    others = [op for op, it in sorted(RECIPES.items()) if it.follows and g.opset in it.opsets]
    outputs: list[str] = []
    for op in [first, *(g.pick(*others) for _ in range(followers if g.opset in OPSETS else 0))]:
        results = RECIPES[op].build(g, op)
        results = [results] if isinstance(results, str) else results
        outputs += results
        g.carried = results[0]
    return g.finish(*outputs), g.inputs
