# SPDX-License-Identifier: MIT
"""Tracepoints, debugfs and the dump after a hang. fdinfo is in guest/node_test.cpp."""

import re
from collections import Counter

import pytest

TRACING = "/sys/kernel/tracing"
DUMP = "/sys/class/devcoredump/devcd*/data"


@pytest.fixture(scope="module")
def guest(checked_guest):
    with checked_guest(kernel_arguments="") as with_tracefs:
        yield with_tracefs


def take_dump(guest):
    guest.wait_until(f"test -e {DUMP}")
    text = guest.run(f"cat {DUMP} && echo 1 >$(echo {DUMP})")
    guest.wait_until(f"test ! -e {DUMP}")
    return text


def test_a_dump_names_the_job_and_the_task_that_hung(guest):
    guest.hang()
    text = take_dump(guest)
    for line in ["cause: timeout", "process: driver-tests", "job: 1", "tasks: 2", "tasks done: 1"]:
        assert line in text.splitlines()
    assert re.search(r"^bar 5: 0x[0-9a-f]+, 64 bytes reached$", text, re.MULTILINE)
    # The first word of a task holds its number.
    assert re.search(r"^task 1:\n  [0-9a-f]{4}0001 ", text, re.MULTILINE)


def test_a_dump_tells_a_fault_from_a_timeout(guest):
    guest.fault("read")
    assert "cause: DART fault" in take_dump(guest)


def test_tracepoints_follow_each_job(guest):
    guest.run(f"echo 1 >{TRACING}/events/ane/enable")
    guest.passes("driver-tests", "load_each_*")
    guest.hang()
    lines = guest.run(f"echo 0 >{TRACING}/events/ane/enable && cat {TRACING}/trace")
    counts = Counter(re.findall(r" (ane_\w+): ", lines))

    jobs = 8 * 6 + 1
    scrubs = lines.count("clear=1")
    assert counts["ane_submit"] == counts["ane_done"] == jobs
    assert counts["ane_doorbell"] == jobs + scrubs
    assert counts["ane_event"] >= 2 * (jobs - 1)
    assert scrubs > 0
    assert counts["ane_reset"] == lines.count("error=-110") == 1


def test_debugfs_counts_clears_and_completions(guest):
    def totals():
        state = guest.state()
        return int(state["clears"]), int(state["interrupted_jobs"]) + int(state["polled_jobs"])

    guest.network_is_right()
    clears, jobs = totals()
    guest.passes("driver-tests", "load_each_*")
    assert totals() == (clears + 1, jobs + 8 * 6 + 1)
