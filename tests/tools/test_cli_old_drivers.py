# SPDX-License-Identifier: MIT
"""Every kind of program gives the same bits through an old driver's ioctls as through ours."""

import json

import numpy as np
import pytest

from models.networks import exported_network
from models.photographs import imagenet_input
from models.published import DownloadError, exported
from models.seeded_decoder import STATE, STYLES, VOCABULARY, seeded_decoder
from support.availability import unavailable
from support.commands import Tool
from support.graph_builder import GraphBuilder

DRIVERS = ("blocking", "original", "aurora")


@pytest.fixture
def assert_same_bits(ane_run):
    def check(program, inputs, *options, drivers=DRIVERS):
        ours = ane_run.infer(program, inputs, *options)
        assert not any("blocking" in warning for warning in ours.report["warnings"])
        for driver in drivers:
            old = ane_run.infer(program, inputs, *options, "--device", f"mock:driver={driver}")
            assert old.outputs.keys() == ours.outputs.keys()
            for name, expected in ours.outputs.items():
                assert old.outputs[name].tobytes() == expected.tobytes(), (driver, name)
            assert old.report["submits"] == ours.report["submits"]
            assert any("three blocking ioctls" in warning for warning in old.report["warnings"])
        return ours

    return check


def test_host_segments_between_jobs_that_share_weights(assert_same_bits, mixed):
    assert assert_same_bits(mixed.path, mixed.inputs).report["submits"] == 2


def test_state(assert_same_bits):
    g = GraphBuilder()
    total = g.Add(g.input(1, 8, 4, 4), g.input(1, 8, 4, 4, name="before"))
    assert_same_bits(g.model(total), g.inputs, "--state", f"before={total}", "--repeat", 3)


def test_anec(assert_same_bits, ane_compile, convolution, tmp_path):
    ane_compile(convolution.path, "--format", "anec", "-o", tmp_path / "m.anec")
    assert assert_same_bits(tmp_path / "m.anec", {"0": convolution.inputs["x"]}).output.any()


@pytest.mark.parametrize("name", ["relu", "sigmoid", "sum", "conv", "model", "gemm", "concat"])
def test_hwx(assert_same_bits, shared, name):
    assert_same_bits(shared / f"apple-programs/hwx/{name}.hwx", {}, drivers=["aurora"])


@pytest.mark.parametrize("style", STYLES)
def test_a_decoder_through_every_bucket(assert_same_bits, ane_compile, style, tmp_path):
    program = tmp_path / "decoder.anep"
    ane_compile(seeded_decoder(STYLES[style]), *STATE, "--buckets", "4,9,20", "-o", program)
    tokens = {"input_ids": np.random.default_rng(0).integers(VOCABULARY, size=(1, 20))}
    assert assert_same_bits(program, tokens).report["cache"]["length"] == 20


def resnet18():
    return exported("resnet18").model, {"image": imagenet_input("cat")}


def minilm():
    folder = exported_network("minilm")
    return folder / "model.onnx", dict(np.load(min(folder.glob("sample-*.npz"))))


@pytest.mark.parametrize("network", [resnet18, minilm])
def test_a_published_network(assert_same_bits, ane_run, ane_compile, network, tmp_path):
    try:
        model, inputs = network()
    except DownloadError as error:
        unavailable(str(error))
    shapes = [f"--shape={name}={'x'.join(map(str, x.shape))}" for name, x in inputs.items()]
    ane_compile(model, *shapes, "-o", tmp_path / "m.anep")
    assert_same_bits(tmp_path / "m.anep", inputs, drivers=["aurora"])


def test_the_user_is_told(ane_run, convolution):
    said = ane_run(convolution.path, "--device", "mock:driver=blocking").stderr
    assert "the driver is an earlier one" in said
    assert "check the results" not in said
    said = ane_run(convolution.path, "--device", "mock:memory=kept,driver=original").stderr
    assert "check the results" in said


def test_an_m2s_driver_and_an_unknown_one_are_refused(ane_run, convolution):
    ane_run.refuses(convolution.path, "--device", "mock:driver=m2", saying="H14", status=1)
    ane_run.refuses(convolution.path, "--device", "mock:driver=x", saying=["'x'", "blocking"])


def test_the_selftest_probes_the_datapath_but_not_the_driver(tmp_path):
    done = Tool("ane-selftest", tmp_path)("--device", "mock:driver=aurora", "--json", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert report["driver"]["old"]
    outcomes = {probe["name"]: probe["outcome"] for probe in report["probes"]}
    first_of_the_driver = list(outcomes).index("interrupt")
    assert set(list(outcomes.values())[:first_of_the_driver]) == {"agrees"}
    assert set(list(outcomes.values())[first_of_the_driver:]) == {"not_judged"}
