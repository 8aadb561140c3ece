# SPDX-License-Identifier: MIT
import sys
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("frigate_client")

from frigate_client import PACKAGES, Bridge  # noqa: E402

sys.path.insert(0, str(PACKAGES))


def _bridge():
    # pytest's own folders can be too long for a socket's path.
    with tempfile.TemporaryDirectory() as folder, Bridge(Path(folder)) as made:
        yield made


@pytest.fixture
def bridge():
    """One that has yet to be started."""
    yield from _bridge()


@pytest.fixture(scope="module")
def running():
    for made in _bridge():
        yield made.start()
        made.stop()
