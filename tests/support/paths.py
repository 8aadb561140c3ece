# SPDX-License-Identifier: MIT
"""Where the checkout, the build and the caches are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ANE_BUILD_DIR") or ROOT / "build").resolve()
SHARED = ROOT.parent / "shared"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ane"
