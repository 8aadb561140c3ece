# SPDX-License-Identifier: MIT
"""The one line that ane-dt adds to update-m1n1's settings. None stands for no file."""

import re
from pathlib import Path

# The line does nothing once the package has gone. Its comment says what else to undo.
_HOOK = b"/usr/share/ane/dt/update-m1n1.sh"
_COMMAND = b"[ ! -e %s ] || . %s" % (_HOOK, _HOOK)
_MADE_FILE = b", with this file"
_ENDED_LINE = b", with the newline before it"
_LINE = re.compile(rb"^[ \t]*" + re.escape(_COMMAND) + rb"[ \t]*(#.*)?$\n?", re.MULTILINE)


def read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def has_line(settings: bytes | None) -> bool:
    return bool(_LINE.search(settings or b""))


def is_overridden(settings: bytes | None) -> bool:
    """Whether a line below ours sets DTBS afresh."""
    *above, below = _LINE.split(settings or b"")
    return bool(above and re.search(rb"^[^#\n]*\bDTBS=(?!.*\$\{?DTBS)", below, re.MULTILINE))


def without_line(settings: bytes | None) -> bytes | None:
    while settings and (line := _LINE.search(settings)):
        before, after = settings[: line.start()], settings[line.end() :]
        if _ENDED_LINE in line[0] and not after:
            before = before.removesuffix(b"\n")
        settings = before + after
        if _MADE_FILE in line[0] and not settings:
            return None
    return settings


def with_line(settings: bytes | None) -> bytes:
    """It goes last, to see the final $DTBS."""
    own = without_line(settings)
    note = b""
    if own is None:
        own, note = b"", _MADE_FILE
    elif own and not own.endswith(b"\n"):
        own, note = own + b"\n", _ENDED_LINE
    return b"%s%s # Added by ane-dt%s.\n" % (own, _COMMAND, note)


def line_with_ane_overlay(settings: bytes | None) -> int | None:
    """The number of a line by which the user already adds the engine."""
    for number, line in enumerate((settings or b"").split(b"\n"), 1):
        if re.match(rb"[^#]*\bane-overlay\s", line):
            return number
    return None
