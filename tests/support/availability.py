# SPDX-License-Identifier: MIT
"""What happens to a test whose outside data is absent."""

import os
from typing import NoReturn

import pytest


def unavailable(reason: str) -> NoReturn:
    """Skip the test, except in CI, where a skip would hide a hole in the coverage."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
