# SPDX-License-Identifier: MIT
"""Programs written by ane-compile, read back by ane-run and ane-dump."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

from support.graph_builder import GraphBuilder
from support.reference import run_reference


def test_anep_runs_without_its_model(ane_run, ane_compile, mixed, tmp_path):
    model = Path(shutil.copy(mixed.path, tmp_path))
    direct = ane_run.infer(model, mixed.inputs)
    written = ane_compile.json(model, "-o", tmp_path / "first")
    ane_compile(model, "-o", tmp_path / "misnamed.onnx")
    model.unlink()
    assert (tmp_path / "first").read_bytes() == (tmp_path / "misnamed.onnx").read_bytes()

    loaded = ane_run.infer(tmp_path / "misnamed.onnx", mixed.inputs)
    assert np.array_equal(loaded.output, direct.output)
    assert loaded.report["compile_ms"] == 0
    for key in "tasks", "modelled_ms", "dram_bytes", "macs", "host_nodes", "unattested_tasks":
        assert loaded.report[key] == direct.report[key] == written[key]


@pytest.mark.parametrize("header_bytes", [0x800, 0x1000])
@pytest.mark.parametrize(
    "shape", [(7,), (5, 33), (3, 1, 40), (2, 3, 4, 5), (2, 1, 1, 1), (1, 2, 3, 4, 5)]
)
def test_anec_round_trip(ane_run, ane_compile, tmp_path, shape, header_bytes):
    g = GraphBuilder()
    b, a = g.input(*shape, name="b"), g.input(*shape, name="a")
    model = g.model(g.Sub(b, a), g.Relu(a))
    program = tmp_path / "m.ANE"
    ane_compile(model, "-o", program)
    contents = program.read_bytes()
    program.write_bytes(contents[:header_bytes] + contents[0x1000:])

    outputs = ane_run.infer(program, {"0": g.inputs["b"], "1": g.inputs["a"]}).outputs
    expected = run_reference(model, g.inputs)
    for got, want in zip(outputs.values(), expected.values(), strict=True):
        assert (got.dtype, got.shape) == (np.float16, (1, 1, 1, *shape)[-4:])
        np.testing.assert_allclose(got.reshape(shape), want, atol=0.005)


def test_the_short_header_moves_only_the_payload(ane_compile, convolution, tmp_path):
    ane_compile(convolution.path, "-o", tmp_path / "long.anec")
    ane_compile(convolution.path, "-o", tmp_path / "short.anec", "--short-header")
    long = (tmp_path / "long.anec").read_bytes()
    assert (tmp_path / "short.anec").read_bytes() == long[:0x800] + long[0x1000:]
    options = ["-o", tmp_path / "m.anep", "--short-header"]
    ane_compile.refuses(convolution.path, *options, saying="only an .anec file")


def test_anec_weights_are_found(ane_run, ane_compile, convolution, tmp_path):
    ane_compile(convolution.path, "--format", "anec", "-o", tmp_path / "m")
    got = ane_run.infer(tmp_path / "m", {"0": convolution.inputs["x"]}).output
    assert np.array_equal(got, ane_run.infer(convolution.path, convolution.inputs).output)


def test_guesses_are_reported_whatever_the_format(ane_run, ane_compile, tmp_path):
    g = GraphBuilder()
    model = g.model(g.Conv(g.input(1, 2, 5, 5), g.weights(3, 2, 5, 5), name="wide"))
    anep, anec = tmp_path / "m.anep", tmp_path / "m.anec"
    for program in (anep, anec):
        report = ane_compile.json(model, "-o", program)
        assert (report["unattested_tasks"], report["macs"]["engine"]) == (1, 150)
    ane_run.refuses(anep, "--attested-only", saying=["wide", "convolution 5x5"])
    assert ane_run.json(anec)["unattested_tasks"] == 1
    ane_run.refuses(anec, "--attested-only", saying=["task 0", "convolution 5x5"])


def test_hwx_is_not_written(ane_compile, convolution, tmp_path):
    ane_compile.refuses(convolution.path, "-o", tmp_path / "m.hwx", saying="cannot be written")


def test_dump_names_every_field(ane_compile, ane_dump, convolution, tmp_path):
    program = tmp_path / "m.anep"
    written = ane_compile.json(convolution.path, "-o", program)
    (entry,) = ane_dump.json(program)["entries"]
    (task,) = entry["segments"][0]["tasks"]
    assert (entry["dram_bytes"], task["unexplained"]) == (written["dram_bytes"], [])
    assert written["unattested_tasks"] == (task["guess"] is not None)
    common = task["fields"]["common"]
    assert (common["in_width"], common["out_channels"], common["kernel_height"]) == (7, 4, 3)
    assert task["fields"]["ne"]["nonlinear"] == "relu"
    text = ane_dump(program).stdout
    assert all(f" {name}=" in text for block in task["fields"].values() for name in block)


def test_dump_shows_host_segments(ane_compile, ane_dump, mixed, tmp_path):
    ane_compile(mixed.path, "-o", tmp_path / "m.anep")
    segments = ane_dump.json(tmp_path / "m.anep")["entries"][0]["segments"]
    assert [segment["kind"] for segment in segments] == ["engine", "host", "engine"]
    assert "gather(" in ane_dump(tmp_path / "m.anep").stdout


def test_dump_reports_unexplained_bits(ane_compile, ane_dump, convolution, tmp_path):
    program = tmp_path / "m.anec"
    ane_compile(convolution.path, "-o", program)
    contents = bytearray(program.read_bytes())
    (word,) = struct.unpack_from("<I", contents, 0x1000)
    struct.pack_into("<I", contents, 0x1000, word | 0x80000000)
    program.write_bytes(contents)
    assert "no field explains bits 0x80000000 of header word 0" in ane_dump(program).stdout
