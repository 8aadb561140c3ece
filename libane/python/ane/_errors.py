# SPDX-License-Identifier: MIT
"""Exceptions and warnings."""

import re

# The libraries' remedies name the commands' options.
KEYWORDS = {
    "--attested-only": "attested_only",
    "--buckets": "buckets",
    "--calibrate": "calibration",
    "--const": "constants",
    "--context": "context",
    "--no-host": "no_host",
    "--shape": "shapes",
    "--state": "state",
    "--weights": "weights",
}


class Error(RuntimeError):
    """The base of this package's exceptions."""

    __module__ = "ane"


class InputError(Error, ValueError):
    """A file, model or argument is at fault."""

    __module__ = "ane"


class UnsettledError(InputError):
    """Compiling needs the value of input `value_of` or, if that is empty, some input's shape."""

    value_of = ""


class DeviceError(Error, OSError):
    """The device or the operating system failed."""

    __module__ = "ane"


class ModelWarning(UserWarning):
    """Something to know about a model, its cache or its device."""

    __module__ = "ane"


class MockWarning(ModelWarning):
    """No engine could be used, so the mock stands in."""

    __module__ = "ane"


class PrecisionWarning(ModelWarning):
    """A value did not fit in fp16, so the results may be wrong."""

    __module__ = "ane"


def with_keywords(message: str) -> str:
    """Add what ane.Model calls each option that the message names."""
    flags = [flag for flag in dict.fromkeys(re.findall(r"--[a-z-]+", message)) if flag in KEYWORDS]
    spelled = ", ".join(f"{flag} is {KEYWORDS[flag]}=" for flag in flags)
    return f"{message} (in Python, {spelled})" if flags else message


def printable(text: str) -> str:
    """Text from a model, with nothing left in it that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
