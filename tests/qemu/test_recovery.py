# SPDX-License-Identifier: MIT
"""After each mishap, the next job is right."""

import pytest

from qemu.harness.guest import DEBUGFS, HANG_MESSAGE, POWER_CONTROL


@pytest.fixture(scope="module")
def guest(checked_guest):
    """As on t8103, a register read after a DART fault ends the run."""
    with checked_guest(cpus=2, device={"read-after-fault": "fatal"}) as shared_guest:
        yield shared_guest


def test_a_hang(guest):
    guest.expect(HANG_MESSAGE)
    events = guest.trace("driver-tests load_a_hang", "hang", "power")
    assert [event.name for event in events if event.name == "hang"] == ["hang"]
    after = events[[event.name for event in events].index("hang") + 1 :]
    assert [event.values for event in after[:2]] == [["0"], ["1"]]
    guest.network_is_right()


@pytest.mark.parametrize("access", ["read", "write"])
def test_a_dart_fault(guest, access):
    resets = int(guest.state()["resets"])
    guest.fault(access)
    assert int(guest.state()["resets"]) == resets + 1
    guest.network_is_right()


def test_a_hang_and_a_fault_spare_another_clients_queued_jobs(guest):
    with guest.straying("write"):
        guest.passes("driver-tests", "recovery_*")
    guest.network_is_right()


def test_a_client_that_is_killed_during_a_job(guest):
    guest.set_device("task-ns", 100_000_000)
    guest.run("ane-run /network.anep -i /input.npy --repeat 1000 >/dev/null 2>&1 &")
    guest.wait_until(f"grep -q running {DEBUGFS}/jobs")
    guest.run("kill -9 $!")
    assert guest.attempt("wait $!")[0] == 128 + 9
    guest.set_device("task-ns", 1000)
    guest.network_is_right()
    assert guest.state()["jobs"] == "0"


def test_closing_with_jobs_in_flight(guest):
    guest.expect(HANG_MESSAGE)
    guest.passes("driver-tests", "closing_*")
    guest.network_is_right()


def test_unbinding_with_jobs_in_flight(guest):
    guest.passes("driver-tests", "unbinding_*")
    guest.unload()
    guest.load()
    guest.network_is_right()


def test_reloading_the_module(guest):
    for _ in range(3):
        guest.unload()
        guest.load()
        guest.network_is_right()


def test_a_hang_while_runtime_pm_is_forbidden(guest):
    guest.run(f"echo on >{POWER_CONTROL}")
    guest.hang()
    guest.network_is_right()
    guest.run(f"echo auto >{POWER_CONTROL}")
