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
    assert guest.passes("uapi-tests", "*") == cases


@pytest.mark.parametrize("group", ["node", "sharing", "isolation"])
def test_what_only_the_module_does(guest, group):
    guest.expect(HANG_MESSAGE, "callbacks suppressed")
    guest.passes("driver-tests", f"{group}_*")


def test_the_library_waits_through_io_uring_and_shares_dma_bufs(guest):
    guest.passes("asynchronous-tests", "loop_*", "dma_buf_*")


def test_one_client_cannot_read_what_another_left_in_l2(guest):
    guest.isolates_clients()


def test_no_path_leaks_when_an_allocation_fails(boot):
    guest = boot(kernel_arguments="kmemleak=on")
    guest.expect("drm_sched_init: .*out of memory", "kmemleak: Cannot allocate")
    guest.passes("driver-tests", "allocation_*")
    guest.network_is_right()
    guest.unload()
    # An object is reported once it is five seconds old, and unchanged since the scan before.
    kmemleak = "/sys/kernel/debug/kmemleak"
    guest.run(f"sleep 5 && echo scan >{kmemleak} && echo scan >{kmemleak}")
    assert guest.run(f"cat {kmemleak}") == ""
