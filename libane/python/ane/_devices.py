# SPDX-License-Identifier: MIT
"""Finds and opens engines."""

import os
from dataclasses import dataclass

from . import _abi
from ._errors import DeviceError, MockWarning, ModelWarning
from ._library import Handle, c_integer, c_string, describe, runtime, text


@dataclass(frozen=True)
class Device:
    """An engine's device node, or the mock. `problem` says why it cannot be used."""

    name: str
    problem: str | None


def devices() -> list[Device]:
    """The machine's engines, usable or not, and then the mock."""
    c = runtime()
    found = Handle(c.ane_device_list_release, c.ane_device_list_create)
    described = [
        describe(_abi.DeviceDescription, c.ane_device_list_describe, found, index)
        for index in range(c.ane_device_list_count(found))
    ]
    return [Device(text(each.name), text(each.problem) or None) for each in described]


def numbered_engine(number: int) -> str:
    """The device that the earlier Linux stack's `dev_id` means."""
    if (preset := os.environ.get("ANE_DEVICE", "")) not in ("", "auto"):
        engines = [preset] * 2  # The earlier libraries took 0 or 1.
    else:
        engines = [each.name for each in devices() if each.name[0] == "/" and not each.problem]
    if not 0 <= number < len(engines):
        most = max(len(engines) - 1, 0)
        raise DeviceError(f"there is no engine {number}; dev_id goes from 0 to {most} here")
    return engines[number]


class OpenDevice:
    def __init__(self, name: str | None, threads: int) -> None:
        c = runtime()
        options = _abi.DeviceOptions(threads=c_integer("threads", threads))
        self.handle = Handle(c.ane_device_release, c.ane_device_open, c_string(name or ""), options)
        described = describe(_abi.DeviceDescription, c.ane_device_describe, self.handle)
        self.name = text(described.name)
        self.warnings: list[Warning] = []
        if reason := text(described.problem):
            message = f"using the mock device, which runs on the CPU: {reason}"
            self.warnings.append(MockWarning(message))
        if notice := text(described.notice):
            self.warnings.append(ModelWarning(notice))
