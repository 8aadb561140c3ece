# SPDX-License-Identifier: MIT
"""How busy the driver keeps the emulated engine on back-to-back jobs, in virtual time."""

import argparse
import statistics
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from bench.common import markdown_table, positive
from qemu.harness.guest import running
from qemu.harness.machine import Setup

GUEST = "current-fast"
MODES = {
    "One slot": "second_slot=0",
    "Two slots": "second_slot=1",
    "Two, rung early": "second_slot=1 ring_early=1",
}
START_NS = 1000


def measure(parameters: str, job_ns: int, access_ns: int) -> tuple[float, float]:
    """The part of the time for which a job was running, and the median gap between two."""
    device = {"access-ns": str(access_ns), "start-ns": str(START_NS)}
    setup = Setup(guest=GUEST, device=device, virtual_time=True)
    with tempfile.TemporaryDirectory() as folder, running(Path(folder), setup) as guest:
        guest.load(parameters)
        guest.set_device("task-ns", job_ns)
        events = guest.trace("driver-tests load_back_to_back", "job_start", "job_end")
    times = [event.time_ns for event in events]
    jobs = list(zip(times[::2], times[1::2], strict=True))
    busy = sum(end - start for start, end in jobs)
    gaps = [start - end for (_, end), (start, _) in pairwise(jobs)]
    return busy / (times[-1] - times[0]), statistics.median(gaps)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/driver", description=__doc__)
    parser.add_argument("--job-us", type=positive, default=100, help="length of each job")
    parser.add_argument("--access-ns", type=positive, default=250, help="cost of a register access")
    options = parser.parse_args()

    results = {
        mode: measure(parameters, options.job_us * 1000, options.access_ns)
        for mode, parameters in MODES.items()
    }
    columns = {
        mode: {
            "Engine busy": f"{busy:.1%}",
            "Over one slot": f"{busy / results['One slot'][0]:.3f}",
            "Median gap between jobs, us": f"{gap_ns / 1000:.1f}",
        }
        for mode, (busy, gap_ns) in results.items()
    }
    print(f"Modelled: 1,000 jobs of {options.job_us} us on one CPU. An instruction takes 1 ns,")
    print(f"a register access {options.access_ns} ns, and starting a job {START_NS} ns.")
    print(f"\n{markdown_table(columns)}")
    if results["Two slots"][0] <= results["One slot"][0]:
        sys.exit("Two slots do not beat one.")


if __name__ == "__main__":
    main()
