# SPDX-License-Identifier: MIT
"""Puts the engine behind ONNX Runtime, which is imported only when it is needed.

session = onnxruntime.InferenceSession("model.onnx", ane.onnxruntime.session_options())
"""

import importlib
import os
import threading
from typing import Any

from ._errors import Error
from ._locations import locate

__all__ = ["PROVIDER", "library_path", "register", "session_options"]

PROVIDER = "AneExecutionProvider"

_registering = threading.Lock()


def library_path() -> str:
    """The plugin, for onnxruntime.register_execution_provider_library()."""
    path = locate("onnxruntime", "libane-onnxruntime.so")
    if not path.exists():
        raise Error(
            f"there is no {path}: ONNX Runtime's headers were not found when this package was "
            "built; run tools/setup/onnxruntime-headers, and build it again"
        )
    return str(path)


def register() -> list[Any]:
    """Register the plugin unless that has been done, and give its OrtEpDevice objects."""
    ort = importlib.import_module("onnxruntime")
    if tuple(map(int, ort.__version__.split(".")[:2])) < (1, 24):
        raise Error(f"ONNX Runtime {ort.__version__} is too old for the plugin; upgrade to 1.24")

    def ours() -> list[Any]:
        return [device for device in ort.get_ep_devices() if device.ep_name == PROVIDER]

    with _registering:
        if not ours():
            ort.register_execution_provider_library(PROVIDER, library_path())
        return ours()


def session_options(options: Any = None, /, **settings: str | int | os.PathLike[str]) -> Any:
    """Add the provider, with these settings, to an onnxruntime.SessionOptions or to a new one."""
    devices = register()
    if options is None:
        options = importlib.import_module("onnxruntime").SessionOptions()
    texts = {key: str(value) for key, value in settings.items()}
    options.add_provider_for_devices(devices[:1], texts)
    return options
