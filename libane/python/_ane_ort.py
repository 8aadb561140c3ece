# SPDX-License-Identifier: MIT
"""With ANE_ORT=1, ane-ort.pth has Python run this as it starts.

It is outside the package, which would import NumPy before the program has set it up.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        try:
            from ane._takeover import take_over

            take_over(module)
        except Exception as error:
            print(f"ane: warning: ANE_ORT has no effect: {error}", file=sys.stderr)


class _Finder:
    """Lets the other finders find ONNX Runtime, and then steps in."""

    def __init__(self) -> None:
        self._is_searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "onnxruntime" or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = find_spec(name)
        finally:
            self._is_searching = False
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(spec.loader.name, spec.loader.path)
        return spec


def install() -> None:
    # A virtual environment reads its .pth files twice.
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
