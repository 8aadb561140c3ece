# SPDX-License-Identifier: MIT
"""Where the libraries and commands are: in a wheel, an installation or the build tree."""

import json
import os
from pathlib import Path

from ._errors import Error

_PACKAGE = Path(__file__).absolute().parent
_RECORDED: dict[str, str] = json.loads((_PACKAGE / "locations.json").read_bytes())
VERSION = _RECORDED["version"]


def locate(directory: str, name: str) -> Path:
    """A file that has moved along with the package, or else where the build was to put it."""
    recorded = Path(_RECORDED[directory], name)
    route = os.path.relpath(Path("/", recorded), Path("/", _RECORDED["package"]))
    moved = (_PACKAGE / route).resolve()
    return moved if moved.exists() or not recorded.is_absolute() else recorded


def shim_path() -> str:
    """The library that, in LD_PRELOAD, presents the mock as /dev/accel/accel0."""
    path = locate("shim", "libane-shim.so")
    if not path.exists():
        raise Error(f"{path} is missing; install libane again")
    return str(path)
