# SPDX-License-Identifier: MIT
"""The Python package, as pip builds it from a copy of the working tree."""

import configparser
import json
import os
import shutil
import sys
import zipfile

import numpy as np
import pytest
from private_system import NAMESPACES, require_namespaces, run

from support.cache import cached_directory, key_of
from support.paths import BUILD, CACHE, ROOT
from support.reference import assert_close, run_reference

COMMANDS = ["ane-compile", "ane-dump", "ane-run", "ane-selftest"]
HIDE_TWO = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
SCRIPT = """if True:
    import ctypes, numpy, ane
    numpy.savez("out", **ane.Model("shapes.onnx").run({"image": numpy.load("image.npy")}))
    for path in [ane.shim_path(), ane.onnxruntime.library_path()]:
        ctypes.CDLL(path)
    for path in {line[line.index("/"):] for line in open("/proc/self/maps") if "libane" in line}:
        print(path, end="")
"""


@pytest.fixture(scope="module")
def wheelhouse():
    """Downloaded once. Meson's versions differ in their flags, and so in ccache's entries."""
    meson = json.loads((BUILD / "meson-info/meson-info.json").read_text())["meson_version"]["full"]
    pins = ROOT / "tests/requirements/wheel.txt"
    key = key_of(pins.read_bytes(), f"{meson} {sys.version_info[:2]}".encode())
    download = [sys.executable, "-m", "pip", "download", "-r", pins, f"meson=={meson}", "--dest"]
    return cached_directory(CACHE / "wheelhouse" / key, lambda to: run(*download, to))


@pytest.fixture
def repository(tmp_path):
    """A commit of every file that Git does not ignore."""
    path = tmp_path / "repository"
    run("git", "init", "--quiet", path)
    git = ["git", f"--git-dir={path}/.git", "-c", "user.name=test", "-c", "user.email=test@invalid"]
    run(*git, f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
    run(*git, "commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message=test", cwd=path)
    run(*git, "checkout", "--quiet", ".", cwd=path)
    return path


class Environment:
    """A new virtual environment, whose pip has the wheelhouse and no index."""

    def __init__(self, scratch, wheelhouse):
        self.scratch, self.wheelhouse, self.path = scratch, wheelhouse, scratch / "new venv"
        run(sys.executable, "-m", "venv", "--without-pip", self.path)

    def pip(self, command, *arguments, status=0, **variables):
        pip = [sys.executable, "-m", "pip", "--python", self.path / "bin/python", command]
        offline = ["--no-index", "--find-links", self.wheelhouse, "--no-cache-dir"]
        # pip builds under TMPDIR, in a directory that lies in the sources as the main build does.
        variables |= {"TMPDIR": str(self.scratch), "CCACHE_BASEDIR": str(self.scratch)}
        variables |= {"CCACHE_NOHASHDIR": "1"}
        environment = os.environ | variables
        return run(*pip, *offline, *arguments, env=environment, status=status, timeout=None)

    def alone(self, command, *arguments, status=0):
        """Run an installed command with no checkout, build or network in sight."""
        hidden = [*NAMESPACES, "sh", "-c", HIDE_TWO, "sh", BUILD, ROOT, self.path / "bin" / command]
        variables = {"PATH": "/usr/bin:/bin", "HOME": str(self.scratch), "ANE_DEVICE": "mock"}
        return run(*hidden, *arguments, cwd=self.scratch, env=variables, status=status).stdout


@pytest.fixture
def environment(tmp_path, wheelhouse):
    require_namespaces()
    return Environment(tmp_path, wheelhouse)


def as_the_main_build():
    """Its options instead of meson-python's, so that ccache has every object."""
    given = configparser.ConfigParser(interpolation=None)
    given.read(BUILD / "meson-private/cmd_line.txt")
    options = {"b_ndebug": "false", **given["options"]}
    return [f"--config-settings=setup-args=-D{name}={value}" for name, value in options.items()]


def assert_it_runs_a_network(environment):
    here = environment.scratch
    model = here / "shapes.onnx"
    shutil.copy(ROOT / "tools/example/shapes.onnx", model)
    image = np.random.default_rng(0).random((1, 3, 64, 64), np.float32)
    np.save(here / "image.npy", image)
    expected = run_reference(model, {"image": image})

    loaded = environment.alone("python", "-W", "error", "-c", SCRIPT).splitlines()
    assert_close(dict(np.load(here / "out.npz")), expected, 0.01)
    assert len(loaded) == 4
    assert all(path.startswith(str(environment.path)) for path in loaded)

    environment.alone("ane-compile", model, "-o", "shapes.anep")
    for source in [model, "shapes.anep"]:
        report = json.loads(
            environment.alone("ane-run", source, "-i", "image.npy", "-o.", "--json")
        )
        outputs = {each["name"]: np.load(here / each["file"]) for each in report["outputs"]}
        assert_close(outputs, expected, 0.01)
    environment.alone("ane-run", "absent.onnx", status=2)
    version = environment.alone("python", "-c", "import ane; print(ane.__version__)").strip()
    assert all(version in environment.alone(command, "--version") for command in COMMANDS)


def test_the_wheel(environment, repository, tmp_path):
    environment.pip("wheel", repository, "--no-deps", "-w", tmp_path, *as_the_main_build())
    shutil.rmtree(repository)
    (wheel,) = tmp_path.glob("ane-*-py3-none-linux_*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if ".dist-info/" not in name]
    assert {"ane/py.typed", "ane/__init__.pyi"} <= set(names)
    strays = {name for name in names if not name.startswith("ane/") or name.endswith(".h")}
    assert strays == {"_ane_ort.py", "ane-ort.pth"}

    environment.pip("install", "--no-compile", wheel)
    assert_it_runs_a_network(environment)


@pytest.mark.slow
def test_installing_from_a_git_url(environment, repository):
    environment.pip("install", "--no-compile", f"git+{repository.as_uri()}", *as_the_main_build())
    shutil.rmtree(repository)
    assert_it_runs_a_network(environment)


def test_a_missing_library_names_the_packages_to_install(environment, repository, tmp_path):
    without_libraries = {"PKG_CONFIG_LIBDIR": str(tmp_path), "CMAKE": "false"}
    done = environment.pip("install", repository, status=1, **without_libraries)
    for phrase in ["not found", "apt install", "libeigen3-dev", "dnf install", "eigen3-devel"]:
        assert phrase in done.stdout + done.stderr
