# SPDX-License-Identifier: MIT
"""Lines on stderr. A fault can recur with every frame for weeks, so they are rationed."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from .._errors import printable

PERIOD_SECONDS = 600
MOST_LINES = 50
_LONGEST_LINE = 1000


def write(message: str) -> None:
    # Losing the log's reader must not stop the detection.
    with suppress(OSError):
        sys.stderr.write(f"ane-frigate: {printable(message[:_LONGEST_LINE])}\n")


class RationedLog:
    """In each period, writes a line once, and only so many lines."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._start = clock()
        self._written: set[str] = set()
        self._left_out = 0
        self._lock = threading.Lock()

    def __call__(self, message: str) -> None:
        message = message[:_LONGEST_LINE]
        with self._lock:
            if self._clock() - self._start >= PERIOD_SECONDS:
                if self._left_out:
                    write(f"{self._left_out} repeated or excess lines were left out")
                self._start, self._written, self._left_out = self._clock(), set(), 0
            if message in self._written or len(self._written) >= MOST_LINES:
                self._left_out += 1
            else:
                self._written.add(message)
                write(message)


log = RationedLog()
