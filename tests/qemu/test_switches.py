# SPDX-License-Identifier: MIT
"""With default parameters, the driver works whichever way each guess about the hardware falls."""

import pytest

EVERYTHING = {"interrupts": "yes", "slots": "2", "scrub": "yes", "hears_faults": "yes"}

# A property of the device, its value, and what the driver must then do without.
SWITCHES = [
    ("interrupt", "never", {"interrupts": "no"}),
    ("interrupt", "stuck", {"interrupts": "no"}),
    ("interrupt", "dart-line", {"interrupts": "no", "hears_faults": "no"}),
    ("second-slot", "broken", {"slots": "1"}),
    ("busy-doorbell", "lost", {}),
    ("busy-doorbell", "wedges", {}),
    ("arbitration", "highest-first", {}),
    ("arbitration", "between-tasks", {}),
    ("events", "small-fifo", {}),
    ("events", "early", {}),
    ("idle-bit", "at-once", {}),
    ("read-after-fault", "fatal", {}),
    ("power-cycle", "needs-parent", {}),
    ("memory", "marker", {}),
]


@pytest.mark.parametrize(
    ("name", "value", "fallback"), SWITCHES, ids=[f"{name}={value}" for name, value, _ in SWITCHES]
)
def test_the_core_of_the_suite(guest, name, value, fallback):
    guest.restart(switches={name: value})
    guest.passes_the_core()
    state = guest.state()
    assert {key: state[key] for key in EVERYTHING} == EVERYTHING | fallback


def test_the_core_of_the_suite_with_one_dart(boot):
    boot(
        device={"one-dart": "on"}, tree_edits="&ane { iommus = <&ane_dart0 0>; };"
    ).passes_the_core()
