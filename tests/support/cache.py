# SPDX-License-Identifier: MIT
"""Results kept outside the checkout, named by everything that went into them."""

import fcntl
import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path


def key_of(*inputs: bytes) -> str:
    digest = hashlib.sha256()
    for part in inputs:
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()[:32]


def cached_directory(path: Path, fill: Callable[[Path], None]) -> Path:
    """Make the directory once. It appears whole or not at all, however many processes ask."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f"{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.is_dir():
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                unfinished = Path(scratch) / path.name
                unfinished.mkdir()
                fill(unfinished)
                unfinished.rename(path)
    return path
