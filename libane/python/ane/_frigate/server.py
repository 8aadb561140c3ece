# SPDX-License-Identifier: MIT
"""Answers each request in a task of its own, so that no client waits for another."""

import asyncio
from collections.abc import Sequence

import zmq
import zmq.asyncio
from zmq.utils.monitor import parse_monitor_message

from .._errors import Error, InputError
from . import protocol
from .clients import Client
from .decoding import require_known
from .endpoint import Listener
from .log import log
from .models import Models
from .protocol import Enquiry, Frame, Reply, Upload


def _failure(reason: str) -> Reply:
    log(reason)
    return protocol.failure(reason)


class Server:
    def __init__(self, listener: Listener, models: Models) -> None:
        self._requests, self._connections = listener.requests, listener.connections
        self._models, self._clients = models, models.clients

    async def run(self) -> None:
        poller = zmq.asyncio.Poller()
        poller.register(self._requests, zmq.POLLIN)
        poller.register(self._connections, zmq.POLLIN)
        while True:
            is_waiting = self._requests in dict(await poller.poll())
            message = await self._requests.recv_multipart(copy=False) if is_waiting else None
            # In this order, the sender's connection has been reported by now.
            await self._track_connections()
            if message:
                self._dispatch(message)
            del message  # It may hold a model.
            await asyncio.sleep(0)  # Nothing above yields while messages keep coming.

    async def _track_connections(self) -> None:
        while await self._connections.poll(0):
            event = parse_monitor_message(await self._connections.recv_multipart())
            if event["event"] == zmq.EVENT_ACCEPTED:
                self._clients.connect(event["value"])
                continue
            for client in self._clients.disconnect(event["value"]):
                if client.request and client.request.cancel():
                    log("a client left before its answer; if this recurs, raise request_timeout_ms")
                # A cancelled task refers to its client, and the cycle would hold on to the model.
                client.request = None

    def _dispatch(self, message: Sequence[zmq.Frame]) -> None:
        client = self._clients.find(message[0].bytes, int(message[-1].get(zmq.SRCFD)))
        if client is None:
            return
        if client.request and not client.request.done():
            log("a request is dropped, as its client has one in progress; use a REQ socket")
            return
        # A REQ socket ends the envelope with an empty part.
        body = next((index + 1 for index, part in enumerate(message) if not len(part)), 1)
        envelope = [part.bytes for part in message[:body]]
        parts = [part.buffer for part in message[body:]]
        client.request = asyncio.create_task(self._reply(client, envelope, parts))

    async def _reply(self, client: Client, envelope: list[bytes], parts: list[memoryview]) -> None:
        try:
            reply = await self._answer(client, parts)
        except Exception as error:
            reply = _failure(f"a request failed: {error!r}")
        if reply:
            await self._requests.send_multipart(envelope + reply)

    async def _answer(self, client: Client, parts: list[memoryview]) -> Reply | None:
        try:
            request = protocol.parse(parts)
        except InputError as error:
            return _failure(f"a request is malformed: {error}")
        if isinstance(request, Frame):
            return await self._detect(client, request)
        client.model_name = request.name
        if isinstance(request, Enquiry):
            # Only the file can show whether the name still means the same model.
            return protocol.ask_for_model()
        return await self._receive(client, request)

    async def _receive(self, client: Client, upload: Upload) -> Reply:
        client.refusal = await self._models.receive(client, upload)
        if client.refusal is None:
            return protocol.model_accepted()
        client.detector = None
        return protocol.model_refused(client.refusal)

    async def _detect(self, client: Client, frame: Frame) -> Reply | None:
        try:
            require_known(frame.model_type)
        except InputError as error:
            return _failure(str(error))
        if client.detector is None:
            client.detector = await self._models.recall(client, frame)
            if client.detector:
                log(f"a client that has sent no usable model goes on with {client.detector}")
            elif client.refusal:
                return _failure(f"the model {client.model_name!r} is refused: {client.refusal}")
            else:
                # Nothing but a timeout makes Frigate repeat its handshake.
                log("a frame's model is not known; with no answer, Frigate will send it again")
                return None
        try:
            return protocol.detections(await client.detector.detect(frame))
        except Error as error:
            return _failure(f"{client.detector} failed on a frame: {error}")
