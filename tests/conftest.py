# SPDX-License-Identifier: MIT
"""Fixtures for every Python test. The helpers behind them are in support/.

    done = ane_run(model, "--top", 5)                  # must exit 0; .stdout, .stderr
    report = ane_dump.json(program)                    # adds --json and parses it
    ane_compile.refuses(model, "-o", path, saying=["Conv", "stride"])      # exit 2
    result = ane_run.infer(model, {"x": array}, "--no-host")    # .outputs, .output, .report
    assert_close(result.outputs, run_reference(model, {"x": array}), 0.01)

A model is a path or an onnx.ModelProto, as GraphBuilder makes. The device is the mock.
"""

import os
import sys

import pytest

from support.availability import unavailable
from support.commands import Runner, Tool
from support.paths import SHARED

# Tests import and run scripts from ../shared, which is not ours to write to.
sys.dont_write_bytecode = True
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"


# Session scope lets Hypothesis tests and other session fixtures use the tools.
@pytest.fixture(scope="session")
def ane_run(tmp_path_factory):
    return Runner(tmp_path_factory.mktemp("ane-run"))


@pytest.fixture(scope="session")
def ane_compile(tmp_path_factory):
    return Tool("ane-compile", tmp_path_factory.mktemp("ane-compile"))


@pytest.fixture(scope="session")
def ane_dump(tmp_path_factory):
    return Tool("ane-dump", tmp_path_factory.mktemp("ane-dump"))


@pytest.fixture(scope="session")
def shared():
    """The directory of reference data that sits beside the checkout."""
    if not SHARED.is_dir():
        unavailable(f"the reference data is not at {SHARED}")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def program_cache(tmp_path_factory):
    """Keeps compiled programs out of the user's own cache."""
    directory = tmp_path_factory.mktemp("programs")
    os.environ["ANE_CACHE_DIR"] = str(directory)
    return directory
