# SPDX-License-Identifier: MIT
"""A YOLOv8n trained at 320, from notAI.tech's NudeNet."""

import subprocess
import sys
import zipfile
from pathlib import Path

from models.published import DownloadError
from support.cache import cached_directory, key_of
from support.paths import CACHE, ROOT

REQUIREMENTS = ROOT / "tests/requirements/detector.txt"


def _download_into(directory: Path) -> None:
    download = [sys.executable, "-m", "pip", "download", "--no-deps", "-r", str(REQUIREMENTS)]
    done = subprocess.run([*download, "-d", directory], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise DownloadError(f"The trained detector could not be downloaded:\n{done.stderr}")


def trained_detector() -> bytes:
    key = key_of(REQUIREMENTS.read_bytes())
    (wheel,) = cached_directory(CACHE / "models" / f"detector-{key}", _download_into).iterdir()
    with zipfile.ZipFile(wheel) as archive:
        return archive.read("nudenet/320n.onnx")
