# SPDX-License-Identifier: MIT
"""Against a mock with one guess switched the other way, ane-selftest names that guess alone."""

import json
import re

import numpy as np
import pytest

from support.commands import Tool
from support.graph_builder import GraphBuilder
from support.paths import ROOT

# The driver works either way, so no client can tell.
TOLERATED = {
    "arbitration=highest_first",
    "arbitration=between_tasks",
    "busy_doorbell=lost",
    "busy_doorbell=wedges",
    "events=small_fifo",
    "events=early",
    "idle_bit=at_once",
    "memory=kept",
    "read_after_fault=fatal",
    "ring_early=1",
}
# Unless it is told to ring early.
WITH_RING_EARLY = ["busy_doorbell=lost", "busy_doorbell=wedges", "events=early"]
# Their probes do more than compare one job at a time, and try no rival mock.
OF_THE_DRIVER = {"interrupt", "second_slot", "slot_loading", "tlb_flush", "table_switch"}
OF_THE_DRIVER |= {"busy_doorbell", "events", "power_cycle"}


def documented_switches():
    """Each switch's values, the default first, from the manual's tables of guesses."""
    _, page = (ROOT / "Documentation" / "switches.md").read_text().split("## Task manager")
    rows = re.findall(r"^\| (`[\w`, ]+`) \| (`[\w`, ]+`) \|", page, re.MULTILINE)
    words = re.compile(r"\w+").findall
    return {name: words(values) for names, values in rows for name in words(names)}


SWITCHES = documented_switches()
SETTINGS = [f"{name}={value}" for name, values in SWITCHES.items() for value in values[1:]]


@pytest.fixture(scope="module")
def tool(tmp_path_factory):
    return Tool("ane-selftest", tmp_path_factory.mktemp("ane-selftest"))


def wrong_probes(tool, settings):
    done = tool("--device", f"mock:{settings}", "-o", "/dev/null", "--json", status=None)
    report = json.loads(done.stdout)
    assert report["complete"] and done.returncode == bool(report["wrong"])
    return [probe for probe in report["probes"] if probe["name"] in report["wrong"]]


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_switch_trips_its_own_probe_and_no_other(tool, setting):
    name = setting.split("=")[0]
    wrong = wrong_probes(tool, setting)
    assert [probe["name"] for probe in wrong] == ([] if setting in TOLERATED else [name])
    if wrong and name not in OF_THE_DRIVER:
        assert wrong[0]["behaves_as"] == setting


@pytest.mark.parametrize("setting", WITH_RING_EARLY)
def test_ringing_early_relies_on_more(tool, setting):
    wrong = wrong_probes(tool, f"ring_early=1,{setting}")
    assert [probe["name"] for probe in wrong] == [setting.split("=")[0]]


def test_every_guess_has_a_switch_that_trips_it(tool):
    guesses = {p["name"] for p in tool.json("--list")["probes"] if p["evidence"] == "guess"}
    tripped = {s.split("=")[0] for s in [*set(SETTINGS) - TOLERATED, *WITH_RING_EARLY]}
    # Only the emulated machine has one engine for all files; its test trips this one.
    assert guesses - tripped == {"clearing"}


def test_the_manual_has_every_switch_and_value(tool):
    def choices(setting):
        message = tool.refuses("--device", f"mock:{setting}", saying="error")
        return set(re.search(r"(?:are|one of) ([\w, ]+)$", message)[1].split(", "))

    assert choices("none=") == set(SWITCHES)
    assert {name: choices(f"{name}=") for name in SWITCHES} == {
        name: set(values) for name, values in SWITCHES.items()
    }


def test_other_tools_take_switches(ane_run):
    g = GraphBuilder()
    x = g.input_of(np.float32([[1, 1 + 2**-10]]), "x")
    y = g.input_of(np.float32([[2**-11, 2**-11]]), "y")
    model = g.model(g.Add(x, y))
    for device, steps in [("mock", [1, 2]), ("mock:planar-rounding=ties-even", [0, 2])]:
        result = ane_run.infer(model, g.inputs, "--device", device)
        assert result.report["device"] == device
        assert ((result.output - 1) * 2**10).tolist() == [steps]
