# SPDX-License-Identifier: MIT
"""Many clients and many faults: every fence signals, results are right, and nothing is left."""

import os
import re
from collections import Counter
from itertools import pairwise

import pytest

from qemu.harness.guest import FAULT_MESSAGE, HANG_MESSAGE
from qemu.harness.leaks import leaving_nothing, unreachable_objects
from qemu.harness.machine import QUICK_BOOT

# What the kernel's own code says when an allocation is made to fail.
NO_MEMORY_MESSAGE = "drm_sched_init: .*out of memory|kmemleak: Cannot allocate a scan area"
LOST_INTERRUPT_RATE = 40
SPURIOUS_INTERRUPT_RATE = 20


@pytest.fixture(scope="module")
def guest(checked_guest):
    with checked_guest(cpus=2, kernel_arguments=f"{QUICK_BOOT} kmemleak=on") as watched:
        watched.expect(HANG_MESSAGE, FAULT_MESSAGE, NO_MEMORY_MESSAGE)
        yield watched
        watched.unload()
        assert unreachable_objects(watched) == ""


def faults_injected(events):
    """By the device's own trace. A faulting access is retried until the last domain is off."""
    counts = Counter(event.name for event in events)
    stalls = [event for event in events if event.name in ("dart_fault", "power")]
    cut_short = [
        after.values
        for event, after in pairwise(stalls)
        if event.name == "dart_fault" and after.name == "power"
    ]
    return {
        "hangs": counts["hang"],
        "DART faults": cut_short.count(["0"]),
        "lost interrupts": counts["interrupt_lost"],
        "spurious interrupts": counts["interrupt_spurious"],
    }


@pytest.mark.parametrize(
    ("jobs", "hang_rate"), [(200, 100), pytest.param(5000, 200, marks=pytest.mark.slow)]
)
def test_sixteen_processes_with_every_fault(guest, jobs, hang_rate, capsys):
    mishaps = {
        "lose-interrupt-every": LOST_INTERRUPT_RATE,
        "spurious-interrupt-every": SPURIOUS_INTERRUPT_RATE,
    }
    settings = f"JOBS={jobs} HANG_RATE={hang_rate} SEED={os.environ.get('ANE_LOAD_SEED', '1')}"
    before = guest.state()
    with (
        leaving_nothing(guest),
        guest.device_set(mishaps),
        guest.straying("read", "write"),
        guest.tracing("hang", "dart_fault", "power", "interrupt_*") as events,
    ):
        output = guest.run(f"{settings} driver-tests 'crowd_*'")

    figures = {name: int(count) for name, count in re.findall(r"^(.+) = (\d+)$", output, re.M)}
    figures |= faults_injected(events)
    with capsys.disabled():
        print("", *(f"{count:8} {name}" for name, count in figures.items()), sep="\n")

    assert figures["jobs right"] >= jobs
    # A guilty job may be the last of its context.
    assert [name for name, count in figures.items() if count == 0] in ([], ["jobs cancelled"])
    after = guest.state()
    assert int(after["resets"]) - int(before["resets"]) == figures["hangs"] + figures["DART faults"]
    assert int(after["polled_jobs"]) > int(before["polled_jobs"])
    assert after["interrupts"] == "yes"


@pytest.mark.parametrize("cycles", [25, pytest.param(500, marks=pytest.mark.slow)])
def test_cycles_of_open_run_and_close_with_kills_leave_nothing(guest, cycles):
    with leaving_nothing(guest), guest.device_set({"task-ns": 1_000_000}):
        guest.passes(f"CYCLES={cycles} driver-tests", "teardown_*")


def test_no_path_leaks_when_an_allocation_fails(guest):
    # The first import gives the device's own DMA domain a table, which it keeps.
    guest.passes("driver-tests", "sharing_a_job_reads_*")
    with leaving_nothing(guest):
        guest.passes("driver-tests", "allocation_*")
