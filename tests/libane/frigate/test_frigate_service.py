# SPDX-License-Identifier: MIT
"""Starting, stopping, restarting, and faults along the way."""

import asyncio
import math
import re
import shutil
import stat

import pytest
from frigate_client import assert_boxes, wait_until
from frigate_models import HEIGHT, WHITE, WIDTH, one_object

import ane
from ane._frigate import detector, log
from ane._frigate.models import MOST_MODELS
from ane._frigate.protocol import Frame

(A, IN_A), (B, IN_B) = one_object(1), one_object(2)

# A compilation lasts while the file "hold" exists, and the device fails while "broken" does.
FAULTS = """
import os, time, ane
from ane._frigate import detector
detector.RETRY_SECONDS = 0

class Faulty(ane.Model):
    def __init__(self, *arguments, **options):
        while os.path.exists("hold"):
            open("held", "w").close()
            time.sleep(0.01)
        if os.path.exists("broken"):
            raise ane.DeviceError("cannot open")
        super().__init__(*arguments, **options)
        self.is_lost = False

    async def run_async(self, inputs):
        self.is_lost |= os.path.exists("broken")
        if self.is_lost:
            raise ane.DeviceError("unbound")
        return await super().run_async(inputs)

detector.Model = Faulty
"""


def assert_finds(client, objects):
    assert_boxes(client.detect(WHITE), objects, HEIGHT, WIDTH)


def assert_is_made_to_shake_hands(bridge, client):
    client.send_frame(WHITE)
    bridge.wait_for("model is not known")
    assert not client.socket.poll(50)
    client.reconnect()
    assert client.handshake()["model_loaded"]


def test_after_a_restart_no_client_gets_anothers_model(bridge):
    first, second = bridge.start().client(A), bridge.client(B)
    bridge.stop()
    bridge.start()
    second.wait_for_connection()
    assert_is_made_to_shake_hands(bridge, first)
    assert_finds(first, IN_A)
    # The second has not spoken, so its model must not be taken for an old version of the first's.
    assert bridge.stored() == {A, B}
    second.send_frame(WHITE)
    assert not second.socket.poll(100)
    second.reconnect()
    second.handshake()
    assert_finds(second, IN_B)


def test_a_bad_model_loses_no_good_one(bridge):
    client = bridge.start().client(A)
    for bad in [b"", B[:-40], b"TFL3" * 100]:
        client.model = bad
        client.reconnect()
        reply = client.handshake()
        assert not reply["model_loaded"]
        assert reply["error"] in bridge.log
        # Frigate goes on sending frames after any handshake but its first.
        assert_finds(client, IN_A)
    assert bridge.stored() == {A}

    client.name = "other.onnx"
    client.reconnect()
    client.handshake()
    assert "'other.onnx' is refused" in client.fails_on(WHITE)


def test_a_damaged_or_unusable_store_costs_one_frame(bridge):
    client = bridge.start().client(A)
    bridge.stop()
    (file,) = bridge.folder.glob("state/*/*")
    file.write_bytes(B)
    bridge.start()
    assert_is_made_to_shake_hands(bridge, client)
    assert_finds(client, IN_A)
    assert bridge.stored() == {A}

    shutil.rmtree(bridge.folder / "state")
    (bridge.folder / "state").touch()
    assert_finds(bridge.client(B), IN_B)
    assert "cannot keep models" in bridge.log


def test_only_the_models_in_use_are_kept_and_only_so_many(bridge):
    bridge.start()
    clients = [bridge.client(one_object(kind)[0]) for kind in range(MOST_MODELS)]
    last = bridge.client()
    last.model, objects = one_object(MOST_MODELS)
    assert "limit" in last.handshake()["error"]
    assert len(bridge.stored()) == MOST_MODELS
    for client in clients:
        client.close()
    wait_until(lambda: last.handshake()["model_loaded"] and bridge.stored() == {last.model})
    assert_finds(last, objects)


def test_a_long_compilation_holds_up_nothing_else(bridge):
    hold, held = bridge.folder / "hold", bridge.folder / "held"
    early = "\nmodels.HANDSHAKE_SECONDS = 0.05"
    first = bridge.start(prelude=FAULTS + early).client(A)
    assert_finds(first, IN_A)

    # The handshake succeeds before the compilation ends, and so does one after a timeout.
    hold.touch()
    second = bridge.client(B)
    wait_until(held.exists)
    second.send_frame(WHITE)
    assert_finds(first, IN_A)
    assert not second.socket.poll(0)
    second.reconnect()
    assert second.handshake()["model_loaded"]
    second.send_frame(WHITE)
    hold.unlink()
    assert_boxes(second.rows(), IN_B, HEIGHT, WIDTH)

    held.unlink()
    hold.touch()
    bridge.client(one_object(3)[0])
    wait_until(held.exists)
    bridge.stop()
    assert not bridge.socket.exists()


def test_it_outlives_a_failure_of_the_device(bridge):
    broken = bridge.folder / "broken"
    broken.touch()
    client = bridge.start(prelude=FAULTS).client(A)
    assert "cannot open" in client.fails_on(WHITE)
    broken.unlink()
    assert_finds(client, IN_A)

    broken.touch()
    assert "unbound" in client.fails_on(WHITE)
    for _ in range(10):
        assert "cannot open" in client.fails_on(WHITE)
    broken.unlink()
    assert_finds(client, IN_A)
    assert bridge.log.count("failed on a frame") == 2


def test_a_device_that_keeps_failing_is_not_reopened_for_each_frame(monkeypatch):
    opened = []

    class Failing(ane.Model):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            opened.append(self)

        async def run_async(self, inputs):
            raise ane.DeviceError("hung")

    async def send_frames():
        model = detector.Detector(A, "digest", "mock")
        for _ in range(10):
            with pytest.raises(ane.DeviceError, match="hung"):
                await model.detect(Frame(WHITE, "yologeneric", HEIGHT, WIDTH))

    monkeypatch.setattr(detector, "Model", Failing)
    monkeypatch.setattr(detector, "RETRY_SECONDS", math.inf)
    asyncio.run(send_frames())
    assert len(opened) == 2


def test_the_socket_is_private_and_is_not_stolen(bridge):
    client = bridge.start().client(A)
    assert stat.S_IMODE(bridge.socket.stat().st_mode) == 0o660
    assert "another program is listening" in bridge.refuses(status=1)
    assert_finds(client, IN_A)
    assert_finds(bridge.client(B), IN_B)


def test_a_file_is_not_replaced_by_the_socket(bridge):
    bridge.socket.parent.mkdir()
    bridge.socket.write_text("precious")
    assert "not a socket" in bridge.refuses(status=2)
    assert bridge.socket.read_text() == "precious"


def test_tcp_when_asked_and_the_mock_by_its_option(bridge):
    bridge.start("--endpoint", "tcp://127.0.0.1:*", "--device", "mock", device="auto")
    bridge.endpoint = re.search(r"listening on (\S+),", bridge.log)[1]
    assert f"whoever can reach {bridge.endpoint}" in bridge.log
    assert_finds(bridge.client(A), IN_A)


@pytest.mark.parametrize(("options", "preset"), [([], ""), (["--device", "auto"], "mock")])
def test_the_mock_is_no_fallback(bridge, options, preset):
    if any(each.name != "mock" and not each.problem for each in ane.devices()):
        pytest.skip("this machine has an engine")
    message = bridge.refuses(*options, device=preset, status=1)
    assert "no Neural Engine can be used" in message
    assert "--device mock" in message
    assert not bridge.socket.exists()


def test_what_prevents_a_start_is_named(bridge):
    assert "ipc://PATH" in bridge.refuses("--endpoint", "socket", status=2)
    assert "frigate extra" in bridge.refuses(prelude="sys.modules['zmq'] = None", status=1)


def test_the_log_is_rationed(capsys):
    now = 0
    rationed = log.RationedLog(lambda: now)
    for number in range(1000):
        rationed(f"fault {number // 2}")
    assert len(set(capsys.readouterr().err.splitlines())) == log.MOST_LINES
    now = log.PERIOD_SECONDS
    rationed("fault 0")
    assert capsys.readouterr().err.splitlines() == [
        f"ane-frigate: {1000 - log.MOST_LINES} repeated or excess lines were left out",
        "ane-frigate: fault 0",
    ]
