# SPDX-License-Identifier: MIT
"""The device trees of Macs, compiled from Linux's source."""

import functools

from private_system import require_debian_12, run

from support.paths import ROOT

# The source that the emulated machine's kernel is built from.
LINUX_SOURCE = """
    source tools/setup/common.sh
    source tests/qemu/setup/all.sh
    entry=$(cache_entry linux-source-current "$qemu_dir/setup/linux.sh")
    fill "$entry" unpack_linux current >&2
    echo "$entry"
"""


@functools.cache
def linux_source():
    require_debian_12()
    bash = ["bash", "-euo", "pipefail", "-O", "inherit_errexit", "-c"]
    return run(*bash, LINUX_SOURCE, cwd=ROOT).stdout.strip()


@functools.cache
def preprocessed(machine):
    linux = linux_source()
    command = ["cpp", "-nostdinc", "-undef", "-x", "assembler-with-cpp", "-P", f"-I{linux}/include"]
    return run(*command, f"{linux}/arch/arm64/boot/dts/apple/{machine}.dts").stdout


def compile_tree(path, *options, edits=""):
    """The file's name chooses the machine."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = path.with_suffix(".dts")
    text.write_text(preprocessed(path.stem) + edits)
    run("dtc", "-q", *options, "-o", path, text)
    return path
