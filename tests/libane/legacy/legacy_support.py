# SPDX-License-Identifier: MIT
"""An installed copy of the project, used as a stranger would use it, and programs to run on it."""

import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from support.commands import HANG_SECONDS
from support.paths import BUILD, ROOT
from support.reference import relative_l2

HERE = Path(__file__).parent
STRICT = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]


class Installation:
    def __init__(self, directory):
        self.directory = directory
        root = directory / "root"
        install = ["meson", "install", "-C", BUILD, "--no-rebuild", "--tags", "runtime,devel"]
        subprocess.run([*install, "--quiet", "--destdir", root], check=True)
        (self.shim,) = root.rglob("libane-shim.so")
        (self.python_library,) = root.rglob("libane_python.so")
        (self.old_headers,) = root.rglob("include/libane")
        (self.ane_run,) = root.rglob("bin/ane-run")
        self.libraries = self.shim.parents[1]

    def compile(self, name, *command):
        """Build one of this folder's programs. The command is a compiler and its options."""
        source = self.directory / f"{name}.c"
        source.write_bytes((HERE / source.name).read_bytes())
        program = self.directory / f"{name}-{len(list(self.directory.iterdir()))}"
        self.run(*command[:1], source, *command[1:], *STRICT, "-o", program)
        return program

    def compile_with_library(self, name, compiler, standard):
        includes = [f"-I{self.old_headers}", f"-I{self.old_headers.parent}"]
        linking = [f"-L{self.libraries}", "-lane"]
        return self.compile(name, compiler, standard, "-pedantic", *includes, *linking)

    def run(self, *command, given=b"", status=0, shim=False, **environment):
        """Run in the clean directory, with none of this process's settings. stderr is text."""
        environment = {
            "PATH": os.environ["PATH"],
            "LD_LIBRARY_PATH": self.libraries,
            **({"LD_PRELOAD": self.shim} if shim else {}),
            **environment,
        }
        done = subprocess.run(
            list(map(str, command)),
            input=given,
            cwd=self.directory,
            env={name: str(value) for name, value in environment.items()},
            capture_output=True,
            timeout=HANG_SECONDS,
            check=False,
        )
        done.stderr = done.stderr.decode()
        assert done.returncode == status, f"{command}\n{done.stderr}{done.stdout[:2000]!r}"
        return done

    def python(self, script, *arguments, **options):
        return self.run(sys.executable, "-c", textwrap.dedent(script), *arguments, **options)

    def assert_stands_alone(self, program, library, **options):
        """The loader takes `library` from the installed copy, and nothing from the checkout."""
        loaded = self.run(program, LD_TRACE_LOADED_OBJECTS=1, **options).stdout.decode()
        assert str(library) in loaded
        assert str(BUILD) not in loaded
        assert str(ROOT) not in loaded


@dataclass
class Program:
    """An .anec file, with inputs and with ONNX Runtime's outputs for them."""

    path: Path
    inputs: list[np.ndarray]
    outputs: list[np.ndarray]

    @property
    def given(self):
        return halves(self.inputs)

    def assert_right(self, written):
        sizes = [output.size for output in self.outputs]
        values = np.frombuffer(written, np.float16)
        assert values.size == sum(sizes)
        for got, wanted in zip(np.split(values, np.cumsum(sizes)[:-1]), self.outputs, strict=True):
            assert relative_l2(got, wanted.ravel()) < 0.005


def halves(arrays):
    return b"".join(array.astype(np.float16).tobytes() for array in arrays)
