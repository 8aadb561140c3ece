# SPDX-License-Identifier: MIT
"""The kernel's own checkers, and the build as a user meets it. tests/qemu/build applies W=1."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from qemu.harness import images
from support.paths import ROOT

KERNEL = ROOT / "kernel"
BINDING = KERNEL / "bindings/apple,ane.yaml"
LINUX = (images.kernel_build() / "source").resolve()
CROSS = ["ARCH=arm64", "CROSS_COMPILE=aarch64-linux-gnu-"]


def complaints(*command, cwd=None):
    """All that a checker prints, which is nothing if it is content."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr + (f"exit status {done.returncode}" if done.returncode else "")


def driver_files(*patterns):
    """userspace/ only stands in for the kernel's headers."""
    found = (path for pattern in patterns for path in KERNEL.rglob(pattern))
    return sorted(path for path in found if "userspace" not in path.parts)


def make(folder, *arguments):
    kernel = images.kernel_build().resolve()
    return complaints("make", "-s", "-C", folder, f"KDIR={kernel}", *CROSS, *arguments)


@pytest.fixture(scope="module")
def tree_with_binding(tmp_path_factory):
    """Enough of Linux's tree for checkpatch, as it would be with the driver in it."""
    tree = tmp_path_factory.mktemp("linux")
    for entry in LINUX.iterdir():
        if entry.name != "Documentation":
            (tree / entry.name).symlink_to(entry)
    theirs, bindings = (root / "Documentation/devicetree/bindings" for root in (LINUX, tree))
    bindings.mkdir(parents=True)
    apple = [theirs / "iommu/apple,dart.yaml", theirs / "power/apple,pmgr-pwrstate.yaml"]
    for path in [theirs / "vendor-prefixes.yaml", *apple, BINDING]:
        shutil.copy(path, bindings)
    return tree


def test_checkpatch_strict(tree_with_binding):
    files = driver_files("*.[ch]", "*.dts[io]", "*.yaml", "Kconfig", "Kbuild")
    options = [f"--root={tree_with_binding}", "--strict", "--quiet", "--terse", "--no-summary"]
    checkpatch = LINUX / "scripts/checkpatch.pl"
    assert complaints(checkpatch, *options, "--file", *files, cwd=tree_with_binding) == ""


def test_kernel_doc():
    checker = LINUX / "scripts/kernel-doc"
    assert complaints(checker, "-none", *driver_files("*.[ch]")) == ""


def test_sparse():
    options = ["C=2", f"CHECK={images.BUILT / 'sparse'}", "W=1", "KCFLAGS=-Werror"]
    assert make(images.module_build(), *options, "modules") == ""


def test_a_missing_kernel_option_is_named_in_one_line(tmp_path):
    printed = make(shutil.copytree(KERNEL, tmp_path / "kernel"), "CONFIG_DRM_ACCEL=", "modules")
    *lines, status = (line for line in printed.splitlines() if not line.startswith("make"))
    assert status == "exit status 2"
    assert len(lines) == 1 and "needs a kernel with CONFIG_DRM_ACCEL." in lines[0]


@pytest.mark.parametrize(
    ("machine", "overlay"),
    [
        ("t8103-j274", "t8103"),
        ("t6000-j314s", "t6000"),
        ("t6001-j375c", "t6000"),
        ("t6002-j375d", "t6002"),
    ],
)
def test_an_overlay_applies_to_linuxs_tree_and_meets_the_binding(tmp_path, machine, overlay):
    tree, schemas = tmp_path / "machine.dtb", tmp_path / "devicetree/bindings/npu"
    source = LINUX / f"arch/arm64/boot/dts/apple/{machine}.dts"
    text = images.output_of(*images.PREPROCESS, f"-I{LINUX / 'include'}", source)
    images.output_of("dtc", "-q", "-@", "-o", tree, stdin=text)
    overlay = images.module_build() / f"dts/{overlay}-ane.dtbo"
    images.output_of("fdtoverlay", "-i", tree, "-o", tree, overlay)

    schemas.mkdir(parents=True)
    shutil.copy(BINDING, schemas)
    assert complaints("dt-doc-validate", "-u", schemas.parent, schemas) == ""
    check = ["dt-validate", "--limit=apple,ane", "--schema", schemas.parent, tree]
    assert complaints(*check) == ""

    # The binding is really being applied to the node.
    node = images.output_of("fdtget", tree, "/__symbols__", "ane").decode().strip()
    images.output_of("fdtput", "-d", tree, node, "iommus")
    assert "'iommus' is a required property" in complaints(*check)


def test_clang_tidy_on_the_qemu_device():
    commands = json.loads((images.BUILT / "compile_commands.json").read_text())
    device = ROOT / "tests/qemu/device"
    for source in sorted((device / "hw").glob("*.c")):
        (entry,) = (entry for entry in commands if entry["file"].endswith(f"hw/ane/{source.name}"))
        flags = shlex.split(entry["command"].partition(" -MD ")[0])[1:]
        tidy = ["clang-tidy", "--quiet", source, "--", *flags, "-w", f"-I{device}"]
        printed = complaints(*tidy, cwd=Path(entry["directory"]))
        assert "exit status" not in printed, printed
