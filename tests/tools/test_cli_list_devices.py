# SPDX-License-Identifier: MIT
"""ane-run on made-up machines, whose /sys and /dev are mounted in a namespace of their own."""

import json
import os
import subprocess

import numpy as np
import pytest

from support.availability import unavailable
from support.commands import HANG_SECONDS
from support.paths import BUILD

# Without capabilities, the namespace's root is subject to a file's permissions.
ENTER = """
mount --bind "$0/sys" /sys && mount --bind "$0/dev" /dev &&
exec setpriv --bounding-set=-all --inh-caps=-all "$@"
"""
NODE = "/dev/accel/accel0"
TREE = "sys/firmware/devicetree/base"
DEVICE = "sys/bus/platform/devices/26bc04000.ane"


class Machine:
    def __init__(self, root, tool):
        self.root, self.tool = root, tool
        self.environment = {**os.environ, "ANE_DEVICE": "auto", "LC_ALL": "C"}
        (root / "sys").mkdir()
        (root / "dev").mkdir()

    def write(self, path, text=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def load_driver(self, name):
        """Makes the mock, as that driver, the machine's /dev/accel/accel0."""
        self.environment["LD_PRELOAD"] = str(BUILD / "libane/legacy/libane-shim.so")
        self.environment["ANE_SHIM_SWITCHES"] = f"driver={name}"

    def execute(self, *command):
        return subprocess.run(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", ENTER, self.root, *command],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
            check=False,
        )

    def run(self, *arguments):
        done = self.execute(self.tool.path, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def explains(self, model, names, phrase):
        """In the list, as text and as JSON, and when `auto` takes the mock."""
        listed = json.loads(self.run("--list-devices", "--json"))
        *engines, mock = listed["devices"]
        assert mock == {"name": "mock", "problem": None, "notice": None}
        assert [(each["name"], phrase in each["problem"]) for each in engines] == [
            (name, True) for name in names
        ]
        assert phrase in listed["problem"]
        assert phrase in self.run("--list-devices")
        report = json.loads(self.run(model.path, "--json"))
        assert report["device"] == "mock"
        assert any(listed["problem"] in warning for warning in report["warnings"])


@pytest.fixture
def machine(tmp_path, ane_run):
    machine = Machine(tmp_path, ane_run)
    if (done := machine.execute("true")).returncode != 0:
        unavailable(f"there are no mount namespaces here: {done.stderr}")
    return machine


def test_a_machine_without_an_engine_lists_only_the_mock(machine, convolution):
    machine.explains(convolution, [], "there is no Neural Engine")


def test_each_obstacle_on_an_m1(machine, convolution):
    machine.write(f"{TREE}/compatible", "apple,j274\0apple,t8103\0")
    machine.explains(convolution, ["engine"], "has no node")

    machine.write(f"{DEVICE}/uevent", "OF_COMPATIBLE_0=apple,t8103-ane\n")
    machine.explains(convolution, ["engine"], "the ane module is")

    (machine.root / DEVICE / "driver").symlink_to("../../drivers/ane")
    machine.write(f"{DEVICE}/accel/accel0/dev", "261:0\n")
    machine.explains(convolution, ["engine"], "--device /dev/accel/accel0")
    named = machine.execute(machine.tool.path, convolution.path, "--device", NODE)
    assert named.returncode == 1
    assert "if this is a container" in named.stderr

    machine.write("dev/accel/accel0").chmod(0)
    machine.explains(convolution, [NODE], "Permission denied; no group")


def test_another_chip_comes_before_any_other_obstacle(machine, convolution):
    machine.write(f"{TREE}/compatible", "apple,j413\0apple,t8112\0")
    machine.explains(convolution, ["engine"], "Apple M2 (t8112)")
    machine.write("dev/accel/accel0").chmod(0)
    machine.explains(convolution, [NODE], "Apple M2 (t8112)")


def test_auto_takes_a_node_whose_driver_is_old_and_says_so(machine, ane_run, mixed, tmp_path):
    machine.write(f"{TREE}/compatible", "apple,j274\0apple,t8103\0")
    machine.load_driver("blocking")
    listed = json.loads(machine.run("--list-devices", "--json"))
    engine, _ = listed["devices"]
    assert (engine["name"], engine["problem"], listed["problem"]) == (NODE, None, None)
    assert "blocking ioctls" in engine["notice"]
    assert engine["notice"] in machine.run("--list-devices")

    inputs = ane_run.input_options(mixed.inputs)
    report = json.loads(machine.run(mixed.path, *inputs, "-o", tmp_path, "--json"))
    assert (report["device"], report["warnings"]) == (NODE, [f"{NODE}: {engine['notice']}"])
    expected = ane_run.infer(mixed.path, mixed.inputs).output
    assert np.array_equal(np.load(report["outputs"][0]["file"]), expected)


def test_an_old_driver_on_another_chip_is_refused(machine, convolution):
    machine.write(f"{TREE}/compatible", "apple,j414c\0apple,t6021\0")
    machine.load_driver("original")
    machine.explains(convolution, [NODE], "Apple M2 Max (t6021)")
