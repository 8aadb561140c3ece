# SPDX-License-Identifier: MIT
"""The shared libraries export what their headers declare, and nothing else."""

import re
import subprocess

import pytest

from support.paths import BUILD, ROOT

HEADERS = ROOT / "libane/include/ane"
OLD_HEADER = ROOT / "libane/legacy/include/ane.h"
OLD_VERSION = "LIBANE_LEGACY_1"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def exports_of(library):
    """Each name, with its version or with ""."""
    listing = output_of("nm", "--dynamic", "--defined-only", BUILD / "libane" / library)
    symbols = [line.split()[2] for line in listing.splitlines() if line.split()[1] != "A"]
    return dict(symbol.partition("@@")[::2] for symbol in symbols)


@pytest.mark.parametrize("library", ["libane.so", "libane-compiler.so"])
def test_exports_are_the_declared_functions_and_are_versioned(library):
    headers = [h for h in HEADERS.glob("*.h") if ("compiler" in h.name) == ("compiler" in library)]
    text = "".join(header.read_text() for header in headers)
    declared = set(re.findall(r"^ANE_(?:API|CHECKED) [^(]*?(\w+)\(", text, re.MULTILINE))
    exports = {name: node for name, node in exports_of(library).items() if node != OLD_VERSION}

    assert declared
    assert set(exports) == declared
    assert all(node.startswith("LIBANE") for node in exports.values())


def test_the_earlier_interface_has_a_version_and_names_of_its_own():
    old = OLD_HEADER.read_text()
    declared = set(re.findall(r"^\w[^(\n]* (\w+)\(", old, re.MULTILINE))
    assert "ane_exec" in declared
    assert {
        name for name, node in exports_of("libane.so").items() if node == OLD_VERSION
    } == declared

    present = "".join(header.read_text() for header in HEADERS.iterdir())
    assert not set(re.findall(r"\bane_\w+", old)) & set(re.findall(r"\bane_\w+", present))


def test_the_shim_exports_only_names_of_the_c_library():
    shim = "legacy/libane-shim.so"
    (libc,) = re.findall(r"=> (\S+/libc\.so\S*)", output_of("ldd", BUILD / "libane" / shim))
    known = set(re.findall(r" (\w+)@", output_of("nm", "--dynamic", "--defined-only", libc)))
    assert {"open", "ioctl"} <= set(exports_of(shim)) <= known


def test_only_the_compiler_needs_protobuf():
    assert not re.search("protobuf|onnx", output_of("ldd", BUILD / "libane/libane.so"))
    assert "protobuf" in output_of("ldd", BUILD / "libane/libane-compiler.so")
