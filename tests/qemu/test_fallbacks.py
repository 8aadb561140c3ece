# SPDX-License-Identifier: MIT
"""Which queues, slots and interrupts carry the work, by the device's own trace."""

import pytest

from qemu.harness.guest import HANG_MESSAGE

LOAD = "driver-tests load_each_priority_with_a_batch"
ALL_SLOTS = {(queue, slot) for queue in range(8) for slot in range(2)}
DOORBELL = 0x20008
EVENT_COUNT = 0x20014
# When the driver would look at a job if no interrupt came.
HEARTBEAT_NS = 100_000_000
# Long enough for the next job to arrive, and much shorter than that.
TASK_NS = 2_000_000


@pytest.fixture
def watched(boot):
    def run_the_load(parameters=""):
        """In virtual time, no stall of the host can change what happens."""
        guest = boot(parameters, virtual_time=True)
        guest.set_device("task-ns", TASK_NS)
        return guest, guest.trace(LOAD, "job_start", "job_end", "interrupt", "read", "write")

    return run_the_load


def slots_used(events):
    return {tuple(map(int, event.values)) for event in events if event.name == "job_end"}


def is_access(event, kind, register):
    return event.name == kind and int(event.values[0], 16) == register


def during_jobs(events):
    running = False
    for event in events:
        running = {"job_start": True, "job_end": False}.get(event.name, running)
        if running:
            yield event


def polls(events):
    return sum(is_access(event, "read", EVENT_COUNT) for event in during_jobs(events))


def early_doorbells(events):
    return sum(is_access(event, "write", DOORBELL) for event in during_jobs(events))


def test_by_default_every_slot_of_every_queue_runs_jobs_that_end_by_interrupt(watched):
    guest, events = watched()
    assert slots_used(events) == ALL_SLOTS
    assert polls(events) == 0
    assert early_doorbells(events) == 0

    ends = [index for index, event in enumerate(events) if event.name == "job_end"]
    for end in ends:
        raised, first_look = events[end + 1 : end + 3]
        assert (raised.name, raised.values) == ("interrupt", ["1"])
        assert is_access(first_look, "read", EVENT_COUNT)
        assert first_look.time_ns - raised.time_ns < HEARTBEAT_NS / 10
    assert guest.state()["polled_jobs"] == "0"
    assert int(guest.run("awk '$NF == \"ane\" { print $2 }' /proc/interrupts")) >= len(ends)


def test_parameters_force_the_sequence_proven_on_silicon(watched):
    guest, events = watched("interrupts=0 second_slot=0 scrub=0")
    assert slots_used(events) == {(4, 0)}
    assert polls(events) > 0
    assert guest.run("awk '$NF == \"ane\" { print $2 }' /proc/interrupts") == "0\n"
    assert guest.state()["scrub"] == "no"


def test_the_doorbell_is_rung_early_on_request(watched):
    _, events = watched("ring_early=1")
    assert slots_used(events) == ALL_SLOTS
    assert early_doorbells(events) >= 8 * 4


@pytest.mark.parametrize("doorbell", ["held", "lost", "wedges"])
def test_ringing_early_is_kept_only_if_it_works(guest, doorbell):
    guest.expect(HANG_MESSAGE)
    guest.restart("ring_early=1", {"busy-doorbell": doorbell}, task_ns=100_000)
    assert guest.state()["ring_early"] == ("yes" if doorbell == "held" else "no")
    guest.passes("uapi-tests", "every_queue_*", "a_contexts_jobs_*", "a_hang_cancels_the_*")
    guest.network_is_right()


@pytest.mark.parametrize("interrupt", ["never", "stuck"])
def test_a_forced_interrupt_that_misbehaves_is_given_up(boot, interrupt):
    """In real time, a busy host may end a job before enough barren interrupts have been taken."""
    guest = boot("interrupts=1", device={"interrupt": interrupt}, virtual_time=True)
    assert guest.state()["interrupts"] == "yes"
    notices = guest.times_logged("the interrupt is unreliable")  # the probe's own jobs cause some
    guest.set_device("task-ns", 50_000_000)
    guest.passes("uapi-tests", "every_queue_*")
    assert guest.state()["interrupts"] == "no"
    assert guest.times_logged("the interrupt is unreliable") == notices + 1


def test_a_power_cycle_can_stand_in_for_the_scrub(guest):
    guest.restart("scrub=0", {"memory": "marker"})
    guest.isolates_clients()


def test_a_fault_that_is_not_heard_ends_by_the_watchdog(guest):
    guest.restart("hear_faults=0")
    timeouts = guest.times_logged("hung (timeout)")
    guest.fault("write")
    guest.network_is_right()
    assert guest.times_logged("hung (timeout)") == timeouts + 1
