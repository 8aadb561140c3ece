# SPDX-License-Identifier: MIT
"""A header that is missed here would let clang-tidy's cache hide a finding."""

import os
import subprocess

import pytest

from support.includes import Compilation, Includes

COMMAND = "cc -MD -MQ main.o -MF main.o.d -o main.o -c main.c"


def headers(folder, command=COMMAND):
    paths = Includes(folder).read_by(Compilation(command, "main.o"))
    return {path.removeprefix(f"{folder}/") for path in paths}


@pytest.fixture
def folder(tmp_path):
    files = {
        "build.ninja": f"rule cc\n command = {COMMAND}\n deps = gcc\n depfile = main.o.d\n"
        "build main.o: cc main.c\n",
        "main.c": '#include "first one.h"\n#include <stdio.h>\n',
        "first one.h": "int first;\n",
        "second.h": "int second;\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (1, 1))
    return tmp_path


def build(folder):
    subprocess.run(["ninja"], cwd=folder, check=True, capture_output=True)


def test_a_current_build_gives_the_compilers_answer_without_running_it(folder):
    asked = headers(folder)
    assert {"main.c", "first one.h", "/usr/include/stdio.h"} <= asked
    build(folder)
    assert headers(folder, command="false") == asked


def test_a_header_included_since_the_build_is_found(folder):
    build(folder)
    assert "second.h" not in headers(folder)
    (folder / "first one.h").write_text('#include "second.h"\n')
    assert "second.h" in headers(folder)


def test_a_header_removed_since_the_build_is_an_error(folder):
    build(folder)
    (folder / "first one.h").unlink()
    with pytest.raises(subprocess.CalledProcessError):
        headers(folder)
