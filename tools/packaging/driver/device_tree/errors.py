# SPDX-License-Identifier: MIT
"""The two kinds of failure, which the commands tell apart by their exit status."""


class UnsuitableError(Exception):
    """A tree or a setting is at fault: status 2."""


class MachineError(OSError):
    """The system is at fault: status 1, as for any other OSError."""
