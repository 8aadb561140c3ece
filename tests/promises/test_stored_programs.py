# SPDX-License-Identifier: MIT
"""Programs that earlier compilers wrote still load and give the same results.

No file in programs/ is ever made again.
"""

import re

import numpy as np
import pytest

from promises.stored_programs import FOLDER, version_of
from support.paths import ROOT

PROGRAMS = sorted(FOLDER.glob("*.anep"))
WITH_RESULTS = sorted(FOLDER.glob("version-*-*.anep"))


def test_the_first_program(ane_run):
    """It is relu(w2 . (w1 . x)[..., columns] - 1)."""
    w1, w2 = np.array([[1, 2], [3, -4]]), np.array([[2, 1]])
    x, columns = np.arange(8).reshape(1, 2, 1, 4) - 3, np.array([3, 0, 1])
    result = ane_run.infer(FOLDER / "version-1.anep", {"x": x, "columns": columns})
    expected = np.maximum(w2 @ (w1 @ x[0, :, 0])[:, columns] - 1, 0)
    assert result.output.tolist() == [[expected.tolist()]]
    assert (result.report["submits"], len(result.report["host_nodes"])) == (2, 1)


@pytest.mark.parametrize("program", WITH_RESULTS, ids=lambda path: path.stem)
def test_a_program_gives_what_it_gave(ane_run, program):
    result = ane_run.infer(program, np.load(program.with_suffix(".inputs.npz")))
    expected = np.load(program.with_suffix(".outputs.npz"))
    assert list(result.outputs) == list(expected)
    # The mock is exact. The host's fp32 sums and functions may differ from processor to processor.
    slack = 0 if result.report["tasks"] else 1e-6
    for name, output in result.outputs.items():
        np.testing.assert_allclose(output, expected[name], slack, slack, err_msg=name, strict=True)


def test_every_format_version_is_stored():
    reader = (ROOT / "compiler/program/anep.cpp").read_text()
    (newest,) = re.findall(r"newest_version = (\d+);", reader)
    assert set(map(version_of, WITH_RESULTS)) == set(range(1, int(newest) + 1))


def test_every_host_operation_is_stored(ane_dump):
    names = (ROOT / "compiler/graph/names.hpp").read_text()
    (listed,) = re.findall(r"operation_names = \{(.*?)}", names, re.DOTALL)
    stored = {
        node["operation"]
        for program in PROGRAMS
        for entry in ane_dump.json(program)["entries"]
        for segment in entry["segments"]
        for node in segment.get("nodes", [])
    }
    assert stored == set(re.findall(r'"(\w+)"', listed))
