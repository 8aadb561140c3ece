# SPDX-License-Identifier: MIT
"""The wheel's entry points. Each becomes the command of its name, which is inside the package."""

import os
import signal
import sys
from typing import NoReturn

from ._locations import locate


def _become(name: str) -> NoReturn:
    path = locate("commands", name)
    # Python ignores these, and a program inherits that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(path, [name, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"{name}: cannot start {path}: {error.strerror}; install the package again")


def ane_run() -> NoReturn:
    _become("ane-run")


def ane_compile() -> NoReturn:
    _become("ane-compile")


def ane_dump() -> NoReturn:
    _become("ane-dump")


def ane_selftest() -> NoReturn:
    _become("ane-selftest")
