# SPDX-License-Identifier: MIT
"""Runtime PM and system sleep. The device ends the run at any access without power."""

import pytest

from qemu.harness.guest import DEBUGFS, POWER_CONTROL, SYSFS


def power_changes(guest, command):
    return [event.values[0] for event in guest.trace(command, "power")]


def wait_for_autosuspend(guest):
    guest.wait_until(f"grep -qx suspended {SYSFS}/power/runtime_status")


def test_the_engine_is_powered_only_around_jobs(guest):
    wait_for_autosuspend(guest)
    looking = f"cat {DEBUGFS}/state {DEBUGFS}/jobs && uapi-tests 'a_buffer_*'"
    assert power_changes(guest, looking) == []

    asleep = f"until grep -qx suspended {SYSFS}/power/runtime_status; do usleep 10000; done"
    changes = power_changes(guest, f"ane-run /network.anep -i /input.npy && {asleep}")
    assert changes[0] == "1" and changes[-1] == "0"
    guest.network_is_right()


@pytest.mark.parametrize("powered", [False, True])
def test_sleep_while_idle(guest, powered):
    guest.run(f"echo {'on' if powered else 'auto'} >{POWER_CONTROL}")
    if not powered:
        wait_for_autosuspend(guest)
    events = guest.sleep()
    assert not powered or events[0].values == ["0"]
    guest.network_is_right()
    guest.run(f"echo auto >{POWER_CONTROL}")


@pytest.mark.parametrize(
    "client",
    [
        "driver-tests load_each_priority_with_a_batch",
        "uapi-tests 'legacy_submit_returns_*'",
        "ane-run /network.anep -i /input.npy -o /tmp/slept && cmp /tmp/slept/* /expected.npy",
    ],
)
def test_sleep_during_a_job(guest, client):
    guest.set_device("task-ns", 500_000_000)
    guest.run(f"({client}) >/tmp/client.log 2>&1 &")
    guest.wait_until(f"grep -q running {DEBUGFS}/jobs")
    names = [event.name for event in guest.sleep()]
    assert "job_end" in names[: names.index("power")]
    guest.set_device("task-ns", 1000)
    guest.run("wait $! || { cat /tmp/client.log; false; }")
    guest.network_is_right()


def test_sleep_during_a_hang_and_after_it(guest):
    guest.sleep_during_a_hang()
    guest.sleep()
    guest.network_is_right()
