# SPDX-License-Identifier: MIT
"""The tools for arm64, through libdrm and the node, against the mock."""

import json

import numpy as np
import onnx

from qemu.harness.guest import HANG_MESSAGE
from support.graph_builder import GraphBuilder


def test_a_compiled_network_gives_the_mocks_bits(guest):
    guest.network_is_right()


def test_the_guest_compiles_and_runs_on_the_node_it_finds(guest):
    command = "ane-run /network.onnx -i /input.npy --no-host -o /tmp/found --json"
    report = json.loads(guest.run(f"env -u ANE_DEVICE {command} 2>/dev/null"))
    assert "/dev/accel/accel0" in json.dumps(report["device"])
    guest.run("cmp /tmp/found/*.npy /expected.npy")


def test_tensors_of_many_pages_give_the_mocks_bits(boot, ane_compile, ane_run, tmp_path):
    g = GraphBuilder(seed=5)
    x = g.Relu(g.Conv(g.input(1, 16, 224, 224), g.weights(32, 16, 3, 3), pads=[1, 1, 1, 1]))
    x = g.Add(x, g.Conv(x, g.weights(32, 1, 3, 3), pads=[1, 1, 1, 1], group=32))
    x = g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
    x = g.Conv(x, g.weights(256, 32, 5, 5), strides=[2, 2])
    files = {name: tmp_path / name for name in ["network.anep", "input.npy"]}
    onnx.save(g.model(g.Sigmoid(x)), tmp_path / "large.onnx")
    np.save(files["input.npy"], g.inputs["x0"])
    ane_compile(tmp_path / "large.onnx", "--no-host", "-o", files["network.anep"])
    ane_run(files["network.anep"], "-i", files["input.npy"], "-o", tmp_path / "out")
    (files["expected.npy"],) = (tmp_path / "out").iterdir()

    boot(files=files).network_is_right()


def test_the_selftest_agrees_and_finds_a_leak_when_there_is_one(guest):
    def wrong_probes(*names):
        guest.attempt(f"ane-selftest -o /tmp/report.json --only {','.join(names)}")
        report = json.loads(guest.run("cat /tmp/report.json && rm /tmp/report.json"))
        assert report["complete"] and not report["mock"]
        return report, [probe for probe in report["probes"] if probe["name"] in report["wrong"]]

    guest.expect(HANG_MESSAGE)
    guest.set_device("stale-l2", 1)
    # The datapath is the mock's own, so most of its probes would show nothing new here.
    names = ["copy", "computed_kernel", "interrupt", "second_slot", "events", "full_fifo"]
    names += ["slot_loading", "tlb_flush", "table_switch", "clearing", "power_cycle"]
    report, wrong = wrong_probes(*names)
    assert wrong == [] and report["counts"]["agrees"] == len(names)
    assert report["driver"]["capabilities"]["chip"] == "t8103"
    assert report["driver"]["parameters"]["second_slot"] == "-1"

    # This engine's L2 survives the power cycle that now replaces the clearing job.
    guest.restart("scrub=0")
    _, (leak,) = wrong_probes("clearing")
    assert "another file read" in leak["detail"]
    guest.set_device("stale-l2", 0)
    guest.restart()
