# SPDX-License-Identifier: MIT
"""Changes a file so that a crash leaves the old contents or the new."""

import os
import shutil
from pathlib import Path


def replace(path: Path, contents: bytes | None) -> None:
    """None deletes it. A link to it stays, and so do its owner, mode and SELinux label."""
    path = path.resolve()
    if contents is None:
        path.unlink(missing_ok=True)
        return
    if path.exists() and path.read_bytes() == contents:
        return
    unfinished = path.with_name(f".{path.name}.ane-dt")
    try:
        with unfinished.open("wb") as file:
            if path.exists():
                status = path.stat()
                os.chown(unfinished, status.st_uid, status.st_gid)
                shutil.copystat(path, unfinished)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if unfinished.is_file():
            unfinished.unlink()
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)
