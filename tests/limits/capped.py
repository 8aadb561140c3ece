# SPDX-License-Identifier: MIT
"""Run a command under caps on memory and processor time, which it cannot survive passing."""

import os
import re
import subprocess
from dataclasses import dataclass
from typing import IO

from support.commands import HANG_SECONDS, Argument, Completed, Tool, describe


@dataclass(frozen=True)
class Caps:
    """The time is several times what is needed, and counts no waiting, so load cannot use it up."""

    mebibytes: int = 256
    seconds: int = 5
    stack_kibibytes: int = 8192

    def run(self, tool: Tool, *arguments: Argument, stdin: IO[bytes] | None = None) -> Completed:
        # Each thread's stack counts as data, so the machine's size must not decide their number.
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        caps = [
            f"--data={self.mebibytes << 20}",
            f"--cpu={self.seconds}",
            f"--stack={self.stack_kibibytes << 10}",
            "--core=0",
        ]
        return subprocess.run(
            ["taskset", "-c", cores, "prlimit", *caps, str(tool.path), *map(str, arguments)],
            env={**os.environ, "ANE_DEVICE": "mock"},
            stdin=stdin or subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="backslashreplace",
            timeout=HANG_SECONDS,
            check=False,
        )

    def succeeds(self, tool: Tool, *arguments: Argument) -> str:
        done = self.run(tool, *arguments)
        assert done.returncode == 0, describe(done)[:2000]
        return done.stdout

    def refuses(
        self, tool: Tool, *arguments: Argument, saying: list[str], stdin: IO[bytes] | None = None
    ) -> None:
        """Require exit status 2, and a message that speaks of a limit and holds every phrase."""
        done = self.run(tool, *arguments, stdin=stdin)
        assert done.returncode == 2, describe(done)[:2000]
        cause = re.sub(r"/\S+", "", done.stderr)  # a path holds the test's own name
        for phrase in ["limit", *saying]:
            assert phrase in cause, f"the message lacks {phrase!r}:\n{describe(done)[:2000]}"
