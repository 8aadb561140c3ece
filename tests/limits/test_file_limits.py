# SPDX-License-Identifier: MIT
"""Files of each kind that are too large, or that declare too much. The large ones are sparse."""

import io
import os
import struct
import subprocess
import zlib

import numpy as np
import onnx
import pytest
from PIL import Image

from limits.capped import Caps
from support.program_files import PAGE, edit_manifest
from support.text_models import listed, model, ones, repeat

QUICK = Caps()


@pytest.fixture
def save(tmp_path):
    def saved(contents, name="model.onnx", size=None):
        path = tmp_path / name
        is_bytes = isinstance(contents, bytes)
        path.write_bytes(contents if is_bytes else contents.SerializeToString())
        if size:
            os.truncate(path, size)
        return path

    return saved


@pytest.fixture
def relu(save):
    return save(model("float[1,3,8,8] x", "y = Relu (x)"))


def compiled(ane_compile, source, kind="anep"):
    program = source.with_suffix(f".{kind}")
    QUICK.succeeds(ane_compile, source, "-o", program, "--format", kind)
    return program


def field(number, contents):
    """A length-delimited field of a protobuf message."""
    length, size = bytearray(), len(contents)
    while size >= 128:
        length.append(size % 128 + 128)
        size //= 128
    return bytes([number * 8 + 2, *length, size]) + contents


def test_onnx_file(ane_run, relu):
    os.truncate(relu, 2**31)
    QUICK.refuses(ane_run, relu, saying=["2 GiB", "external data"])


@pytest.mark.parametrize(
    ("number", "count", "saying"), [(1, 2**20, "too many nodes:"), (5, 2**23, "tensors")]
)
def test_parts_of_a_graph(ane_run, save, relu, number, count, saying):
    """Empty nodes or initializers take two bytes each, and hundreds once they are parsed."""
    source = save(relu.read_bytes() + field(7, field(number, b"") * count))
    QUICK.refuses(ane_run, source, saying=[saying, str(count)])


def test_initializer_without_its_data(ane_run, save):
    built = model("float[1] x", "y = Add (x, w)")
    built.graph.initializer.add(name="w", data_type=onnx.TensorProto.FLOAT, dims=[2**20, 2**20])
    QUICK.refuses(ane_run, save(built), saying=["tensor 'w'", str(2**30)])


def test_one_data_file_counts_once(ane_compile, save, tmp_path):
    """However many tensors lie in it, and by whatever names they know it. Holes do not count."""
    save(b"x" * 2**21, "data", 2**36)
    built = model("", ones("a", 4096, 4096) + "y = MatMul (a, a)")
    for index in range(100):
        tensor = built.graph.initializer.add(name=f"w{index}", data_location="EXTERNAL")
        tensor.external_data.add(key="location", value="./" * index + "data")
    source = save(built)
    steps = 2**31 + 512 * (source.stat().st_size + 2**21)
    QUICK.refuses(ane_compile, source, "-o", tmp_path / "out", saying=[f" {steps} steps"])


@pytest.mark.parametrize("kind", ["anep", "anec"])
def test_program_file(ane_compile, ane_run, ane_dump, relu, kind):
    program = compiled(ane_compile, relu, kind)
    os.truncate(program, 2**34 + PAGE)
    for tool in [ane_run, ane_dump]:
        QUICK.refuses(tool, program, saying=["16 GiB"])


def test_hwx_file(ane_run, save):
    program = save(struct.pack("<I", 0xBEEFFACE), "program.hwx", 2**34 + PAGE)
    QUICK.refuses(ane_run, program, saying=["16 GiB"])


def test_buffers_of_an_anec_file(ane_compile, ane_run, relu):
    program = compiled(ane_compile, relu, "anec")
    contents = bytearray(program.read_bytes())
    struct.pack_into("<2I", contents, 0x28 + 4 * 4, 2**31 // PAGE, 2**31 // PAGE)
    program.write_bytes(contents)
    QUICK.refuses(ane_run, program, saying=["3.5 GiB"])


# The size 1025 stands out in a manifest, and takes as many bytes there as 32768.
@pytest.mark.parametrize(
    ("body", "saying"),
    [
        (
            repeat(8, "y$j = Mul (y$i, y$i)") + f"y = Sum ({listed(8, 'y$i')})",
            ["on the host", "16 GiB"],
        ),
        ("y = MatMul (y0, y0)", ["(MatMul)", "too much work"]),
    ],
    ids=["memory", "work"],
)
def test_host_nodes_of_an_anep_file(ane_compile, ane_run, save, body, saying):
    program = compiled(ane_compile, save(model("int32[1025,1025] y0", body, "int32[?] y")))
    edit_manifest(program, lambda manifest: manifest.replace(b"\xcd\x04\x01", b"\xcd\x80\x00"))
    QUICK.refuses(ane_run, program, saying=saying)


def test_outputs_that_are_all_one_value(ane_compile, ane_run, save):
    source = model(
        f"int8[{2**30}] x", repeat(100, "y$i = Identity (x)"), listed(100, "int8[?] y$i")
    )
    QUICK.refuses(ane_run, compiled(ane_compile, save(source)), saying=["16 GiB"])


def test_nesting_of_a_manifest(ane_compile, ane_run, relu):
    program = compiled(ane_compile, relu)
    edit_manifest(program, lambda manifest: b"\x91" * len(manifest))  # each a list of the next
    QUICK.refuses(ane_run, program, saying=["manifest", "64"])


@pytest.mark.parametrize("shape", [(2**20, 2**20), (2**30 + 1,), (1,) * 33])
def test_npy_file(ane_run, save, relu, shape):
    header = io.BytesIO()
    described = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, described)
    array = save(header.getvalue(), "x.npy", header.tell() + min(np.prod(shape), 2**31))
    QUICK.refuses(ane_run, relu, "-i", array, saying=[])


def test_pb_file(ane_run, save, relu):
    tensor = onnx.TensorProto(data_type=onnx.TensorProto.FLOAT, dims=[2**20, 2**20])
    QUICK.refuses(ane_run, relu, "-i", save(tensor, "x.pb"), saying=[str(2**30)])
    QUICK.refuses(ane_run, relu, "-i", save(tensor, "x.pb", 2**31), saying=["2 GiB"])


def picture(kind, width=1, height=1):
    file = io.BytesIO()
    Image.new("L", (width, height)).save(file, kind)
    return bytearray(file.getvalue())


@pytest.mark.parametrize("side", [20_000, 60_000])
def test_pictures(ane_run, save, relu, side):
    png = picture("png")
    struct.pack_into(">II", png, 16, side, side)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    jpeg = picture("jpeg")
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
    for contents in [png, jpeg]:
        QUICK.refuses(ane_run, relu, "-i", save(bytes(contents), "picture"), saying=["pixels"])


def test_a_thin_picture_for_a_free_axis(ane_run, save):
    source = save(model("float[1,3,?,4096] x", "y = Relu (x)"))
    thin = save(bytes(picture("png", 1, 100_000)), "thin.png")
    QUICK.refuses(ane_run, source, "-i", thin, saying=["pixels"])


@pytest.mark.slow
def test_an_endless_pipe(ane_run):
    with subprocess.Popen(["cat", "/dev/zero"], stdout=subprocess.PIPE) as writer:
        caps = Caps(mebibytes=4500, seconds=60)
        caps.refuses(ane_run, "/dev/stdin", stdin=writer.stdout, saying=["2 GiB"])
