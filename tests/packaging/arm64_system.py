# SPDX-License-Identifier: MIT
"""An emulated arm64 Debian with Python, ONNX Runtime and onnx, as a container image has them."""

import os
import sys
from pathlib import Path

from private_system import NAMESPACES, require_debian_12, require_namespaces, run

from support.cache import cached_directory, key_of
from support.paths import CACHE, ROOT

UNPACK = Path(__file__).with_name("arm64_system.sh")
PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}
PAGE_BYTES = 16384
# Like the M1, this processor has half-precision arithmetic and no SVE.
ENTER = f"""
    set -e
    cd "$1"
    mount --bind "$2" home
    for tree in proc sys; do mount --rbind /$tree $tree; done
    for device in null urandom; do mount --bind /dev/$device dev/$device; done
    mount --bind home/.cpuinfo proc/cpuinfo
    variables=$3
    shift 3
    exec env -i HOME=/home $variables /usr/bin/unshare --root=. --wd=/home \
        /qemu -cpu neoverse-n1 -p {PAGE_BYTES} "$@"
"""
# ONNX Runtime crashes on reading the host's.
CPUINFO = """processor : {}
Features : fp asimd
CPU implementer : 0x41
CPU architecture: 8
CPU variant : 0x4
CPU part : 0xd0c
CPU revision : 1

"""


def pip_install(suite, directory, *arguments):
    """This machine's pip, taking only wheels that Debian 12 on arm64 would."""
    target = ["--target", directory, "--python-version", PYTHONS[suite], "--only-binary=:all:"]
    target += [f"--platform=manylinux_2_{minor}_aarch64" for minor in range(17, 37)]
    target += ["--platform=manylinux2014_aarch64"]
    run(sys.executable, "-m", "pip", "install", "--no-compile", *target, *arguments)


def emulate(root, home, *command, status=0, variables=""):
    (home / ".cpuinfo").write_text("".join(map(CPUINFO.format, range(os.cpu_count()))))
    return run(*NAMESPACES, "sh", "-c", ENTER, "sh", root, home, variables, *command, status=status)


def pins():
    names = ["flatbuffers", "ml_dtypes", "numpy", "onnx", "onnxruntime", "packaging", "protobuf"]
    lines = (ROOT / "tests/requirements/test.txt").read_text().splitlines()
    return [line for line in lines if line.partition("==")[0] in [*names, "typing_extensions"]]


def unpack(suite, directory):
    run(UNPACK, suite, cwd=directory)
    root = directory / "root"
    pip_install(suite, root / f"usr/local/lib/python{PYTHONS[suite]}/dist-packages", *pins())
    # This leaves their bytecode, which is slow to make under emulation.
    imports = "import asyncio, ctypes, json, numpy, onnx, onnxruntime, zipfile"
    emulate(root, root / "home", "/usr/bin/python3", "-c", imports)


class Arm64System:
    """Its pages are 16 KiB. Changes go to `home` alone, which is its working directory."""

    def __init__(self, home, suite):
        require_debian_12()
        require_namespaces()
        key = key_of(UNPACK.read_bytes(), *(pin.encode() for pin in pins()))
        entry = CACHE / "packaging" / f"{suite}-arm64-{key}"
        self.root = cached_directory(entry, lambda directory: unpack(suite, directory)) / "root"
        self.home, self.suite = home, suite
        self.packages = Path(f".local/lib/python{PYTHONS[suite]}/site-packages")

    def install(self, wheel):
        pip_install(self.suite, self.home / self.packages, "--no-index", "--no-deps", wheel)

    def __call__(self, *command, **options):
        """Run an arm64 program, which cannot start another: the kernel knows of no emulator."""
        return emulate(self.root, self.home, *command, **options)

    def python(self, *arguments, **options):
        return self("/usr/bin/python3", "-B", *arguments, **options)
