# SPDX-License-Identifier: MIT
"""Usage: python -m fuzz.seeds DIRECTORY TARGET...

Writes the inputs that each fuzzer starts from into DIRECTORY/TARGET.
"""

import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fuzz.model_seeds import onnx_seeds
from fuzz.program_seeds import Programs


def npy_seeds() -> Iterator[bytes]:
    values = np.arange(6).reshape(2, 3)
    arrays = [values.astype(code) for code in ["<f2", ">f4", "f8", "g", "i1", ">u2", "i8", "?"]]
    arrays += [np.asfortranarray(values), np.array(1.5), np.zeros((2, 0)), np.zeros(1, "i4,f4")]
    for index, array in enumerate(arrays):
        file = io.BytesIO()
        np.lib.format.write_array(file, array, version=(1 + index % 3, 0))
        yield file.getvalue()


def main(directory: Path, targets: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        programs = Programs(Path(scratch))
        makers = {
            "anec": programs.anec_seeds,
            "anep": programs.anep_seeds,
            "hwx": programs.hwx_seeds,
            "npy": npy_seeds,
            "onnx": onnx_seeds,
            "validator": programs.validator_seeds,
        }
        for target in targets:
            shutil.rmtree(directory / target, ignore_errors=True)
            (directory / target).mkdir(parents=True)
            for index, seed in enumerate(makers[target]()):
                (directory / target / f"{index:04}").write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
