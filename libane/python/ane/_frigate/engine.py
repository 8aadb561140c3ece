# SPDX-License-Identifier: MIT
"""Chooses the device. Unlike ane.Model, it never falls back to the mock."""

import os

from .._devices import OpenDevice, devices
from .._errors import DeviceError


def choose_device(option: str | None) -> str:
    """The name of a device that opens now."""
    name = option or os.environ.get("ANE_DEVICE") or "auto"
    if name != "auto":
        return OpenDevice(name, threads=1).name
    engines = [each for each in devices() if each.name != "mock"]
    for engine in engines:
        if not engine.problem:
            return engine.name
    reason = "; ".join(str(each.problem) for each in engines) or "this machine has none"
    raise DeviceError(
        f"no Neural Engine can be used: {reason}. To try the mock, which runs on the CPU, give "
        "--device mock or set ANE_DEVICE=mock"
    )
