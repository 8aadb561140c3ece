# SPDX-License-Identifier: MIT
"""The tools for arm64, through libdrm and the node, against the mock."""

import json

import onnx
import pytest

from qemu.harness.guest import DEBUGFS, HANG_MESSAGE
from support.graph_builder import GraphBuilder


def large_network(g):
    x = g.Relu(g.Conv(g.input(1, 16, 224, 224), g.weights(32, 16, 3, 3), pads=[1, 1, 1, 1]))
    x = g.Add(x, g.Conv(x, g.weights(32, 1, 3, 3), pads=[1, 1, 1, 1], group=32))
    x = g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
    return g.Sigmoid(g.Conv(x, g.weights(256, 32, 5, 5), strides=[2, 2]))


def small_network(g):
    x = g.Relu(g.Conv(g.input(1, 8, 16, 16), g.weights(16, 8, 3, 3)))
    return g.Tanh(g.Conv(x, g.weights(4, 16, 1, 1)))


@pytest.fixture(scope="module")
def guest(checked_guest, compile_network, tmp_path_factory):
    files = {}
    for prefix, network in {"large-": large_network, "small-": small_network}.items():
        g = GraphBuilder(seed=5)
        model = tmp_path_factory.mktemp("model") / "network.onnx"
        onnx.save(g.model(network(g)), model)
        compiled = compile_network(model, g.inputs["x0"])
        files |= {prefix + name: path for name, path in compiled.items()}
    with checked_guest(cpus=2, files=files) as with_more_networks:
        yield with_more_networks


def test_a_compiled_network_gives_the_mocks_bits(guest):
    guest.network_is_right()


def test_the_guest_compiles_and_runs_on_the_node_it_finds(guest):
    command = "ane-run /network.onnx -i /input.npy --no-host -o /tmp/found --json"
    report = json.loads(guest.run(f"env -u ANE_DEVICE {command} 2>/dev/null"))
    assert "/dev/accel/accel0" in json.dumps(report["device"])
    guest.run("cmp /tmp/found/*.npy /expected.npy")


def test_tensors_of_many_pages_give_the_mocks_bits(guest):
    guest.network_is_right(prefix="large-")


@pytest.mark.parametrize(("looping", "checked"), [("", "small-"), ("small-", "")])
def test_two_processes_loop_different_models_and_neither_starves(guest, looping, checked):
    """The first would loop for hours, so the second can end only if it gets its turns."""
    files = f"/{looping}network.anep -i /{looping}input.npy"
    with guest.device_set({"task-ns": 1_000_000}):
        guest.run(f"ane-run {files} --repeat 10000000 >/dev/null 2>&1 &")
        guest.wait_until(f"grep -q running {DEBUGFS}/jobs")
        clears = int(guest.state()["clears"])
        guest.network_is_right(prefix=checked, repeat=20)
        # The engine went back to the first in between.
        assert int(guest.state()["clears"]) - clears > 2
        assert guest.attempt("kill -9 $! && wait $!")[0] == 128 + 9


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
