# SPDX-License-Identifier: MIT
"""Chooses the program for each run, and has runs with state take turns."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._errors import InputError
from ._instance import Instance
from ._program import Program
from ._programs import Variants
from ._tensors import Arrays, named, prepared, require, shape_text
from ._waiting import Gate, Steps, Turn, Work

T = TypeVar("T")

# Each has an instance's memory. More would only lengthen the driver's queue.
_MOST_IN_FLIGHT = 16


def take_warnings(program: Program) -> list[Warning]:
    """Those from compiling and loading, which only one caller gets."""
    taken = []
    with suppress(IndexError):
        while program.unshown:
            taken.append(program.unshown.popleft())
    return taken


class Session:
    def __init__(self, programs: Program | Variants) -> None:
        self.programs = programs
        self._gate = Gate(1 if programs.has_state else _MOST_IN_FLIGHT)
        self._state_in_use = False

    def latest(self) -> Program | None:
        """It compiles nothing."""
        return self.programs if isinstance(self.programs, Program) else self.programs.find({})

    def run(
        self,
        values: Mapping[str, ArrayLike] | ArrayLike,
        outputs: Iterable[str] | None,
        warnings: list[Warning],
        *,
        on_loop: bool,
    ) -> Steps[Arrays]:
        steps = self._run(values, outputs, warnings)
        # Threads limit themselves: each has one run.
        return Turn(self._gate).around(steps) if on_loop or self.programs.has_state else steps

    def on_state(self, action: Callable[[Instance], T]) -> Steps[T | None]:
        """None if nothing has been compiled, and so there is no state yet."""
        return Turn(self._gate).around(self._on_state(action))

    def reset(self, instance: Instance) -> None:
        instance.reset()
        self._state_in_use = False

    def _run(
        self,
        values: Mapping[str, ArrayLike] | ArrayLike,
        outputs: Iterable[str] | None,
        warnings: list[Warning],
    ) -> Steps[Arrays]:
        arrays = prepared(self._by_name(values), self.programs.inputs)
        program = yield from self._program_for(arrays)
        warnings += take_warnings(program)
        require(arrays, [*program.required, *program.fixed])
        if outputs is None:
            wanted = [name for name, t in program.outputs.items() if not t.is_state]
        else:
            names = [outputs] if isinstance(outputs, str) else outputs
            wanted = [named(program.outputs, name, "output").name for name in names]
        # A model whose only outputs are state would otherwise give nothing.
        if outputs is None and not wanted:
            wanted = list(program.outputs)
        with program.instance() as instance:
            self._state_in_use = program.has_state
            return (yield from instance.run(arrays, wanted, warnings))

    def _on_state(self, action: Callable[[Instance], T]) -> Steps[T | None]:
        if (program := self.latest()) is None:
            return None
        with program.instance() as instance:
            yield from instance.settle()
            return action(instance)

    def _by_name(self, values: Mapping[str, ArrayLike] | ArrayLike) -> Mapping[str, ArrayLike]:
        if isinstance(values, Mapping):
            return values
        if not isinstance(values, np.ndarray):
            raise TypeError(f"inputs are a dict of arrays by name, not {type(values).__name__}")
        program = self.latest() if self.programs.has_state else None
        names = [*program.required, *program.fixed] if program else list(self.programs.inputs)
        if len(names) != 1:
            raise InputError(f"the model takes {names}; give a dict of arrays by name")
        return {names[0]: values}

    def _program_for(self, arrays: Arrays) -> Steps[Program]:
        variants = self.programs
        if isinstance(variants, Program):
            return variants
        if not variants.has_state:
            require(arrays, variants.inputs)
        if program := variants.find(arrays):
            return program
        if self._state_in_use and (program := self.latest()):
            raise _mismatch(program, arrays, "the state belongs to that; call reset() first")
        if variants.has_state:
            # A cancelled run's compilation goes on, and must not displace a later run's state.
            compiling = Work(lambda: variants.compile(arrays))
            yield compiling
            program = variants.keep(compiling.result)
        else:
            obtaining = Work(lambda: variants.obtain(arrays))
            yield obtaining
            program = obtaining.result
        if not program.takes(arrays):
            raise _mismatch(program, arrays, "change the array, or shapes=")
        return program


def _mismatch(program: Program, arrays: Arrays, remedy: str) -> InputError:
    name = next(name for name, array in arrays.items() if not program.takes({name: array}))
    if name in program.fixed:
        return InputError(f"input {name!r} was compiled in as {program.fixed[name]}; {remedy}")
    return InputError(
        f"the array has shape {shape_text(arrays[name].shape)}, but input {name!r} was compiled "
        f"for {shape_text(program.inputs[name].shape or ())}; {remedy}"
    )
