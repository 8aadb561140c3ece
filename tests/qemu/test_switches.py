# SPDX-License-Identifier: MIT
"""With default parameters, the driver works whichever way each guess about the hardware falls."""

import pytest

ONE_DART = "&ane { iommus = <&ane_dart0 0>; };"
EVERYTHING = {"interrupts": "yes", "slots": "2", "scrub": "yes", "hears_faults": "yes"}

# A property of the device, its value, and what the driver must then do without.
SWITCHES = [
    ("interrupt", "never", {"interrupts": "no"}),
    ("interrupt", "stuck", {"interrupts": "no"}),
    ("interrupt-on-dart-line", "on", {"interrupts": "no", "hears_faults": "no"}),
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
    ("one-dart", "on", {}),
]


@pytest.mark.parametrize(
    ("name", "value", "fallback"), SWITCHES, ids=[f"{name}={value}" for name, value, _ in SWITCHES]
)
def test_the_core_of_the_suite(boot, name, value, fallback):
    guest = boot(device={name: value}, tree_edits=ONE_DART if name == "one-dart" else "")
    guest.passes_the_core()
    state = guest.state()
    assert {key: state[key] for key in EVERYTHING} == EVERYTHING | fallback
