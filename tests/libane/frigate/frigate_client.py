# SPDX-License-Identifier: MIT
"""A bridge in a process of its own, and a client that speaks to it as Frigate does."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import zmq

from support.commands import HANG_SECONDS
from support.paths import BUILD

PACKAGES = BUILD / "libane" / "python"


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Bridge:
    def __init__(self, folder):
        self.folder = folder
        self.socket = folder / "run/socket"
        self.endpoint = f"ipc://{self.socket}"
        self.process = None
        self._context = zmq.Context()
        self._clients = []

    def _call(self, options, prelude, device):
        # On a loaded machine, no handshake may be answered early unless a test asks for that.
        script = [
            "import sys; from ane._frigate import command, models",
            f"models.HANDSHAKE_SECONDS = {HANG_SECONDS}",
            prelude,
            "command.main()",
        ]
        arguments = ["--endpoint", self.endpoint, "--state-dir", self.folder / "state", *options]
        settings = {
            "PYTHONPATH": str(PACKAGES),
            "ANE_CACHE_DIR": str(self.folder / "cache"),
            "ANE_DEVICE": device,
        }
        command = [sys.executable, "-c", "\n".join(script), *arguments]
        return {"args": command, "cwd": self.folder, "env": os.environ | settings}

    def start(self, *options, prelude="", device="mock"):
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(**self._call(options, prelude, device), stderr=log)
        self.wait_for("listening on")
        return self

    def refuses(self, *options, prelude="", device="mock", status):
        """The message of another process, which must not start."""
        call = self._call(options, prelude, device)
        done = subprocess.run(**call, capture_output=True, text=True, timeout=HANG_SECONDS)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait_for(self, phrase):
        wait_until(lambda: phrase in self.log or self.process.poll() is not None)
        assert phrase in self.log

    def stop(self):
        self.process.terminate()
        assert self.process.wait(HANG_SECONDS) == 0, self.log
        assert "Traceback" not in self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stored(self):
        return {path.read_bytes() for path in self.folder.glob("state/*/*")}

    def client(self, model=None, name="model.onnx", model_type="yologeneric"):
        client = Client(self._context, self.endpoint, model, name, model_type)
        self._clients.append(client)
        if model:
            assert client.handshake() == {"model_saved": True, "model_loaded": True}, self.log
        return client

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        if self.process:
            self.kill()
        self._context.destroy(linger=0)


class Client:
    def __init__(self, context, endpoint, model, name, model_type):
        self._context, self._endpoint = context, endpoint
        self.model, self.name, self.model_type = model, name, model_type
        self.socket = None
        self.reconnect()

    def reconnect(self):
        """What Frigate does after a timeout, before it repeats the handshake."""
        if self.socket:
            self.close()
        self.socket = self._context.socket(zmq.REQ)
        self.socket.rcvtimeo = 1000 * HANG_SECONDS
        self._events = self.socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED)
        self._events.rcvtimeo = 1000 * HANG_SECONDS
        self.socket.connect(self._endpoint)
        self.wait_for_connection()

    def wait_for_connection(self):
        self._events.recv_multipart()

    def close(self):
        self.socket.disable_monitor()
        self._events.close(linger=0)
        self.socket.close(linger=0)

    def send(self, header, *parts):
        text = header if isinstance(header, bytes) else json.dumps(header).encode()
        self.socket.send_multipart([text, *parts])

    def reply(self):
        (text,) = self.socket.recv_multipart()
        return json.loads(text)

    def begin_handshake(self):
        self.send({"model_request": True, "model_name": self.name})
        if not self.reply()["model_available"]:
            self.send({"model_data": True, "model_name": self.name}, self.model)

    def handshake(self):
        self.begin_handshake()
        return self.reply()

    def send_frame(self, frame):
        header = {"shape": frame.shape, "dtype": frame.dtype.name, "model_type": self.model_type}
        self.send(header, frame.tobytes())

    def rows(self):
        parts = self.socket.recv_multipart()
        assert len(parts) == 1, parts[0]
        return np.frombuffer(parts[0], np.float32).reshape(20, 6)

    def detect(self, frame):
        self.send_frame(frame)
        return self.rows()

    def error(self):
        """The reason in a reply that Frigate reads as no objects."""
        text, data = self.socket.recv_multipart()
        header = json.loads(text)
        rows = np.frombuffer(data, header["dtype"]).reshape(header["shape"])
        assert np.array_equal(rows, np.zeros((20, 6)))
        return header["error"]

    def fails_on(self, frame):
        self.send_frame(frame)
        return self.error()


def assert_boxes(rows, expected, height, width, most_pixels=1):
    """Expected rows are class, score, left, top, right, bottom, in pixels.

    Close scores may change places, so rows are paired by class. Gives the worst differences.
    """
    found, padding = rows[: len(expected)], rows[len(expected) :]
    assert not padding.any()
    assert list(found[:, 1]) == sorted(found[:, 1], reverse=True)
    if not len(expected):
        return 0, 0
    found, expected = found[found[:, 0].argsort()], np.array(sorted(map(tuple, expected)))
    assert list(found[:, 0]) == list(expected[:, 0])
    pixels = abs(found[:, [3, 2, 5, 4]] * [width, height, width, height] - expected[:, 2:]).max()
    score = abs(found[:, 1] - expected[:, 1]).max()
    assert pixels <= most_pixels
    assert score <= 0.02
    return pixels, score
