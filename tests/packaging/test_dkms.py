# SPDX-License-Identifier: MIT
"""The driver's package, on Debian 13 with its backported kernel's headers for arm64.

The kernels of Debian 12, and Debian 13's own, lack CONFIG_DRM_ACCEL.
"""

import pytest
from fake_mac import MINI, FakeMac
from linux_trees import compile_tree
from private_system import System, outside_dependencies


@pytest.fixture
def debian_13(debs, tmp_path):
    extras = ["kernel-headers", "ccache", "udev", "asahi-scripts"]
    needs = [*outside_dependencies([debs["ane-dkms"]]), *extras]
    system = System(tmp_path, "trixie", needs)
    system("""
        mkdir -p /usr/lib/ccache
        ln -s /usr/bin/ccache /usr/lib/ccache/$(basename /usr/bin/aarch64-linux-gnu-gcc-[0-9]*)
        # DKMS takes the machine's own strip for the kernel's.
        mkdir -p /usr/local/bin
        ln -s /usr/bin/aarch64-linux-gnu-strip /usr/local/bin/strip
    """)
    return system


def test_installing_builds_the_module_and_removing_takes_it_away(debian_13, debs):
    (release,) = debian_13("ls /lib/modules").stdout.split()
    debian_13.install([debs["ane-dkms"]])

    assert release in debian_13("dkms status ane | grep ': installed'").stdout
    module = debian_13(f"echo /lib/modules/{release}/updates/dkms/ane.ko*").stdout.strip()
    information = debian_13(f"modinfo {module}").stdout
    assert f"{release} SMP" in information and "aarch64" in information
    assert "of:N*T*Capple,t8103-ane" in information
    assert "warning" not in debian_13("cat /var/lib/dkms/ane/*/*/*/log/make.log").stdout.lower()
    debian_13("udevadm verify --resolve-names=never /usr/lib/udev/rules.d/70-ane.rules")

    debian_13(f"dpkg --purge ane-dkms; test ! -e {module}; test ! -e /var/lib/dkms/ane")


def test_an_unsuitable_kernel_is_passed_over_with_one_line(debian_13, debs):
    debian_13("""
        cd /lib/modules
        sed -i '/^CONFIG_DRM_ACCEL=/d' */build/.config */build/include/config/auto.conf
        mkdir 6.1.0-old 6.19.0-bare
    """)
    lines = debian_13.install([debs["ane-dkms"]]).stderr.splitlines()
    reasons = sorted(line.partition(", which ")[2] for line in lines if "ane.ko" in line)
    assert reasons == [
        "has no headers installed.",
        "is older than 6.12.",
        "lacks CONFIG_DRM_ACCEL.",
    ]
    assert debian_13("find /lib/modules -name 'ane.ko*'").stdout == ""


@pytest.mark.slow
def test_the_package_touches_the_boot_chain_only_to_undo_ane_dt(debian_13, debs, tmp_path):
    debian_13("rm -r /lib/modules/*")  # Nothing to compile for.
    mac = FakeMac(debian_13)
    mac.install_kernel("6.19.1", compile_tree(tmp_path / MINI))
    # Were update-m1n1 to run, it would drop this.
    stock = mac.image.read_bytes()
    mac.image.write_bytes(stock + b"mark")
    before = mac.boot_chain()
    debian_13.install([debs["ane-dkms"]])
    assert mac.boot_chain() == before

    mac("ane-dt apply")
    applied = mac.boot_chain()
    assert mac.has_engine()
    debian_13.install([debs["ane-dkms"]])
    assert mac.boot_chain() == applied

    mac("dpkg --remove ane-dkms; test ! -e /usr/share/ane")
    assert mac.image.read_bytes() == stock and not mac.settings.exists()
