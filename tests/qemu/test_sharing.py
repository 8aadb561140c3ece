# SPDX-License-Identifier: MIT
"""A detector beside a client with a long program. All times are virtual."""

import json

import onnx

from qemu.harness.guest import DEBUGFS
from support.graph_builder import GraphBuilder
from support.long_models import CHANNELS, slow_layer

FRAMES = 100


def detector(g):
    """Three strided layers, and a head that gives boxes and scores for each cell."""
    x, channels = g.input(1, 3, 64, 64), 3
    for wider in (8, 16, 32):
        x = g.Conv(x, g.weights(wider, channels, 3, 3), pads=[1, 1, 1, 1], strides=[2, 2])
        x, channels = g.Mul(x, g.Sigmoid(x)), wider
    return g.model(g.Sigmoid(g.Conv(x, g.weights(8, channels, 1, 1))))


def half_second_model(g):
    x = g.input(250, CHANNELS, 1, 1)
    return g.model(g.Concat(*(slow_layer(g, x) for _ in range(100)), axis=1))


def test_a_detector_gets_its_turns_beside_a_long_program(
    boot, compile_network, ane_compile, tmp_path
):
    g = GraphBuilder(seed=1)
    onnx.save(detector(g), tmp_path / "detector.onnx")
    files = compile_network(tmp_path / "detector.onnx", g.inputs["x0"])
    files["long.anep"] = tmp_path / "long.anep"
    long = ane_compile.json(
        half_second_model(GraphBuilder()), "--no-host", "-o", files["long.anep"]
    )
    assert 500 <= long["modelled_ms"] < 550

    guest = boot(files=files, virtual_time=True)
    # Its tasks are alike, so the emulated engine takes the modelled time for each of its jobs.
    guest.set_device("task-ns", round(long["modelled_ms"] * 1e6 / long["tasks"]))
    guest.run("mkdir -p /etc && echo user:x:1000:1000::/:/bin/sh >/etc/passwd")
    guest.run("chmod 666 $ANE_DEVICE && chmod a+r /*.* && chmod 777 /tmp")
    assert guest.run("su user -c 'grep CapEff /proc/self/status'").split()[1] == 16 * "0"

    guest.run("su user -c 'exec ane-run /long.anep --repeat 1000000' >/dev/null 2>&1 &")
    guest.wait_until(f"sleep 0.2 && grep -q running {DEBUGFS}/jobs")
    clears = int(guest.state()["clears"])
    frames = f"ane-run /network.anep -i /input.npy -o /tmp/out --repeat {FRAMES} --json"
    latency = json.loads(guest.run(f"su user -c '{frames}' 2>/dev/null"))["latency_ms"]
    turns = (int(guest.state()["clears"]) - clears) // 2
    assert guest.attempt("kill -9 $! && wait $!")[0] == 128 + 9
    guest.run("cmp /tmp/out/*.npy /expected.npy")

    print(f"from submit to result, in virtual ms: {latency}; {turns} turns")
    # The engine is free only while the other client is between two runs.
    assert turns > FRAMES / 2
    assert latency["p99"] < 50
