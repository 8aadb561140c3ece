# SPDX-License-Identifier: MIT
"""What pip calls to build the package: meson-python, with a truer tag and a helpful failure."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import mesonpy
from mesonpy import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

PACKAGE_LIST = Path("tools/setup/packages.txt")
HEADER_SCRIPT = Path("tools/setup/onnxruntime-headers")
BYTES_PER_JOB = 1500 << 20


def advice() -> str:
    rows = [line.split() for line in PACKAGE_LIST.read_text().splitlines()]
    needed = [row for row in rows if row[:1] == ["build"]]
    debian, fedora = (" ".join(row[i] for row in needed if row[i] != "-") for i in (1, 2))
    return (
        "\nThe build failed. If the error above is a missing compiler, library or header, install "
        "these and run pip again.\n\n"
        f"  Debian or Ubuntu:  sudo apt install {debian}\n\n"
        f"  Fedora:            sudo dnf install {fedora}\n"
    )


def job_count() -> str:
    """Ninja's own choice would exhaust a machine with eight cores and 8 GB."""
    fitting = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // BYTES_PER_JOB
    return os.environ.get("ANE_JOBS") or str(max(1, min(fitting, len(os.sched_getaffinity(0)))))


def fetch_plugin_headers(settings: dict[str, Any]) -> None:
    """A user of a Git URL has no checkout to do this in. A failure costs only the plugin."""
    if not re.search("-Donnxruntime(=disabled|_headers=)", str(settings.get("setup-args"))):
        subprocess.run([HEADER_SCRIPT], check=False)


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    settings = {"compile-args": f"-j{job_count()}", **(config_settings or {})}
    fetch_plugin_headers(settings)
    try:
        name = mesonpy.build_wheel(wheel_directory, settings, metadata_directory)
    except SystemExit:
        # A cross build has no use for this machine's libraries.
        if "--cross-file" not in str(settings.get("setup-args")):
            print(advice(), file=sys.stderr)
        raise
    # meson-python takes any native code in a package for an extension of one Python version.
    retag = [sys.executable, "-m", "wheel", "tags", "--remove", "--python-tag=py3"]
    retag += ["--abi-tag=none", str(Path(wheel_directory, name))]
    return subprocess.run(retag, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
