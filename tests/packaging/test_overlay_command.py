# SPDX-License-Identifier: MIT
"""ane-overlay as installed, on Linux's own trees, compiled without symbols as distributions do."""

import os
import shutil

import pytest
from linux_trees import compile_tree
from private_system import run

from support.paths import ROOT

MACHINES = {
    "t8103-j274": "t8103",
    "t6000-j314s": "t6000",
    "t6001-j375c": "t6000",
    "t6002-j375d": "t6002",
}
M2 = "t8112-j413"
SLOW = pytest.mark.slow
REFERENCES = {"interrupt-parent", "iommus", "power-domains"}


@pytest.fixture(scope="module")
def usr(tmp_path_factory):
    destination = tmp_path_factory.mktemp("driver")
    run(ROOT / "tools/packaging/driver/install", env=os.environ | {"DESTDIR": str(destination)})
    return destination / "usr"


def engine_of(tree):
    """The engine's node and, in place of each reference, the node that it refers to."""
    paths, stack = {}, []
    for line in run("dtc", "-q", "-I", "dtb", "-O", "dts", tree).stdout.splitlines():
        if line.endswith("{"):
            stack.append(line.split()[0].strip("/"))
        elif line.strip() == "};":
            stack.pop()
        elif line.strip().startswith("phandle ="):
            phandle = str(int(line.split()[-1].strip("<>;"), 0))
            assert paths.setdefault(phandle, "/".join(stack)) == "/".join(stack)

    def follow(path):
        names = REFERENCES.intersection(run("fdtget", "-p", tree, path).stdout.split())
        cells = {name: run("fdtget", tree, path, name).stdout.split() for name in names}
        return path, {n: [follow(paths[c]) for c in cells[n] if c != "0"] for n in names}

    return follow(run("fdtget", tree, "/__symbols__", "ane").stdout.strip())


@pytest.mark.parametrize("machine", MACHINES)
def test_the_result_is_that_of_a_tree_with_symbols(usr, tmp_path, machine):
    expected = compile_tree(tmp_path / f"symbols/{machine}.dtb", "-@")
    overlay = usr / f"share/ane/overlays/{MACHINES[machine]}-ane.dtbo"
    run("fdtoverlay", "-i", expected, "-o", expected, overlay)
    stock = compile_tree(tmp_path / f"{machine}.dtb")
    original = stock.read_bytes()

    result = tmp_path / "out" / stock.name
    assert run(usr / "bin/ane-overlay", "-o", result.parent, stock).stdout == f"{result}\n"
    assert engine_of(result) == engine_of(expected)
    assert len(engine_of(result)[1]["iommus"]) == 3
    assert stock.read_bytes() == original
    assert run(usr / "bin/ane-overlay", "-o", tmp_path / "again", result).stdout == f"{result}\n"


def test_removing_leaves_no_file(tmp_path):
    environment = os.environ | {"DESTDIR": str(tmp_path)}
    run(ROOT / "tools/packaging/driver/install", env=environment)
    assert list(tmp_path.glob("usr/src/ane-*/dkms.conf"))
    run(ROOT / "tools/packaging/driver/install", "--remove", env=environment)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []


def test_a_directory_gives_every_tree_and_other_chips_unchanged(usr, tmp_path):
    compile_tree(tmp_path / "dtb/apple/t8103-j274.dtb")
    other = compile_tree(tmp_path / f"dtb/apple/{M2}.dtb")
    printed = run(usr / "bin/ane-overlay", "-o", tmp_path / "out", tmp_path / "dtb").stdout
    assert printed.splitlines() == [str(tmp_path / "out/t8103-j274.dtb"), str(other)]


@pytest.mark.parametrize(
    ("edits", "saying"),
    [
        ('/ { npu { compatible = "apple,t8103-ane"; status = "disabled"; }; };', "disabled"),
        ('/ { npu { compatible = "apple,t8103-ane"; reg-names = "dart0"; }; };', "earliest"),
        ("/delete-node/ &ps_ane_sys_cpu;", "ane_sys_cpu"),
        # Debian 12's fdtoverlay gives a node that the overlay also has a new phandle.
        ("&pmgr { base: power-controller@c008 {}; }; / { user = <&base>; };", "renumbers"),
        ('&pmgr { power-controller@c008 { label = "other"; }; };', "would change"),
    ],
)
def test_an_unsuitable_tree_is_refused(usr, tmp_path, edits, saying):
    tree = compile_tree(tmp_path / "t8103-j274.dtb", edits=edits)
    done = run(usr / "bin/ane-overlay", "-o", tmp_path / "out", tree, status=2)
    assert saying in done.stderr and done.stdout == ""
    assert list(tmp_path.glob("out/*")) == []


@pytest.fixture(scope="module")
def m1_pro(tmp_path_factory):
    return compile_tree(tmp_path_factory.mktemp("stock") / "t6000-j314s.dtb")


@pytest.mark.parametrize(
    ("fault", "saying"),
    [
        ("fdtput -t s $4 / model other", "change model of /"),
        pytest.param("fdtput -t s $4 /soc status disabled", "change status of /soc", marks=SLOW),
        pytest.param("fdtput -d $4 /soc ranges", "change ranges of /soc", marks=SLOW),
        ("fdtput -r $4 /timer", "leave out /timer"),
        ("fdtput -c $4 /extra", "add a /extra"),
        ("fdtput -t x $4 pmgr reg 2 8e080000 0 8000", "change reg of"),
        pytest.param("fdtput -t u $4 /soc/npu phandle 1", "the same phandle", marks=SLOW),
        pytest.param(
            r"printf '\1' | dd of=$4 bs=1 seek=31 conv=notrunc", "boot processor", marks=SLOW
        ),
        pytest.param("truncate -s 5000 $4", "truncated", marks=SLOW),
    ],
)
def test_a_merge_that_changes_anything_else_is_refused(usr, m1_pro, tmp_path, fault, saying):
    fault = fault.replace("pmgr", "$(fdtget $4 /__symbols__ pmgr)")
    faulty = tmp_path / "fdtoverlay"
    faulty.write_text(f'#!/bin/sh -e\n{shutil.which("fdtoverlay")} "$@"\n{fault}\n')
    faulty.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = run(usr / "bin/ane-overlay", "-o", tmp_path / "out", m1_pro, status=2, env=environment)
    assert saying in done.stderr and done.stdout == ""
    assert list(tmp_path.glob("out/*")) == []


def test_bad_arguments_are_refused(usr, tmp_path):
    tree = compile_tree(tmp_path / "t8103-j274.dtb")
    original = tree.read_bytes()
    (tmp_path / "short.dtb").write_bytes(original[:1000])
    (tmp_path / "second").mkdir()
    for trees, saying in [
        ([tree], "would replace it"),
        ([tmp_path / "absent.dtb"], "absent.dtb"),
        ([tmp_path / "short.dtb"], "short.dtb"),
        ([tmp_path / "second"], "no device trees"),
        ([tree, shutil.copy(tree, tmp_path / "second")], "the same name"),
    ]:
        done = run(usr / "bin/ane-overlay", "-o", tmp_path, *trees, status=2)
        assert saying in done.stderr and done.stdout == ""
    assert tree.read_bytes() == original
