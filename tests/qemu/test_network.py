# SPDX-License-Identifier: MIT
"""ane-run for arm64, through libdrm and the node, against the same on the host's mock."""

import json

import numpy as np
import onnx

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
