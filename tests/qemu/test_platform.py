# SPDX-License-Identifier: MIT
"""The other SoC, the other DART driver, and nodes that the driver must refuse."""

import pytest

from qemu.harness import images
from qemu.harness.guest import SYSFS
from qemu.harness.machine import QUICK_BOOT


@pytest.mark.parametrize("soc", ["t8103", "t6000"])
def test_darts_with_runtime_pm_go_off_with_the_engine(boot, soc):
    guest = boot(
        None,
        soc=soc,
        kernel_arguments=f"{QUICK_BOOT} deferred_probe_timeout=3600",
        files={"rpm-dart.ko": images.module_build().parent / "dart/rpm-dart.ko"},
        tree_edits="".join(f'&ane_dart{n} {{ compatible = "rpm,{soc}-dart"; }};' for n in range(3)),
    )
    guest.run("insmod /rpm-dart.ko")
    guest.load()
    assert guest.state()["slots"] == "2"
    guest.passes_the_core()

    guest.wait_until(f"grep -qx suspended {SYSFS}/power/runtime_status")
    guest.wait_until("grep -q '^ane_sys  *off' /sys/kernel/debug/pm_genpd/pm_genpd_summary")
    guest.network_is_right()
    guest.sleep_during_a_hang()
    guest.network_is_right()


def test_t6000_refuses_jobs_after_a_partial_reset_until_it_has_slept(boot):
    guest = boot(soc="t6000")
    assert guest.state()["can_reset"] == "no"
    guest.network_is_right()
    guest.isolates_clients()

    guest.expect("cannot reset the engine")
    guest.hang()
    assert guest.state()["wedged"] == "yes"
    status, output = guest.attempt("ane-run /network.anep -i /input.npy")
    assert status != 0 and "out of service" in output, output

    # A new driver must not trust the engine either.
    guest.expect("test job failed")
    guest.unload()
    guest.load()
    assert guest.state()["wedged"] == "yes"

    guest.sleep()
    guest.network_is_right()
    guest.isolates_clients()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ('reg-names = "engine", "dart0";', "all DARTs must be in iommus"),
        ("iommus;", "no IOMMU"),
        ("power-domains;", "cannot attach the power domains"),
        ('interrupt-names = "other";', "IRQ ane not found"),
    ],
    ids=["earliest", "no-iommus", "no-domains", "no-interrupt"],
)
def test_an_unusable_node_is_refused_with_the_reason(boot, edit, message):
    guest = boot(None, tree_edits=f"&ane {{ {edit} }};")
    guest.expect(message, "probe with driver ane failed")
    guest.run("insmod /ane.ko && test ! -e $ANE_DEVICE")
    assert message in guest.run("dmesg")
