# SPDX-License-Identifier: MIT
"""Who is connected, and with which model. A frame names none, so its connection has to."""

import asyncio
from dataclasses import dataclass

from .detector import Detector


@dataclass
class Client:
    descriptor: int
    model_name: str | None = None
    detector: Detector | None = None
    refusal: str | None = None
    request: asyncio.Task[None] | None = None


class Clients:
    def __init__(self) -> None:
        self._descriptors: set[int] = set()
        self._by_identity: dict[bytes, Client] = {}

    def connect(self, descriptor: int) -> None:
        self._descriptors.add(descriptor)

    def disconnect(self, descriptor: int) -> list[Client]:
        self._descriptors.discard(descriptor)
        gone = [key for key, each in self._by_identity.items() if each.descriptor == descriptor]
        return [self._by_identity.pop(key) for key in gone]

    def find(self, identity: bytes, descriptor: int) -> Client | None:
        """None if it has left since it sent its message."""
        if descriptor not in self._descriptors:
            return None
        return self._by_identity.setdefault(identity, Client(descriptor))

    def detectors(self) -> set[Detector]:
        return {each.detector for each in self._by_identity.values() if each.detector}

    def are_all_known(self) -> bool:
        """Frigate is silent while nothing moves, so one may not have spoken since a restart."""
        known = (each for each in self._by_identity.values() if each.detector or each.refusal)
        return self._descriptors <= {each.descriptor for each in known}
