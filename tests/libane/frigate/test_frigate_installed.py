# SPDX-License-Identifier: MIT
"""The command, the unit and the page that Meson installs."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from support.availability import unavailable
from support.paths import BUILD


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """By name, the bridge's files and the package's, each in its place under a staging folder."""
    stage, files = tmp_path_factory.mktemp("stage"), {}
    places = json.loads((BUILD / "meson-info/intro-installed.json").read_text())
    for source, place in places.items():
        if re.search(r"ane-frigate|-packages/ane/", place):
            files[place.rpartition("/")[2]] = copy = stage / place.lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)
    return stage, files


def test_the_command_finds_its_package_and_the_page_has_its_options(staged):
    _, files = staged
    usage = run(sys.executable, "-I", files["ane-frigate"], "--help")
    assert run("mandoc", "-T", "lint", "-W", "warning", files["ane-frigate.1"]) == ""
    page = re.sub(".\b", "", run("mandoc", "-T", "ascii", files["ane-frigate.1"]))
    options = set(re.findall(r"--[a-z-]+", usage))
    assert set(re.findall(r"--[a-z-]+", page)) == options
    assert set(re.findall(r"--[a-z-]+", files["ane-frigate.service"].read_text())) < options


def test_systemd_accepts_the_unit(staged, tmp_path):
    if not shutil.which("systemd-analyze"):
        unavailable("systemd-analyze is missing")
    stage, files = staged
    unit = tmp_path / "ane-frigate.service"
    unit.write_text(files[unit.name].read_text().replace("ExecStart=", f"ExecStart={stage}"))
    assert run("systemd-analyze", "verify", "--man=no", unit) == ""
    # At most 2 on its scale of exposure, which goes to 10.
    run("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)
