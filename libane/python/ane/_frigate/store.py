# SPDX-License-Identifier: MIT
"""The models in use, on disk, so that the next process can serve the same clients."""

import hashlib
import os
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

from .._errors import InputError
from .._files import write_whole
from .log import log

_MODELS = "[0-9a-f]" * 64 + ".onnx"
_DRAFTS = ".ane-*"


def default_directory() -> Path:
    try:
        return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "ane/frigate")
    except RuntimeError:
        raise InputError("there is no home directory; give --state-dir") from None


def digest_of(contents: bytes | memoryview) -> str:
    return hashlib.sha256(contents).hexdigest()


class Store:
    """It holds every client's model or none, lest one client be given another's.

    Files are named by their contents alone. A failure here costs only a frame after a restart.
    """

    def __init__(self, directory: Path, endpoint: str) -> None:
        # Each endpoint has its own clients.
        self._directory = directory / digest_of(os.fsencode(endpoint))[:16]

    def load(self) -> dict[str, bytes]:
        try:
            models = {path.stem: path.read_bytes() for path in self._directory.glob(_MODELS)}
        except OSError as error:
            problem = error.strerror
        else:
            if any(digest_of(contents) != digest for digest, contents in models.items()):
                problem = "one is damaged"
            elif models and not os.access(self._directory, os.W_OK):
                problem = "they cannot be replaced, and so may be out of date"
            else:
                return models
        log(f"warning: the models in {self._directory} are ignored: {problem}")
        self.clear()
        return {}

    def save(self, models: Mapping[str, bytes]) -> None:
        try:
            self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            for digest, contents in models.items():
                path = self._directory / f"{digest}.onnx"
                if not path.exists():
                    write_whole(path, memoryview(contents), [])
            self._keep_only(models)
        except OSError as error:
            log(f"warning: cannot keep models in {self._directory}: {error.strerror}")
            self.clear()

    def clear(self) -> None:
        with suppress(OSError):
            self._keep_only(())

    def _keep_only(self, digests: Container[str]) -> None:
        for path in [*self._directory.glob(_MODELS), *self._directory.glob(_DRAFTS)]:
            if path.stem not in digests:
                path.unlink()
