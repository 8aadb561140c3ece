# SPDX-License-Identifier: MIT
"""The shared libraries export what their headers declare, and nothing else."""

import re
import subprocess

import pytest

from support.paths import BUILD, ROOT

# The earlier libane's names, kept free so that both interfaces can live in one program.
RESERVED = re.compile(
    r"ane_(init|free|exec|src|dst|send|read|tile|untile|kernel|bind|device_info|set_oracle|nn)(_|$)"
)


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("library", "header"), [("libane.so", "ane.h"), ("libane-compiler.so", "compiler.h")]
)
def test_exports_are_the_declared_functions_and_are_versioned(library, header):
    text = (ROOT / "libane/include/ane" / header).read_text()
    declared = set(re.findall(r"^ANE_(?:API|CHECKED) [^(]*?(\w+)\(", text, re.MULTILINE))
    listing = output_of("nm", "--dynamic", "--defined-only", BUILD / "libane" / library)
    symbols = [line.split()[2] for line in listing.splitlines() if line.split()[1] != "A"]

    assert declared
    assert {symbol.split("@@LIBANE")[0] for symbol in symbols} == declared
    assert all("@@" in symbol for symbol in symbols)
    assert not [name for name in re.findall(r"\bane_\w+", text) if RESERVED.match(name)]


def test_only_the_compiler_needs_protobuf():
    assert not re.search("protobuf|onnx", output_of("ldd", BUILD / "libane/libane.so"))
    assert "protobuf" in output_of("ldd", BUILD / "libane/libane-compiler.so")
