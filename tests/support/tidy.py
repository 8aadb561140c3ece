# SPDX-License-Identifier: MIT
"""Run clang-tidy on sources of the build, skipping those already found clean."""

import argparse
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support.cache import key_of
from support.includes import Compilation, Includes
from support.paths import BUILD, CACHE, ROOT

CLEAN_RESULTS = CACHE / "clang-tidy"
# It passes over system headers, and so takes under half the time of earlier versions.
FASTER_TIDY = "clang-tidy-22"
# That version reports libstdc++'s own uses. The build refuses ours.
NO_DEPRECATIONS = "--extra-arg=-Wno-deprecated-declarations"


@dataclass(frozen=True)
class Verdict:
    findings: str = ""
    from_cache: bool = False


def read_commands() -> dict[Path, list[Compilation]]:
    """Each source's compile commands; a source may be built into several targets."""
    database = BUILD / "compile_commands.json"
    if not database.is_file():
        sys.exit(f"{database} is missing: build first, with tools/quickstart or tests/run")
    commands: dict[Path, list[Compilation]] = {}
    for entry in json.loads(database.read_text()):
        source = (BUILD / entry["file"]).resolve()
        commands.setdefault(source, []).append(Compilation(entry["command"], entry["output"]))
    return commands


def output_of(*command: str | Path) -> bytes:
    return subprocess.run(command, cwd=BUILD, capture_output=True, check=True).stdout


@cache
def tidy_command() -> list[str]:
    """The distribution's usual version decides which checks there are, whichever runs them."""
    _heading, *listed = output_of(
        "clang-tidy", "--list-checks", ROOT / "any.cpp", "--"
    ).splitlines()
    checks = ",".join(["-*", *b" ".join(listed).decode().split()])
    program = FASTER_TIDY if shutil.which(FASTER_TIDY) else "clang-tidy"
    # The flags are GCC's, and not all are known to Clang.
    return [program, "--quiet", f"--checks={checks}", "--extra-arg=-Wno-unknown-warning-option"]


@cache
def tidy_version() -> bytes:
    # The rest of the text names the host's processor.
    lines = output_of(tidy_command()[0], "--version").splitlines()
    return b"".join(line for line in lines if b"version" in line)


@cache
def digest_of(path: str) -> str:
    return key_of(Path(path).read_bytes().replace(bytes(ROOT), b""))


def fingerprint(source: Path, commands: list[Compilation], includes: Includes) -> str:
    """Covers what decides the result, but not where the checkout is."""
    configurations = [folder / ".clang-tidy" for folder in source.parents]
    files = [str(path) for path in configurations if path.is_file()]
    files += [path for command in commands for path in includes.read_by(command)]
    named = sorted((path.removeprefix(str(ROOT)), digest_of(path)) for path in files)
    inputs = repr([tidy_command(), [command.arguments for command in commands], named])
    return key_of(tidy_version(), inputs.replace(str(ROOT), "").encode())


def check(source: Path, commands: list[Compilation], includes: Includes) -> Verdict:
    if not commands:
        return Verdict(f"{source} is not built: list it in a meson.build, or remove it")
    try:
        marker = CLEAN_RESULTS / fingerprint(source, commands, includes)
    except subprocess.CalledProcessError as error:
        return Verdict(f"{source} cannot be preprocessed:\n{error.stderr.decode()}")
    if marker.exists():
        return Verdict(from_cache=True)
    command = [*tidy_command(), NO_DEPRECATIONS, "-p", BUILD, source]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return Verdict(done.stdout or f"{source}: exit status {done.returncode}\n{done.stderr}")
    CLEAN_RESULTS.mkdir(parents=True, exist_ok=True)
    marker.touch()
    return Verdict()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    commands, includes = read_commands(), Includes(BUILD)
    sources = [source.resolve() for source in arguments.sources]
    faulty = cached = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for verdict in pool.map(
            lambda path: check(path, commands.get(path, []), includes), sources
        ):
            cached += verdict.from_cache
            if verdict.findings:
                faulty += 1
                print(verdict.findings, flush=True)
    print(f"{len(sources)} sources: {faulty} with findings, {cached} known to be clean")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())
