# SPDX-License-Identifier: MIT
"""The CMocka programs, on the node."""

import re

import pytest

from qemu.harness.guest import HANG_MESSAGE
from support.paths import ROOT


def test_every_case_of_the_mocks_suite_passes(guest):
    sources = (ROOT / "tests/libane/uapi").glob("*.cpp")
    cases = sum(len(re.findall(r"^TEST\(", path.read_text(), re.MULTILINE)) for path in sources)
    guest.expect(HANG_MESSAGE, "callbacks suppressed")
    with guest.showing_leftovers():
        assert guest.passes("uapi-tests", "*") == cases


@pytest.mark.parametrize("group", ["node", "sharing", "isolation"])
def test_what_only_the_module_does(guest, group):
    guest.expect(HANG_MESSAGE, "callbacks suppressed")
    guest.passes("driver-tests", f"{group}_*")


def test_the_library_waits_through_io_uring_and_shares_dma_bufs(guest):
    guest.passes("asynchronous-tests", "loop_*", "dma_buf_*", "jobs_a_*", "sharing_only_*")


def test_one_client_cannot_read_what_another_left_in_l2(guest):
    guest.isolates_clients()


@pytest.mark.parametrize(("driver", "step"), [("older", -1), ("newer", 1)])
def test_the_library_works_with_a_driver_a_minor_version_away(guest, driver, step):
    minor = re.search(r"ANE_DRIVER_MINOR\s+(\d+)", (ROOT / "kernel/ane_args.h").read_text())[1]
    printed = guest.network_is_right(f"DRIVER_IS={driver} LD_PRELOAD=/bin/libversion-skew.so")
    assert f"posing as version 1.{int(minor) + step}" in printed
