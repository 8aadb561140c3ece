# SPDX-License-Identifier: MIT
"""Reads a model's file, and writes a program's."""

import mmap
import os
import secrets
import stat
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from . import _abi
from ._errors import InputError
from ._library import runtime

Location = str | os.PathLike[str]
Contents = bytes | bytearray | memoryview


class ModelFile:
    """The bytes of a model or a program, from a path or from the caller."""

    def __init__(self, source: Location | Contents) -> None:
        self.path = b""
        self.can_reopen = False
        contents: Contents | mmap.mmap
        if isinstance(source, bytes | bytearray | memoryview):
            contents = source if isinstance(source, bytes) else bytes(source)
        elif isinstance(source, str | os.PathLike):
            self.path = os.fsencode(source)
            with Path(os.fsdecode(source)).open("rb") as file:
                status = os.fstat(file.fileno())
                self.can_reopen = stat.S_ISREG(status.st_mode) and status.st_size > 0
                contents = (
                    mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
                    if self.can_reopen
                    else file.read()
                )
        else:
            raise TypeError(f"a model is a path or a file's bytes, not {type(source).__name__}")
        self.bytes = np.frombuffer(contents, np.uint8)
        self.format: int = runtime().ane_program_identify(self.bytes.ctypes.data, self.bytes.size)

    @property
    def is_compiled(self) -> bool:
        return self.format != _abi.ANE_FILE_UNKNOWN


def write_whole(path: Path, contents: memoryview, sources: Iterable[Path]) -> None:
    """A failure leaves no partial file, and does not damage an existing one."""
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in sources):
            raise InputError(f"{path} holds the model itself; save under another name")
        if not path.is_file():
            raise InputError(f"{path} is not a regular file; save under another name")
    target = path.resolve()
    draft = target.with_name(f".ane-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
