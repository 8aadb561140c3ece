# SPDX-License-Identifier: MIT
"""The Debian packages, built once for each run of the tests."""

import configparser
import os

import pytest
from private_system import System, outside_dependencies, require_debian_12, run

from support.cache import cached_directory
from support.paths import BUILD, ROOT


def build_as_the_main_build(directory):
    """With its flags instead of Debian's, so that ccache has every object."""
    given = configparser.ConfigParser(interpolation=None)
    given.read(BUILD / "meson-private/cmd_line.txt")
    options = [f"-D{name}={value}" for name, value in given["options"].items() if name != "prefix"]
    environment = {f"DEB_{kind}FLAGS_SET": "" for kind in ["C", "CXX", "CPP"]}
    environment |= {"DEB_BUILD_OPTIONS": "hardening=-all", "DPKG_DEB_COMPRESSOR_TYPE": "none"}
    command = [ROOT / "tools/packaging/build-debs", "-o", directory, *options]
    run(*command, env=os.environ | environment, timeout=None)


@pytest.fixture(scope="session")
def debs(tmp_path_factory, worker_id):
    """Each package's file, by the package's name."""
    require_debian_12()
    own = tmp_path_factory.getbasetemp()
    common = own if worker_id == "master" else own.parent
    directory = cached_directory(common / "debs", build_as_the_main_build)
    return {file.name.partition("_")[0]: file for file in sorted(directory.iterdir())}


@pytest.fixture
def debian(debs, tmp_path):
    """Debian 12 with only what the packages depend on, and what a programmer would add."""
    needs = [*outside_dependencies(debs.values()), "g++", "pkgconf"]
    return System(tmp_path, "bookworm", needs)
