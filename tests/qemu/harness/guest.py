# SPDX-License-Identifier: MIT
"""The driver as the guest's user sees it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from qemu.harness.machine import Event, Machine, Setup

DEBUGFS = "/sys/kernel/debug/accel/*.npu"
SYSFS = "/sys/bus/platform/devices/*.npu"
POWER_CONTROL = "/sys/class/accel/accel0/device/power/control"
# The last row of a page.
STRAY_OFFSET = 0x3FC0
# An out-of-tree module sets the first, and making a fence with sw_sync the second.
EXPECTED_TAINT = 1 << 12 | 1 << 14
WARNING_LEVEL = 4
WAIT_TRIES = 2000
# 6.12 prints this with no level, which counts as a warning.
LOCKDEP_BANNER = r"] (Lock dependency validator|\.\.\. [A-Z_]+: | memory used | per task-struct)"
# The host did not run the virtual CPU for a while.
HOST_STALL = "hrtimer: interrupt took"
HANG_MESSAGE = r"job \d+ of \S+ hung"
FAULT_MESSAGE = "translation fault|callbacks suppressed"


class Guest(Machine):
    def __init__(self, folder: Path, setup: Setup) -> None:
        super().__init__(folder, setup)
        self._expected = ["loading out-of-tree module taints kernel", LOCKDEP_BANNER, HOST_STALL]
        self._switches: Mapping[str, str] = {}

    def load(self, parameters: str = "") -> None:
        """Opening the node waits for the probe."""
        self.run(f"insmod /ane.ko {parameters} && true <$ANE_DEVICE")

    def wait_until(self, condition: str) -> None:
        retry = "[ $((left -= 1)) -gt 0 ] || break; usleep 10000"
        self.run(f"left={WAIT_TRIES}; until {condition}; do {retry}; done; [ $left -gt 0 ]")

    def unload(self) -> None:
        """Closed files are taken down in the background."""
        if self.attempt("test -e /sys/module/ane")[0] == 0:
            self.wait_until("grep -qx 0 /sys/module/ane/refcnt")
            self.run("rmmod ane")

    def restart(
        self, parameters: str = "", switches: Mapping[str, str] | None = None, task_ns: int = 1000
    ) -> None:
        """Load the module afresh, on a new engine. It is much quicker than a boot."""
        self.unload()
        settings = dict.fromkeys(self._switches, "") | dict(switches or {})
        for name, value in settings.items():
            self.set_device(name, value)
        self._switches = switches or {}
        self.set_device("task-ns", task_ns)
        self.load(parameters)

    def state(self) -> dict[str, str]:
        return dict(line.split(": ") for line in self.run(f"cat {DEBUGFS}/state").splitlines())

    def passes(self, program: str, *patterns: str) -> int:
        """Run the CMocka cases that match each pattern, and return how many there were."""
        total = 0
        for pattern in patterns:
            output = self.run(f"{program} '{pattern}'")
            passed = re.search(r"\[  PASSED  \] (\d+) test", output)
            assert passed and int(passed[1]) > 0 and "SKIPPED" not in output, output
            total += int(passed[1])
        return total

    def network_is_right(self, environment: str = "", prefix: str = "", repeat: int = 1) -> str:
        """Run a network, and compare with what the host's mock gave, byte for byte."""
        files = f"/{prefix}network.anep -i /{prefix}input.npy -o /tmp/out"
        run = f"{environment} ane-run {files} --repeat {repeat}"
        return self.run(f"rm -rf /tmp/out && {run} && cmp /tmp/out/*.npy /{prefix}expected.npy")

    def hang(self) -> None:
        self.expect(HANG_MESSAGE)
        self.passes("driver-tests", "load_a_hang")

    def straying(self, *accesses: str) -> AbstractContextManager[None]:
        """Make a job's reads or writes of a page's last row stray outside its client's memory."""
        self.expect(HANG_MESSAGE, FAULT_MESSAGE)
        return self.device_set({f"stray-{access}-offset": STRAY_OFFSET for access in accesses})

    def fault(self, access: str) -> None:
        with self.straying(access):
            self.passes("driver-tests", "stray_*")

    @contextmanager
    def showing_leftovers(self) -> Iterator[None]:
        """The engine stays powered, or L2 might be lost for no merit of the driver's."""
        self.run(f"echo on >{POWER_CONTROL}")
        with self.device_set({"stale-l2": 1}):
            yield
        self.run(f"echo auto >{POWER_CONTROL}")

    def isolates_clients(self) -> None:
        self.passes("driver-tests", "isolation_two_*")
        with self.showing_leftovers():
            self.passes("driver-tests", "leftovers_*")

    def passes_the_core(self) -> None:
        """Results, every priority, two clients, and recovery from a hang and from a fault."""
        self.network_is_right()
        self.passes("uapi-tests", "every_queue_*", "a_contexts_jobs_*", "a_dependency_*")
        self.isolates_clients()
        self.hang()
        self.network_is_right()
        self.fault("write")
        self.network_is_right()

    def sleep(self) -> list[Event]:
        """Suspend every device and power domain, and wake without needing an alarm."""
        self.run("echo 0 >/sys/module/suspend/parameters/pm_test_delay")
        self.run("echo platform >/sys/power/pm_test")
        return self.trace("echo freeze >/sys/power/state", "job_start", "job_end", "power")

    def sleep_during_a_hang(self) -> None:
        self.expect(HANG_MESSAGE)
        self.run("driver-tests load_a_hang >/dev/null 2>&1 &")
        self.wait_until(f"grep -q 'running, . of 2 tasks' {DEBUGFS}/jobs")
        self.sleep()
        self.run("wait $!")

    def times_logged(self, text: str) -> int:
        return self.run("dmesg").count(text)

    def expect(self, *patterns: str) -> None:
        """Allow error messages that a test provokes."""
        self._expected += patterns

    def log_is_clean(self) -> None:
        """No warning or worse but the expected, no taint, and lockdep still watching."""
        log = self.run("dmesg -r")
        messages = re.findall(r"^<(\d+)>(.*)", log, re.MULTILINE)
        expected = re.compile("|".join(self._expected))
        warnings = [text for level, text in messages if int(level) % 8 <= WARNING_LEVEL]
        assert [text for text in warnings if not expected.search(text)] == [], self.logs()
        assert int(self.run("cat /proc/sys/kernel/tainted")) & ~EXPECTED_TAINT == 0, self.logs()
        assert re.search(r"debug_locks:\s+1", self.run("cat /proc/lockdep_stats")), self.logs()


@contextmanager
def running(folder: Path, setup: Setup) -> Iterator[Guest]:
    guest = Guest(folder, setup)
    try:
        guest.wait_for_boot()
        yield guest
    finally:
        guest.stop()
