# SPDX-License-Identifier: MIT
"""The things that a run waits for.

A run is written once, as a generator that yields them. `finish` drives it on the calling thread,
and `finish_async` on an event loop.
"""

import asyncio
import ctypes
import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, InvalidStateError
from contextlib import closing, suppress
from typing import Generic, Protocol, TypeVar

from ._errors import Error
from ._library import Handle, runtime

T = TypeVar("T")

# Python handles a signal only between calls into the library.
_SIGNAL_CHECK_NS = 50_000_000


class Wait(Protocol):
    def block(self) -> None: ...

    async def suspend(self) -> None: ...


Steps = Generator[Wait, None, T]


def finish(steps: Steps[T]) -> T:
    with closing(steps):
        while True:
            try:
                wait = next(steps)
            except StopIteration as end:
                result: T = end.value
                return result
            wait.block()


async def finish_async(steps: Steps[T]) -> T:
    with closing(steps):
        while True:
            try:
                wait = next(steps)
            except StopIteration as end:
                result: T = end.value
                return result
            await wait.suspend()


class Fence:
    """The end of a run. Its owner has it before the run begins, so Ctrl-C cannot part them."""

    def __init__(self) -> None:
        self._handle = Handle(runtime().ane_fence_release)

    def submit(self, instance: Handle) -> None:
        self._handle.fill(runtime().ane_instance_submit, instance, None)

    @property
    def is_submitted(self) -> bool:
        return bool(self._handle)

    def check(self, timeout_ns: int = 0) -> bool:
        """Whether the run has ended. It raises the error of one that failed."""
        ended = ctypes.c_bool()
        runtime().ane_fence_wait(self._handle, timeout_ns, ended)
        return ended.value

    def block(self) -> None:
        with suppress(Error):
            while not self.check(_SIGNAL_CHECK_NS):
                pass

    async def suspend(self) -> None:
        descriptor = ctypes.c_int()
        runtime().ane_fence_get_fd(self._handle, descriptor)
        loop = asyncio.get_running_loop()
        readable = asyncio.Event()
        loop.add_reader(descriptor.value, readable.set)
        try:
            await readable.wait()
        finally:
            loop.remove_reader(descriptor.value)


class Work(Generic[T]):
    """A call that is too long for an event loop."""

    result: T

    def __init__(self, call: Callable[[], T]) -> None:
        self._call = call

    def block(self) -> None:
        self.result = self._call()

    async def suspend(self) -> None:
        await asyncio.to_thread(self.block)


class Gate:
    """Admits a few at a time, in the order of their coming, from any threads and event loops."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.queue: deque[Turn] = deque()
        # The garbage collector may end an abandoned run, and so its turn, at any point.
        self.lock = threading.RLock()


class Turn:
    """A place at a gate. Waiting for it is waiting to be admitted."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._thread = threading.get_ident()
        self._admitted: Future[None] = Future()

    def around(self, steps: Steps[T]) -> Steps[T]:
        try:
            try:
                self._join()
                yield self
                return (yield from steps)
            finally:
                self._leave()
        finally:
            self._leave()  # Ctrl-C may have cut the first one short.

    def _join(self) -> None:
        with self._gate.lock:
            self._gate.queue.append(self)
            if len(self._gate.queue) <= self._gate.width:
                self._admitted.set_result(None)

    def _leave(self) -> None:
        gate = self._gate
        with gate.lock:
            with suppress(ValueError):
                gate.queue.remove(self)
            if len(gate.queue) >= gate.width:
                # It may have been admitted already, or cancelled.
                with suppress(InvalidStateError):
                    gate.queue[gate.width - 1]._admitted.set_result(None)

    def block(self) -> None:
        if self._admitted.done():
            return
        if any(t is not self and t._thread == self._thread for t in tuple(self._gate.queue)):
            raise Error(
                "this thread's event loop has a run of the model in progress, which could never "
                "end while this call waited; await it first"
            )
        self._admitted.result()

    async def suspend(self) -> None:
        if not self._admitted.done():
            await asyncio.wrap_future(self._admitted)
