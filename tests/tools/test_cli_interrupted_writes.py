# SPDX-License-Identifier: MIT
"""A full disk, or a kill at any step of writing, leaves every file whole."""

import itertools
import signal
import subprocess

import pytest

from support.commands import HANG_SECONDS

OLD = b"old"


@pytest.fixture(params=["ane-compile", "ane-run", "ane-dump"])
def writing(request, ane_compile, ane_run, ane_dump, convolution, tmp_path):
    """A command, and the directory in which it replaces files that now hold OLD."""
    program, folder = tmp_path / "m.anep", tmp_path / "files"
    ane_compile(convolution.path, "-o", program)
    command = {
        "ane-compile": [ane_compile.path, convolution.path, "-o", "m.anep"],
        "ane-run": [ane_run.path, program, "--device", "mock", "-o", ".", "--profile", "trace"],
        "ane-dump": [ane_dump.path, program, "--roofline", "a.svg", "--l2-map", "b.svg"],
    }[request.param]
    folder.mkdir()
    run(command, folder).check_returncode()
    new = {file.name: file.read_bytes() for file in folder.iterdir()}
    return command, folder, new


def run(command, folder):
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=HANG_SECONDS, check=False
    )


def reset(folder, names):
    for file in folder.iterdir():
        file.unlink()
    for name in names:
        (folder / name).write_bytes(OLD)


def is_whole(contents, like):
    """A trace holds measured times, so only the ends of two files can be compared."""
    return contents[:8] == like[:8] and contents[-64:] == like[-64:]


def test_a_full_disk(writing, tmp_path):
    command, folder, new = writing
    reset(folder, new)
    (tmp_path / "disk").mkdir()
    # The disk goes with its namespace, so what is on it is copied out.
    script = f"""
        mount -t tmpfs -o size=1m none disk && cp files/* disk && rm files/* && cd disk || exit 99
        cat /dev/zero > filler 2> /dev/null
        "$@"; status=$?
        rm filler && cp -r . {folder} && exit $status
    """
    done = run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *command], tmp_path
    )
    assert (done.returncode, "No space left" in done.stderr) == (1, True), done.stderr
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == dict.fromkeys(new, OLD)


@pytest.mark.parametrize("calls", ["write", "fsync", "linkat", "/^rename"])
def test_a_kill_at_each_system_call(writing, calls):
    command, folder, new = writing
    for nth in itertools.count(1):
        reset(folder, new)
        kill = ["strace", f"-etrace={calls}", f"-einject={calls}:signal=KILL:when={nth}"]
        done = run([*kill, *command], folder)
        if done.returncode == 0:
            break
        assert done.returncode == -signal.SIGKILL, done.stderr
        for name, wanted in new.items():
            contents = (folder / name).read_bytes()
            assert contents == OLD or is_whole(contents, wanted)
        for draft in folder.glob(".ane-*"):
            assert any(is_whole(draft.read_bytes(), wanted) for wanted in new.values())
    assert nth > len(new)
