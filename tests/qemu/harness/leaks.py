# SPDX-License-Identifier: MIT
"""What the driver still holds once its clients have gone."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from qemu.harness.guest import Guest

KMEMLEAK = "/sys/kernel/debug/kmemleak"
# It passes over younger objects.
KMEMLEAK_AGE_SECONDS = 5
# The last of a buffer is freed in the background.
LOOKS = 20


def holdings(guest: Guest) -> dict[str, int]:
    """A mapping, a program or a context that is left keeps its file's IOMMU domain too."""
    guest.wait_until("grep -qx 0 /sys/module/ane/refcnt")
    guest.run("echo 1 >/proc/sys/vm/stat_refresh")
    pages = dict(line.split() for line in guest.run("cat /proc/vmstat").splitlines())
    dma_bufs = re.search(r"Total (\d+) objects", guest.run("cat /sys/kernel/debug/dma_buf/bufinfo"))
    assert dma_bufs
    return {
        "jobs": int(guest.state()["jobs"]),
        "pages of IOMMU tables": int(pages["nr_iommu_pages"]),
        "pages of buffers": int(pages["nr_shmem"]),
        "programs": int(guest.attempt("grep -c ' ane_image_alloc' /proc/vmallocinfo")[1]),
        "dma-bufs": int(dma_bufs[1]),
    }


@contextmanager
def leaving_nothing(guest: Guest) -> Iterator[None]:
    """Files in the guest are made of the same pages as buffers, so the block must write none."""
    before = holdings(guest)
    yield
    for _ in range(LOOKS):
        if (after := holdings(guest)) == before:
            return
    raise AssertionError(f"before: {before}\nafter:  {after}")


def unreachable_objects(guest: Guest) -> str:
    """kmemleak's report. An object must be unchanged since the scan before."""
    scan = f"echo scan >{KMEMLEAK}"
    return guest.run(f"sleep {KMEMLEAK_AGE_SECONDS} && {scan} && {scan} && cat {KMEMLEAK}")
