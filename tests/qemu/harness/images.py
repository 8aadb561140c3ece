# SPDX-License-Identifier: MIT
"""What tests/qemu/build made, and the device tree and initramfs of one boot."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from support.paths import BUILD, ROOT

BUILT = BUILD / "guest"
QEMU = BUILT / "qemu-system-aarch64"
GUEST = os.environ.get("ANE_GUEST", "current-debug")
MACHINE = ["-M", "ane-virt,gic-version=3", "-cpu", "neoverse-n1", "-m", "512M"]
PREPROCESS = ["cpp", "-nostdinc", "-undef", "-x", "assembler-with-cpp", "-P"]
# The guest has no driver for these, and each would slow its boot.
UNUSED_NODES = ("flash", "fw-cfg", "gpio-keys", "pcie", "pl061", "platform-bus", "virtio_mmio")
HEADLESS = ["-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"]


def kernel_build(guest: str = GUEST) -> Path:
    return BUILT / guest / "linux"


def module_build(guest: str = GUEST) -> Path:
    return BUILT / guest / "kernel"


def output_of(*command: str | Path, stdin: bytes = b"", cwd: Path | None = None) -> bytes:
    done = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, check=False)
    assert done.returncode == 0, f"{command}\n{done.stderr.decode(errors='replace')}"
    return done.stdout


def device_tree(folder: Path, guest: str, soc: str, cpus: int, edits: str) -> Path:
    """QEMU's own tree, the board, the shipped overlay, and then an overlay made of `edits`."""
    tree = folder / "tree.dtb"
    output_of(QEMU, *MACHINE, *HEADLESS, "-smp", str(cpus), "-M", f"dumpdtb={tree}")
    nodes = output_of("fdtget", "--list", tree, "/").decode().split()
    output_of("fdtput", "--remove", tree, *(f"/{n}" for n in nodes if n.startswith(UNUSED_NODES)))
    source = output_of("dtc", "-q", "-I", "dtb", "-O", "dts", tree)
    source += output_of(*PREPROCESS, f"-D{soc.upper()}", ROOT / "tests/qemu/guest/board.dtsi")
    output_of("dtc", "-q", "-@", "-o", tree, stdin=source)

    overlays = [module_build(guest) / f"dts/{soc}-ane.dtbo"]
    if edits:
        overlays.append(folder / "edits.dtbo")
        output_of("dtc", "-q", "-o", overlays[-1], stdin=f"/dts-v1/; /plugin/; {edits}".encode())
    output_of("fdtoverlay", "-i", tree, "-o", tree, *overlays)
    return tree


def initramfs(folder: Path, guest: str, files: Mapping[str, Path]) -> Path:
    """The programs, with the module and `files` in the root directory."""
    extras = {"ane.ko": module_build(guest) / "ane.ko", **files}
    for name, path in extras.items():
        (folder / name).symlink_to(path)
    listing = "\n".join(extras).encode()
    archive = output_of("cpio", "-oL", "-H", "newc", "-R", "0:0", stdin=listing, cwd=folder)
    image = folder / "initramfs.cpio"
    image.write_bytes((BUILT / "programs.cpio").read_bytes() + archive)
    return image
