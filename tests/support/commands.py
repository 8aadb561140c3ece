# SPDX-License-Identifier: MIT
"""Run the built command-line tools as a user would."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from support.paths import BUILD

Model = onnx.ModelProto | Path
Argument = str | int | Path | onnx.ModelProto
Completed = subprocess.CompletedProcess[str]

# Only turns a hang into a failure; no test is judged by its speed.
HANG_SECONDS = 900


def describe(done: Completed) -> str:
    return f"{' '.join(done.args)}\nexit status {done.returncode}\n{done.stdout}{done.stderr}"


class Tool:
    """One built program. Arguments may be paths, numbers, or models, which are saved first."""

    def __init__(self, name: str, scratch: Path) -> None:
        candidates = [BUILD / "tools" / name, BUILD / "tools" / name / name]
        built = [path for path in candidates if path.is_file()]
        if not built:
            raise FileNotFoundError(f"{name} is not in {BUILD}: build it, or set ANE_BUILD_DIR")
        self.path = built[0]
        self.scratch = scratch

    def __call__(
        self,
        *arguments: Argument,
        status: int | None = 0,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Completed:
        """Run on the mock and require this exit status; None accepts any."""
        done = subprocess.run(
            [str(self.path), *map(self._text, arguments)],
            cwd=cwd,
            env={**os.environ, "ANE_DEVICE": "mock", **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="backslashreplace",
            timeout=HANG_SECONDS,
            check=False,
        )
        assert status in (None, done.returncode), f"expected exit {status}:\n{describe(done)}"
        return done

    def json(self, *arguments: Argument) -> Any:
        """Run with --json and parse all of stdout."""
        return json.loads(self(*arguments, "--json").stdout)

    def refuses(self, *arguments: Argument, saying: str | Sequence[str], status: int = 2) -> str:
        """Require a failure whose message holds every phrase of `saying`; return the message."""
        done = self(*arguments, status=status)
        for phrase in [saying] if isinstance(saying, str) else saying:
            assert phrase in done.stderr, f"the message lacks {phrase!r}:\n{describe(done)}"
        return done.stderr

    def _new_directory(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def _text(self, argument: Argument) -> str:
        if not isinstance(argument, onnx.ModelProto):
            return str(argument)
        path = self._new_directory() / "model.onnx"
        onnx.save(argument, path)
        return str(path)


@dataclass(frozen=True)
class Inference:
    """What one call of ane-run produced: outputs by name in the model's order, and its report."""

    outputs: dict[str, np.ndarray]
    report: dict[str, Any]

    @property
    def output(self) -> np.ndarray:
        (only,) = self.outputs.values()
        return only


class Runner(Tool):
    """ane-run, with arrays in and out."""

    def __init__(self, scratch: Path) -> None:
        super().__init__("ane-run", scratch)

    def input_options(self, inputs: Mapping[str, np.ndarray], flag: str = "-i") -> list[str]:
        """Save the arrays and return the options that name them."""
        directory = self._new_directory()
        options = []
        for index, (name, array) in enumerate(inputs.items()):
            path = directory / f"input{index}.npy"
            np.save(path, array)
            options += [flag, f"{name}={path}"]
        return options

    def infer(
        self, model: Model, inputs: Mapping[str, np.ndarray], *options: Argument
    ) -> Inference:
        directory = self._new_directory()
        report = self.json(model, *self.input_options(inputs), "-o", directory, *options)
        return Inference({out["name"]: np.load(out["file"]) for out in report["outputs"]}, report)
