# SPDX-License-Identifier: MIT
"""Every decoded Apple program loads from every container, and its tasks survive re-encoding."""

import importlib
import struct
import subprocess

import apple_files
import numpy as np
import pytest

from support.paths import BUILD, SHARED

# Without the data, one stand-in case reports why.
CASES = sorted(path.stem for path in SHARED.glob("apple-programs/cases/*.case")) or ["absent"]
HWX_FILES = ["concat", "conv", "gemm", "model", "relu", "sigmoid", "sum"]


@pytest.fixture(scope="module", params=CASES)
def trial(request, shared):
    folder = shared / "apple-programs"
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("check").Trial(folder / f"cases/{request.param}.case")


@pytest.fixture
def load(ane_run, ane_dump, trial, tmp_path):
    """Run and dump a file that holds the trial, whose inputs it calls `names`."""

    def run_and_dump(contents, names):
        # With no extension, only the content can tell the format.
        path = tmp_path / "program"
        path.write_bytes(contents)
        arrays = zip(names, trial.inputs.values(), trial.surfaces()[1:], strict=True)
        result = ane_run.infer(path, {name: x.reshape(place[:4]) for name, x, place in arrays})
        (segment,) = ane_dump.json(path)["entries"][0]["segments"]
        sizes = [task["bytes"] for task in segment["tasks"]]
        assert sizes == [task.size for task in trial.case.tasks]
        return result

    return run_and_dump


def test_every_container_gives_the_same_right_answer(trial, load):
    whole = trial.anec()
    numbers = [str(index) for index in range(len(trial.names))]
    first = load(whole, numbers).output
    assert trial.judged.any()
    assert trial.fault(first) is None

    padded = apple_files.with_padding(apple_files.with_apples_bars(whole, trial))
    by_channel = apple_files.described_by_channel(padded, trial)
    converted = apple_files.with_small_units(apple_files.with_apples_bars(whole, trial), trial)
    output_is_first = trial.output < min(trial.names)
    for container, contents, names, rebound in [
        ("short header", apple_files.with_short_header(whole), numbers, False),
        ("converted", converted, numbers, not output_is_first),
        ("padded, by channel", by_channel, numbers, not output_is_first),
        ("hwx", apple_files.as_compiler_9_hwx(trial), trial.names, False),
    ]:
        result = load(contents, names)
        assert np.array_equal(result.output.view(np.uint16), first.view(np.uint16)), container
        warned = any("calls an input" in warning for warning in result.report["warnings"])
        assert warned == rebound, container


def reencoded(program):
    tool = BUILD / "tests/compiler/program/reencode-tasks"
    done = subprocess.run([tool], input=program, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def test_decoded_tasks_reencode_to_the_same_words(trial):
    assert reencoded(apple_files.as_compiler_9_hwx(trial)) == trial.case.stream()


@pytest.mark.parametrize("name", HWX_FILES)
def test_tasks_of_a_whole_file_reencode_to_the_same_words(shared, name):
    whole = (shared / f"apple-programs/hwx/{name}.hwx").read_bytes()
    section = whole.index(b"__text".ljust(16, b"\0") + b"__TEXT")
    size, offset = struct.unpack_from("<QI", whole, section + 40)
    assert reencoded(whole) == whole[offset : offset + size]
