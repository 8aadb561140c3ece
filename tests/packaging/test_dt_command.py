# SPDX-License-Identifier: MIT
"""ane-dt as installed, in a fake root, with Debian 13's update-m1n1 and Linux's own trees."""

import os
import shutil
from types import SimpleNamespace

import pytest
from fake_mac import ENGINE, MINI, FakeFedoraMac, FakeMac
from linux_trees import compile_tree
from private_system import System, run

from support.paths import ROOT

BY_HAND = "if trees=$(ane-overlay -o /run/ane $DTBS); then DTBS=$trees; fi\n"


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    def mini(edits):
        return compile_tree(tmp_path_factory.mktemp("mini") / MINI, edits=edits)

    others = tmp_path_factory.mktemp("others")
    return SimpleNamespace(
        old=mini('/ { kernel = "old"; };'),
        new=mini('/ { kernel = "new"; };'),
        with_engine=mini('/ { soc { npu { compatible = "apple,t8103-ane"; }; }; };'),
        unsuitable=mini("/delete-node/ &ps_ane_sys_cpu;"),
        others=[compile_tree(others / f"{name}.dtb") for name in ["t6000-j314s", "t8103-j313"]],
    )


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    destination = tmp_path_factory.mktemp("driver")
    run(ROOT / "tools/packaging/driver/install", env=os.environ | {"DESTDIR": str(destination)})
    shutil.rmtree(destination / "usr/src")
    return destination


@pytest.fixture
def make_mac(installed, trees, tmp_path):
    def make(kind):
        needs = ["asahi-scripts", "device-tree-compiler", "mount", "python3"]
        system = System(tmp_path, "trixie", needs)
        shutil.copytree(installed, system.changes, symlinks=True, dirs_exist_ok=True)
        mac = kind(system)
        mac.install_kernel("6.19.9", trees.old, *trees.others)
        return mac

    return make


@pytest.fixture
def mac(make_mac):
    return make_mac(FakeMac)


@pytest.mark.parametrize("kind", [FakeMac, FakeFedoraMac])
def test_apply_a_kernel_upgrade_and_remove(make_mac, trees, kind):
    mac = make_mac(kind)
    before = mac.boot_chain()
    others = [tree.read_bytes() for tree in trees.others]
    assert not mac.has_engine()

    assert "Reboot" in mac("ane-dt apply").stdout
    assert mac.has_engine() and mac.next_boot("/", "kernel") == "old"
    assert len(mac.next_boot(ENGINE, "iommus").split()) == 6
    assert mac.trees()[::2] == others
    assert mac.backup.read_bytes() == before["boot.bin"]

    mac.install_kernel("6.19.10", trees.new, *trees.others)
    assert mac.has_engine() and mac.next_boot("/", "kernel") == "new"
    assert mac.trees()[::2] == others

    mac.remove_kernel("6.19.10")
    assert mac.has_engine() and mac.next_boot("/", "kernel") == "old"

    mac("ane-dt remove; test ! -e /run/ane-dt")
    # update-m1n1 keeps boot.bin.old itself.
    assert mac.boot_chain() | {"boot.bin.old": b""} == before | {"boot.bin.old": b""}


def test_status_follows_each_step_and_repeating_changes_nothing(mac):
    before = mac.boot_chain()
    said = mac("ane-dt remove; ane-dt status").stdout
    assert "not applied in" in said and "boot.bin lacks" in said and "sudo ane-dt apply" in said
    assert mac.boot_chain() == before

    mac("ane-dt apply")
    applied = mac.boot_chain()
    said = mac("ane-dt apply >&2; ane-dt status").stdout
    assert "boot.bin has the engine\n" in said and said.endswith("Reboot to use the engine.\n")
    assert mac.boot_chain() == applied

    mac.running("soc/npu@26bc04000/compatible", "apple,t8103-ane")
    said = mac("fdtput /usr/lib/linux-image-*/apple/*j274.dtb / later; ane-dt status").stdout
    assert "This boot:    has the engine" in said and "not in the kernel's current tree" in said


@pytest.mark.slow
def test_the_settings_come_back_byte_for_byte_with_later_edits(mac):
    own = b"# caf\xe9\r\n\nCONFIG=/etc/other.conf"
    mac.write("etc/kept-elsewhere", own)
    mac("""
        chmod 640 /etc/kept-elsewhere
        ln -s ../kept-elsewhere /etc/default/update-m1n1
        ane-dt apply
        cp /etc/kept-elsewhere applied
        ane-dt remove
    """)
    assert mac.settings.is_symlink() and mac.settings.stat().st_mode & 0o777 == 0o640
    assert mac.settings.read_bytes() == own
    mac("{ cat applied; echo LATER=1; } >/etc/kept-elsewhere; ane-dt remove")
    assert mac.settings.read_bytes() == own + b"\nLATER=1\n"


def test_a_kernel_that_needs_or_takes_no_merge_keeps_its_stock_tree(mac, trees):
    mac("ane-dt apply")
    said = mac.install_kernel("6.20.1", trees.unsuitable).stderr
    assert "ane_sys_cpu" in said and "using the stock" in said
    assert mac.trees() == [trees.unsuitable.read_bytes()]
    assert "ane_sys_cpu" in mac("ane-dt status").stdout

    assert "ane-dt" not in mac.install_kernel("6.20.2", trees.with_engine).stderr
    assert mac.trees() == [trees.with_engine.read_bytes()]
    mac.settings.unlink()
    before = mac.boot_chain()
    assert "already" in mac("ane-dt apply").stdout
    assert mac.boot_chain() == before


@pytest.mark.slow
def test_the_stock_tree_is_used_once_python_or_ane_dt_has_gone(mac, trees):
    mac("ane-dt apply; rm /usr/bin/python3")
    assert "using the stock" in mac.install_kernel("6.20.1", trees.new).stderr
    assert mac.trees() == [trees.new.read_bytes()]
    mac("rm -r /usr/share/ane")
    mac.install_kernel("6.20.2", trees.old)
    assert mac.trees() == [trees.old.read_bytes()]


def test_a_line_added_by_hand_is_noticed_and_outlasts_an_upgrade(make_mac, trees):
    mac = make_mac(FakeFedoraMac)
    mac.settings.write_text(mac.settings.read_text() + BY_HAND)
    mac.install_kernel("6.19.10", trees.new, *trees.others)
    assert mac.has_engine() and mac.next_boot("/", "kernel") == "new"
    before = mac.boot_chain()
    assert "line 3 of /etc/sysconfig/update-m1n1" in mac("ane-dt apply", status=2).stderr
    assert mac("ane-dt status; ane-dt remove").stdout.count("ine 3 of /etc/sysconfig") == 2
    assert mac.boot_chain() == before


@pytest.mark.slow
def test_a_later_setting_is_reported_and_apply_moves_below_it(make_mac):
    mac = make_mac(FakeFedoraMac)
    said = mac("""
        ane-dt apply >&2
        echo DTBS=/boot/dtb >>/etc/sysconfig/update-m1n1
        ane-dt status
    """).stdout
    assert "a later line" in said and "sudo ane-dt apply" in said
    assert "a later line" not in mac("ane-dt apply; ane-dt status").stdout
    assert mac.has_engine() and mac.settings.read_text().count("Added by ane-dt") == 1


@pytest.mark.slow
def test_signals_do_not_stop_apply_half_way(mac):
    script = (mac.system.scratch / "base/usr/bin/update-m1n1").read_text()
    signals = "for signal in HUP INT TERM; do kill -$signal $PPID $$; done"
    mac.write(
        "home/interrupted", script.replace("umount=false", f"umount=false; {signals}").encode()
    )
    mac("install interrupted /usr/bin/update-m1n1; ane-dt apply")
    assert mac.has_engine()


@pytest.mark.slow
def test_a_failed_remove_can_be_repeated(mac):
    stock = mac.image.read_bytes()
    mac("ane-dt apply")
    said = mac("M1N1=/absent ane-dt remove", status=1).stderr
    assert "/absent not found" in said and "may still have the engine" in said
    assert mac.backup.read_bytes() == stock and not mac.settings.exists()
    assert "finish removing" in mac("ane-dt status").stdout
    mac("ane-dt remove")
    assert mac.image.read_bytes() == stock and not mac.backup.exists()


FAULTS = [
    ("mount --bind m2 /sys/firmware/devicetree/base/compatible", "", 1, "not an M1"),
    ("mount --bind m2 /usr/bin/update-m1n1", "", 1, "update-m1n1 is not installed"),
    ("mount --bind m2 /usr/bin/fdtoverlay", "", 1, "install dtc"),
    ("mount --bind fails-last /usr/bin/update-m1n1", "", 1, "update-m1n1 failed"),
    ("", f"DTBS=/home/{MINI}", 2, "ane_sys_cpu"),
    ("", "DTBS=/home/both.dtb", 2, "holds several trees"),
]
RARER_FAULTS = [
    ("mount --bind own-trees /usr/bin/update-m1n1", "", 1, "did not put the merged tree"),
    ("mount --bind -o ro /etc/default /etc/default", "", 1, "cannot write /etc/default"),
    ("", "M1N1_UPDATE_DISABLED=1", 2, "turned off"),
    ("", "if", 2, "syntax error"),
    ("", "return", 2, "no effect"),
    ("", "DTBS=/absent/*.dtb", 2, "/absent/*.dtb, which does not exist"),
    ("", "DTBS=/home/short.dtb", 2, "no intact tree for apple,j274"),
]


@pytest.mark.parametrize("faults", [FAULTS, pytest.param(RARER_FAULTS, marks=pytest.mark.slow)])
def test_apply_that_is_refused_or_fails_changes_nothing(mac, trees, faults):
    mac.system.add(trees.unsuitable)
    mac.write("home/m2", b"apple,j413\0apple,t8112\0")
    mac.write("home/both.dtb", trees.others[1].read_bytes() + trees.old.read_bytes())
    mac.write("home/short.dtb", trees.old.read_bytes()[:9000])
    script = (mac.system.scratch / "base/usr/bin/update-m1n1").read_text()
    mac.write("home/fails-last", f"{script}\necho late >&2; false\n".encode())
    mac.write("home/own-trees", script.replace("umount=false", "DTBS=/home/t8*.dtb").encode())
    mac("chmod +x fails-last own-trees")
    # A mount lasts for one command.
    for fault, settings, status, saying in faults:
        mac.settings.write_text(settings)
        before = mac.boot_chain()
        assert saying in mac(f"{fault}\nane-dt apply", status).stderr
        assert mac.boot_chain() == before, saying


def test_only_root_may_apply(mac):
    assert "use sudo" in mac("ane-dt apply", status=1, as_root=False).stderr
    assert not mac.settings.exists()


def test_the_manual_page_is_well_formed(installed):
    page = installed / "usr/share/man/man1/ane-dt.1"
    assert run("mandoc", "-T", "lint", "-W", "warning", page).stdout == ""
