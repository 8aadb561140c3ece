# SPDX-License-Identifier: MIT
"""The command line, and the life of the process."""

import argparse
import asyncio
import importlib.util
import os
import re
import signal
import sys
import warnings
from pathlib import Path
from typing import NoReturn

from .._errors import Error, InputError
from .._locations import VERSION
from .engine import choose_device
from .log import log, write
from .models import Models
from .store import Store, default_directory


def _mode(text: str) -> int:
    if not re.fullmatch("0?[0-7]{3}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not three octal digits, such as 660")
    return int(text, 8)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ane-frigate",
        description="Detect objects for Frigate, whose detector of type zmq connects to this.",
    )
    parser.add_argument(
        "--endpoint",
        default="ipc:///run/ane-frigate/detector",
        help="ipc://PATH, or tcp://ADDRESS:PORT with no authentication (default: %(default)s)",
    )
    parser.add_argument(
        "--device",
        help="auto, mock or a device node; auto is never the mock (default: $ANE_DEVICE, or auto)",
    )
    parser.add_argument(
        "--socket-mode",
        type=_mode,
        default="660",
        metavar="MODE",
        help="the Unix socket's permissions (default: %(default)s)",
    )
    parser.add_argument(
        "--state-dir",
        type=Path,
        metavar="DIR",
        help="where the models in use are kept (default: ~/.local/state/ane/frigate)",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    return parser


def _fail(status: int, message: str) -> NoReturn:
    write(f"error: {message}")
    sys.exit(status)


async def _serve(arguments: argparse.Namespace) -> NoReturn:
    # These need pyzmq, which --help does not.
    from .endpoint import listening, parse_endpoint
    from .server import Server

    endpoint = parse_endpoint(arguments.endpoint)
    device = choose_device(arguments.device)
    store = Store(arguments.state_dir or default_directory(), str(endpoint))
    with listening(endpoint, arguments.socket_mode) as listener:
        server = Server(listener, Models(store, arguments.device))
        serving = asyncio.create_task(server.run())
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        write(f"listening on {listener.address}, with the device {device}")
        await asyncio.wait([serving])
        if not serving.cancelled():
            serving.result()
    write("stopped")
    # A usual exit would wait for any compilation. Files are written whole or not at all.
    os._exit(0)


def main() -> None:
    arguments = _parser().parse_args()
    if importlib.util.find_spec("zmq") is None:
        _fail(1, "pyzmq is missing; install python3-zmq, or with pip, this package's frigate extra")
    warnings.showwarning = lambda message, *_where, **_more: log(f"warning: {message}")
    try:
        asyncio.run(_serve(arguments))
    except InputError as error:
        _fail(2, str(error))
    except (Error, OSError) as error:
        _fail(1, str(error))
    except KeyboardInterrupt:
        write("stopped")
