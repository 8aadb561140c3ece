# SPDX-License-Identifier: MIT
"""Valid nodes of each operator, written once for all its versions.

    sample("Pad", reals(3, 4), pads=[0, 1, 2, 0], mode=one_of(None, "edge"))

Operands come by position. A keyword is an attribute or an input, whichever the version makes it,
and is left out of versions that lack it. None is absent.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Choices:
    usual: Any
    others: tuple[Any, ...]


@dataclass(frozen=True)
class Sample:
    values: dict[int | str, Any]
    outputs: int | None
    opsets: range


SAMPLES: dict[str, list[Sample]] = defaultdict(list)
_generator = np.random.default_rng(0)


def one_of(usual: Any, *others: Any) -> Choices:
    return Choices(usual, others)


def sample(
    operators: str,
    *operands: Any,
    outputs: int | None = None,
    since: int = 0,
    before: int = 1000,
    **named: Any,
) -> None:
    """By default the node has every output that its version defines."""
    for op in operators.split():
        values = {**dict(enumerate(operands)), **named}
        SAMPLES[op.replace("ms.", "com.microsoft.")].append(
            Sample(values, outputs, range(since, before))
        )


def reals(*shape: int, least: float = -2, most: float = 2) -> np.ndarray:
    """Exact in fp16, so that no rounding can change a comparison."""
    return np.asarray(_generator.uniform(least, most, shape), np.float16).astype(np.float32)


def positives(*shape: int) -> np.ndarray:
    return reals(*shape, least=0.5)


def whole(least: int, end: int, *shape: int, dtype: Any = np.int64) -> np.ndarray:
    return np.asarray(_generator.integers(least, end, shape)).astype(dtype)


def flags(*shape: int) -> np.ndarray:
    return whole(0, 2, *shape, dtype=bool)
