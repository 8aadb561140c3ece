# SPDX-License-Identifier: MIT
"""Adds to the record what the present build promises, and takes nothing out of it."""

import sys
import tempfile
from pathlib import Path

from promises.interface import RECORD, breaks, present_facts, recorded_facts
from promises.stored_programs import store_missing

HEADING = "# The binary interfaces. tests/promises/record adds to this list; nothing leaves it.\n"

facts = present_facts()
if broken := breaks(recorded_facts(), facts):
    sys.exit("\n".join(["These changes would break existing programs:", *broken]))
RECORD.write_text(HEADING + "".join(f"{key} = {facts[key]}\n" for key in sorted(facts)))
with tempfile.TemporaryDirectory() as scratch:
    store_missing(Path(scratch))
