# SPDX-License-Identifier: MIT
"""Makes `import ane` find the build tree's package, here and in child processes."""

import subprocess
import sys

import onnx
import pytest

from support.commands import HANG_SECONDS
from support.graph_builder import GraphBuilder
from support.paths import BUILD

PACKAGES = BUILD / "libane" / "python"
sys.path.insert(0, str(PACKAGES))


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    monkeypatch.setenv("ANE_DEVICE", "mock")
    monkeypatch.setenv("ANE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(PACKAGES))


@pytest.fixture
def python(tmp_path):
    """Run a script in a new interpreter, which must end cleanly, and give what it prints."""

    def run(script, *arguments):
        done = subprocess.run(
            [sys.executable, "-W", "error", "-c", script, *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run


@pytest.fixture
def network(tmp_path):
    """The file of a convolution, from x0 of [1, 3, 8, 8] to two outputs."""
    g = GraphBuilder(seed=1)
    y = g.Conv(g.input(1, 3, 8, 8), g.weights(5, 3, 3, 3))
    path = tmp_path / "réseau 1.onnx"
    onnx.save(g.model(g.Sigmoid(y), g.Relu(y)), path)
    return path
