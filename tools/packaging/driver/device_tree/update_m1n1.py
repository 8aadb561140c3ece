# SPDX-License-Identifier: MIT
"""Asahi's update-m1n1, which joins m1n1, the trees in $DTBS and U-Boot into boot.bin.

Distributions patch it, so what differs between them is read from the script itself.
"""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .errors import MachineError, UnsuitableError

SETTINGS_FILES = [Path("/etc/sysconfig/update-m1n1"), Path("/etc/default/update-m1n1")]
USUAL_IMAGES = [Path("/boot/efi/m1n1/boot.bin"), Path("/boot/m1n1/boot.bin")]


def trees_at(path: Path) -> list[Path]:
    """The trees that update-m1n1 takes a path in $DTBS for."""
    # Fedora links /boot/dtb to a new kernel's directory, and runs update-m1n1, before that exists.
    if path.is_symlink() and not path.exists():
        release = str(path.readlink()).removeprefix("dtb-")
        if (packaged := Path(f"/usr/lib/modules/{release}/dtb")).is_dir():
            path = packaged
    if not path.is_dir():
        return [path]
    return [*sorted(path.glob("apple/t6*.dtb")), *sorted(path.glob("apple/t81*.dtb"))]


@dataclass(frozen=True)
class Choices:
    """What some settings make update-m1n1 do."""

    disabled: bool
    target: str
    dtbs: list[Path]

    def image(self) -> Path | None:
        """boot.bin, unless it is on a partition that only update-m1n1 mounts."""
        places = [Path(self.target)] if self.target else USUAL_IMAGES
        return next(filter(Path.is_file, places), None)


class UpdateM1n1:
    def __init__(self) -> None:
        # A package's script may have a short PATH.
        found = shutil.which("update-m1n1") or shutil.which(
            "update-m1n1", path="/usr/sbin:/usr/bin"
        )
        if not found:
            raise MachineError(
                "update-m1n1 is not installed; it is in update-m1n1 on Fedora, and in "
                "asahi-scripts elsewhere"
            )
        self._path = found
        self._script = Path(found).read_bytes()
        named = [file for file in SETTINGS_FILES if b". " + bytes(file) in self._script]
        if len(named) != 1 or not self._script.startswith(b"#!"):
            raise MachineError(
                f"{found} is not the script that ane-dt knows, which reads either "
                f"{SETTINGS_FILES[0]} or {SETTINGS_FILES[1]}; see ane-overlay(1) for another way"
            )
        self.settings_file = named[0]

    def choices(self, settings: bytes) -> Choices:
        """Runs the settings as update-m1n1 would, and then its default for $DTBS, if it has one."""
        shell = self._script.partition(b"\n")[0][2:].split()
        default = re.search(rb'^: "?\$\{DTBS:=.*', self._script, re.MULTILINE)
        with tempfile.NamedTemporaryFile() as file:
            file.write(settings)
            file.flush()
            lines = [
                b"set -e",
                b'. "$0" >&2',
                default[0] if default else b"",
                rb'printf "%s\0" "${M1N1_UPDATE_DISABLED-}" "${TARGET-}" ${DTBS-}',
            ]
            done = subprocess.run(
                [*shell, "-c", b"\n".join(lines), file.name],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )
        if done.returncode != 0 or not done.stdout:
            said = done.stderr.decode(errors="replace").replace(f"{file.name}: ", "").strip()
            raise UnsuitableError(
                f"{self.settings_file} does not run to its end: {said or 'it exits or fails'}"
            )
        disabled, target, *dtbs = map(os.fsdecode, done.stdout.split(b"\0")[:-1])
        return Choices(bool(disabled), target, list(map(Path, dtbs)))

    def run(self) -> None:
        done = subprocess.run(
            [self._path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            said = " ".join(done.stdout.split()) or f"status {done.returncode}"
            raise MachineError(f"update-m1n1 failed: {said}")
