# SPDX-License-Identifier: MIT
"""The clients' models, told apart by their contents, as a name can come to mean another."""

import asyncio

from .._errors import DeviceError, InputError
from .clients import Client, Clients
from .detector import Detector
from .log import log
from .protocol import Frame, Upload
from .store import Store, digest_of

MOST_MODELS = 8
# Frigate gives up for good after 30 s, and its watchdog ends a repeated handshake after 10.
HANDSHAKE_SECONDS = 8.0


class Models:
    def __init__(self, store: Store, device: str | None) -> None:
        self.clients = Clients()
        self._store, self._device = store, device
        self._all = {
            digest: Detector(contents, digest, device) for digest, contents in store.load().items()
        }
        # Those of the last process, while some of its clients may be unaccounted for.
        self._inherited = set(self._all.values())
        # Whether every client's model is here.
        self._is_complete = bool(self._all)
        self._saving = asyncio.Lock()
        self._tasks: set[asyncio.Task[str | None]] = set()
        for detector in self._inherited:
            detector.start_opening()

    async def receive(self, client: Client, upload: Upload) -> str | None:
        """Make it the client's model, or give the reason why not."""
        digest = await asyncio.to_thread(digest_of, upload.contents)
        if digest not in self._all:
            if not self._make_room():
                refusal = f"clients are using {MOST_MODELS} other models, which is the limit"
                log(f"the model {upload.name!r} is refused: {refusal}")
                return refusal
            self._all[digest] = Detector(bytes(upload.contents), digest, self._device)
        client.detector = detector = self._all[digest]
        detector.name = upload.name
        admitting = asyncio.create_task(self._admit(detector))
        self._tasks.add(admitting)
        admitting.add_done_callback(self._tasks.discard)
        await asyncio.wait([admitting], timeout=HANDSHAKE_SECONDS)
        if admitting.done():
            return admitting.result()
        log(f"{detector} is still being compiled, and its frames will wait")
        await asyncio.shield(self._save())
        return None

    async def recall(self, client: Client, frame: Frame) -> Detector | None:
        """For a client that has given this process no usable model: its earlier one, if certain."""
        named = [each for each in self._all.values() if each.name == client.model_name]
        if named and client.model_name is not None:
            return named[0] if len(named) == 1 else None
        if not self._inherited:
            return None
        fitting = [each for each in list(self._all.values()) if await each.may_take(frame)]
        return fitting[0] if len(fitting) == 1 and fitting[0] in self._inherited else None

    async def _admit(self, detector: Detector) -> str | None:
        refusal = None
        try:
            await detector.opened()
        except DeviceError as error:
            # The fault may pass, but Frigate would never ask again.
            log(f"{detector} cannot be loaded yet: {error}")
        except InputError as error:
            refusal = str(error)
            log(f"{detector} is refused: {refusal}")
            self._all.pop(detector.digest, None)
        else:
            if self.clients.are_all_known():
                self._all = {
                    each.digest: each
                    for each in self._all.values()
                    if each is detector or each in self.clients.detectors()
                }
                self._inherited, self._is_complete = set(), True
        await self._save()
        return refusal

    def _make_room(self) -> bool:
        if len(self._all) < MOST_MODELS:
            return True
        unused = [each for each in self._all.values() if each not in self.clients.detectors()]
        if unused:
            del self._all[unused[0].digest]
            self._inherited, self._is_complete = set(), False
        return bool(unused)

    async def _save(self) -> None:
        async with self._saving:
            # One that has never opened might end the next process as it starts.
            are_sound = all(
                each.has_opened or each in self._inherited for each in self._all.values()
            )
            wanted = self._all if are_sound and self._is_complete else {}
            contents = {digest: each.contents for digest, each in wanted.items()}
            await asyncio.to_thread(self._store.save, contents)
