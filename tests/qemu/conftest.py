# SPDX-License-Identifier: MIT
"""Fixtures that boot the guest. Every boot ends with the module unloaded and the log checked.

guest = boot(soc="t6000")                       # a machine of the test's own; see Setup
def test_something(guest): ...                  # the default machine, shared within a file
"""

from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from qemu.harness import images
from qemu.harness.guest import running
from qemu.harness.machine import Setup
from support.paths import ROOT


@pytest.fixture(scope="session", autouse=True)
def built():
    if not (images.module_build() / "ane.ko").exists():
        pytest.exit(f"the guest {images.GUEST} is not built: run tests/qemu/build", 1)


@pytest.fixture(scope="session")
def compile_network(tmp_path_factory, ane_compile, ane_run):
    def files_for(model, values):
        """The compiled network, its input, and its output on the host's mock."""
        folder = tmp_path_factory.mktemp("network")
        files = {name: folder / name for name in ["network.anep", "input.npy"]}
        np.save(files["input.npy"], values)
        ane_compile(model, "--no-host", "-o", files["network.anep"])
        ane_run(files["network.anep"], "-i", files["input.npy"], "-o", folder / "out")
        (files["expected.npy"],) = (folder / "out").iterdir()
        return files

    return files_for


@pytest.fixture(scope="session")
def network_files(compile_network):
    """Those of the example network."""
    model = ROOT / "tools/example/shapes.onnx"
    values = np.random.default_rng(3).standard_normal((1, 3, 64, 64), "f4")
    return {"network.onnx": model, **compile_network(model, values)}


@pytest.fixture(scope="session")
def checked_guest(tmp_path_factory, network_files):
    @contextmanager
    def start(parameters="", files=None, **setup):
        """`parameters` are the module's; None leaves it unloaded."""
        everything = Setup(files={**network_files, **(files or {})}, **setup)
        with running(tmp_path_factory.mktemp("guest"), everything) as guest:
            if parameters is not None:
                guest.load(parameters)
            yield guest
            guest.unload()
            guest.log_is_clean()

    return start


@pytest.fixture
def boot(checked_guest):
    with ExitStack() as guests:
        yield lambda *args, **kwargs: guests.enter_context(checked_guest(*args, **kwargs))


@pytest.fixture(scope="module")
def guest(checked_guest):
    with checked_guest(cpus=2) as shared_guest:
        yield shared_guest
