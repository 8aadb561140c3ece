# SPDX-License-Identifier: MIT
"""Bad input gets exit 2 and a message that names the file and the cause, and damages nothing."""

import os
import resource
import subprocess

import numpy as np
import onnx
import pytest

from support.graph_builder import GraphBuilder

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"


@pytest.fixture(params=["ane-run", "ane-compile"])
def refuses_model(request, ane_run, ane_compile, tmp_path):
    def check(model, *saying):
        tool = ane_run if request.param == "ane-run" else ane_compile
        tool.refuses(model, "-o", tmp_path / "result", saying=[str(model), *saying])
        assert not (tmp_path / "result").exists()

    return check


def test_missing_model(refuses_model, tmp_path):
    refuses_model(tmp_path / "absent.onnx", "No such file")
    refuses_model(tmp_path, "Is a directory")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(b"", "empty"), (LFS_POINTER, "git lfs pull"), (b"<html>Not found</html>", "ONNX")],
)
def test_file_that_is_no_model(refuses_model, tmp_path, contents, cause):
    (tmp_path / "m.onnx").write_bytes(contents)
    refuses_model(tmp_path / "m.onnx", cause)


def test_truncated_model(refuses_model, convolution, tmp_path):
    (tmp_path / "m.onnx").write_bytes(convolution.path.read_bytes()[:300])
    refuses_model(tmp_path / "m.onnx", "truncated")


def test_unsupported_operator(refuses_model, tmp_path):
    g = GraphBuilder()
    onnx.save(g.model(g.Frobnicate(g.input(4), name="odd")), tmp_path / "m.onnx")
    refuses_model(tmp_path / "m.onnx", "odd", "Frobnicate")


def test_missing_external_data(refuses_model, convolution, tmp_path):
    model, data = tmp_path / "m.onnx", "weights.bin"
    proto = onnx.load(convolution.path)
    onnx.save(proto, model, save_as_external_data=True, location=data, size_threshold=0)
    (tmp_path / data).unlink()
    refuses_model(model, data)


@pytest.mark.parametrize("suffix", ["anep", "anec"])
def test_truncated_program(ane_run, ane_compile, ane_dump, convolution, tmp_path, suffix):
    program = tmp_path / f"m.{suffix}"
    ane_compile(convolution.path, "-o", program)
    program.write_bytes(program.read_bytes()[:-1])
    for tool in ane_run, ane_dump:
        tool.refuses(program, saying=[str(program), "truncated"])


def test_changed_byte(ane_run, ane_compile, convolution, tmp_path):
    program = tmp_path / "m.anep"
    ane_compile(convolution.path, "-o", program)
    contents = bytearray(program.read_bytes())
    contents[-16384] ^= 1
    program.write_bytes(contents)
    ane_run.refuses(program, saying=[str(program), "checksum"])


def test_file_of_the_wrong_kind(ane_run, ane_compile, ane_dump, convolution, tmp_path):
    program = tmp_path / "m.anep"
    ane_compile(convolution.path, "-o", program)
    ane_compile.refuses(program, "-o", tmp_path / "again", saying="compiled program")
    ane_run.refuses(program, "--compare", saying="needs the ONNX model")
    ane_dump.refuses(convolution.path, saying="ane-compile")


@pytest.mark.parametrize(
    ("array", "causes"),
    [
        (np.zeros((1, 5, 7, 3)), ["[1,5,7,3]", "[1,3,5,7]", "'x'"]),
        (np.zeros((2, 3, 5, 7)), ["[2,3,5,7]", "[1,3,5,7]"]),
        (np.zeros(105), ["[105]", "[1,3,5,7]"]),
        (np.zeros((1, 3, 5, 7), np.complex64), ["c8", "float"]),
        (np.zeros(3, "f4,i4"), ["structured"]),
    ],
)
def test_wrong_array(ane_run, convolution, tmp_path, array, causes):
    np.save(tmp_path / "x.npy", array)
    ane_run.refuses(convolution.path, "-i", tmp_path / "x.npy", saying=["x.npy", *causes])


def test_damaged_input_file(ane_run, convolution, tmp_path):
    path = tmp_path / "x.npy"
    ane_run.refuses(convolution.path, "-i", path, saying=["x.npy", "No such file"])
    np.save(path, convolution.inputs["x"])
    whole = path.read_bytes()
    for contents, cause in [
        (b"", "empty"),
        (LFS_POINTER, "LFS"),
        (whole[:4], "truncated"),
        (whole[:40], "truncated"),
        (whole[:-1], "truncated"),
        (whole.replace(b"(1, 3", b"(?, 3"), "header"),
        (b"1, 2, 3\n", "not an .npy"),
    ]:
        path.write_bytes(contents)
        ane_run.refuses(convolution.path, "-i", path, saying=["x.npy", cause])


def test_inputs_that_do_not_match_the_model(ane_run, mixed):
    x = ane_run.input_options({"x": mixed.inputs["x"]})
    file = x[1].removeprefix("x=")
    ane_run.refuses(mixed.path, *x, saying=["'columns'", "missing"])
    ane_run.refuses(mixed.path, *x, *x, saying="twice")
    ane_run.refuses(mixed.path, "-i", file, saying=["NAME=", "'x', 'columns'"])
    ane_run.refuses(mixed.path, "-i", f"z={file}", saying=["no input 'z'", "'x', 'columns'"])
    unfit = [([0.5, 1, 2], "cannot hold"), (np.uint64([0, 1, 2**63 + 5]), "cannot hold")]
    for columns, cause in [*unfit, ([0, 1, 99], "pick")]:
        options = ane_run.input_options({"columns": np.array(columns)})
        ane_run.refuses(mixed.path, *x, *options, saying=cause)


def test_no_host(ane_run, ane_compile, mixed, tmp_path):
    program = tmp_path / "m.anep"
    ane_compile.refuses(mixed.path, "--no-host", "-o", program, saying=["pick", "Gather"])
    ane_compile.refuses(mixed.path, "--format", "anec", "-o", program, saying=["pick", "host"])
    ane_compile(mixed.path, "-o", program)
    for model in mixed.path, program:
        ane_run.refuses(model, "--no-host", saying=["pick", "Gather"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--bogus"], "--bogus"),
        (["--repeat", "0"], "--repeat"),
        (["--threads", "-1"], "--threads"),
        (["--top", "3"], "[1,4,3,5]"),
        (["--shape", "x=1x3xbig"], "not a shape"),
        (["--shape", "x=1x3x9x9"], "[1,3,9,9]"),
        (["--shape", "y=1"], "no input 'y'"),
        (["--state", "x"], "INPUT=OUTPUT"),
        (["--state", "x=nowhere"], "no output 'nowhere'"),
        (["--state", "past*=present*"], "no input matches"),
        (["--state", "x*=y"], "one * on each side"),
        (["--dump", "link"], "import, fuse"),
        (["--device", "gpu"], "auto, mock"),
    ],
)
def test_bad_option(ane_run, convolution, options, cause):
    ane_run.refuses(convolution.path, *options, saying=cause)


def test_a_missing_device_is_a_system_failure(ane_run, convolution, tmp_path):
    node = tmp_path / "accel0"
    ane_run.refuses(convolution.path, "--device", node, saying=[str(node), "No such"], status=1)


def test_unusable_output_path(ane_run, ane_compile, convolution, tmp_path):
    model = convolution.path
    before = model.read_bytes()
    ane_compile.refuses(model, "-o", tmp_path / "absent/m.anep", saying="absent/m.anep")
    ane_compile.refuses(model, "-o", model, saying="replace the model")
    ane_run.refuses(model, "-o", model, saying="directory")
    assert model.read_bytes() == before


def test_a_failed_write_leaves_the_old_file(ane_compile, convolution, tmp_path):
    program = tmp_path / "m.anep"
    program.write_bytes(b"old")
    done = subprocess.run(
        [ane_compile.path, convolution.path, "-o", program],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, "m.anep" in done.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == [program]
    assert program.read_bytes() == b"old"


def test_a_closed_pipe_is_no_signal(ane_run, convolution):
    reader, writer = os.pipe()
    os.close(reader)
    command = [ane_run.path, convolution.path, "--device", "mock"]
    assert subprocess.run(command, stdout=writer, check=False).returncode == 1
    os.close(writer)
