# SPDX-License-Identifier: MIT
"""Binds the socket."""

import fcntl
import os
import re
import socket
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import zmq
import zmq.asyncio

from .._errors import Error, InputError
from .log import write

_LONGEST_PATH = 107
_LARGEST_MESSAGE = 1 << 30

# A Unix socket's path, or ZeroMQ's name for a TCP address.
Endpoint = Path | str


@dataclass(frozen=True)
class Listener:
    address: str
    requests: zmq.asyncio.Socket
    connections: zmq.asyncio.Socket


def parse_endpoint(text: str) -> Endpoint:
    if (tcp := re.fullmatch(r"tcp://.+:(\*|[0-9]{1,5})", text)) and (
        tcp[1] == "*" or int(tcp[1]) < 1 << 16
    ):
        return text
    # After @ or *, ZeroMQ means a socket with no permissions or no known name.
    if not re.fullmatch(r"ipc://[^@*].*", text):
        raise InputError(f"the endpoint {text!r} is neither ipc://PATH nor tcp://ADDRESS:PORT")
    path = Path(text.removeprefix("ipc://")).absolute()
    if len(bytes(path)) > _LONGEST_PATH:
        raise InputError(f"{path} is too long for a socket; use {_LONGEST_PATH} bytes at most")
    return path


def _remove_if_stale(path: Path) -> None:
    try:
        is_socket = stat.S_ISSOCK(path.lstat().st_mode)
    except FileNotFoundError:
        return
    if not is_socket:
        raise InputError(f"{path} exists and is not a socket; choose another --endpoint")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            path.unlink()
            return
        except BlockingIOError:
            pass
    raise Error(f"another program is listening on {path}; stop it, or choose another --endpoint")


def _bind_unix(path: Path, mode: int, cleanup: ExitStack) -> int:
    """ZeroMQ's own bind would replace whatever is at the path, even a live socket."""
    path.parent.mkdir(parents=True, exist_ok=True)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        # Two that start together must not both find the socket stale.
        fcntl.flock(directory, fcntl.LOCK_EX)
        _remove_if_stale(path)
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(path))
            cleanup.callback(_remove_if_ours, path, path.lstat())
            path.chmod(mode)
            server.listen()
            server.setblocking(False)
            return server.detach()
    finally:
        os.close(directory)


def _remove_if_ours(path: Path, ours: os.stat_result) -> None:
    with suppress(OSError):
        if os.path.samestat(path.lstat(), ours):
            path.unlink()


@contextmanager
def listening(endpoint: Endpoint, mode: int) -> Iterator[Listener]:
    # A ROUTER tells its clients apart, and can answer them in any order.
    requests = zmq.asyncio.Context.instance().socket(zmq.ROUTER)
    requests.setsockopt(zmq.LINGER, 0)
    requests.setsockopt(zmq.MAXMSGSIZE, _LARGEST_MESSAGE)
    requests.setsockopt(zmq.RCVHWM, 2)
    requests.setsockopt(zmq.TCP_KEEPALIVE, 1)
    connections = requests.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
    with ExitStack() as cleanup:
        try:
            if isinstance(endpoint, Path):
                address = f"ipc://{endpoint}"
                requests.setsockopt(zmq.USE_FD, _bind_unix(endpoint, mode, cleanup))
                requests.bind(address)
            else:
                requests.setsockopt(zmq.IPV6, "[" in endpoint)
                requests.bind(endpoint)
                address = requests.getsockopt_string(zmq.LAST_ENDPOINT)
                write(f"warning: whoever can reach {address} can run models here")
        except (OSError, zmq.ZMQError) as error:
            reason = os.strerror(error.errno or 0)
            raise Error(
                f"cannot listen on {endpoint}: {reason}; choose another --endpoint"
            ) from None
        yield Listener(address, requests, connections)
