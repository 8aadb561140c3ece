# SPDX-License-Identifier: MIT
"""ane-run's options and its report."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest

from support.graph_builder import GraphBuilder
from support.reference import assert_close, run_reference


def test_report_of_an_engine_model(ane_run, convolution):
    report = ane_run.infer(convolution.path, convolution.inputs, "--repeat", 5).report
    assert (report["device"], report["tasks"], report["submits"]) == ("mock", 1, 1)
    assert report["macs"] == {"engine": 4 * 3 * 5 * 27, "host": 0}
    assert report["host_nodes"] == report["warnings"] == []
    assert report["dram_bytes"] >= 2 * (105 + 108 + 60)
    assert report["compile_ms"] > 0
    assert report["modelled_ms"] > 0
    latency = report["latency_ms"]
    assert 0 < latency["min"] <= latency["median"] <= latency["p99"]
    assert report["outputs"][0]["shape"] == [1, 4, 3, 5]


def test_host_nodes_are_reported(ane_run, mixed):
    result = ane_run.infer(mixed.path, mixed.inputs, "--threads", 2)
    assert_close(result.outputs, mixed.expected, 0.002)
    (node,) = result.report["host_nodes"]
    assert (node["name"], node["op"], result.report["submits"]) == ("pick", "Gather", 2)
    assert node["reason"] in ane_run(mixed.path).stdout


def test_random_inputs_are_seeded_and_stated(ane_run, mixed):
    first, again, other = (ane_run.infer(mixed.path, {}, "--seed", seed) for seed in (0, 0, 1))
    assert np.array_equal(first.output, again.output)
    assert not np.array_equal(first.output, other.output)
    assert "random" in first.report["warnings"][0]


def test_auto_says_when_it_takes_the_mock(ane_run, convolution):
    devices = ane_run.json("--list-devices")["devices"]
    first_usable = next(device["name"] for device in devices if not device["problem"])
    done = ane_run(convolution.path, "--device", "auto", "--json")
    assert json.loads(done.stdout)["device"] == first_usable
    assert ("using the mock" in done.stderr) == (first_usable == "mock")
    assert "mock" in ane_run("--list-devices").stdout


def test_version_and_help(ane_run, ane_compile, ane_dump):
    for tool in ane_run, ane_compile, ane_dump:
        assert tool("--version").stdout.startswith(tool.path.name + " ")
        assert "--json" in tool("--help").stdout
        tool.refuses(saying="--help")


def test_range_warnings(ane_run):
    g = GraphBuilder()
    model = g.model(g.Relu(g.input_of(np.float32([1, 1e6]), "big")))
    done = ane_run(model, *ane_run.input_options(g.inputs), "--json")
    beyond, non_finite = json.loads(done.stdout)["warnings"]
    assert "input 'big' has 1 value beyond fp16" in beyond
    assert "1 non-finite value" in non_finite
    assert beyond in done.stderr


def test_picture_flags_on_an_array_are_not_ignored_silently(ane_run, convolution):
    report = ane_run.infer(convolution.path, convolution.inputs, "--mean", "0.5").report
    assert any("only to pictures" in warning for warning in report["warnings"])


def test_top_classes(ane_run, identity, tmp_path):
    labels = tmp_path / "labels.txt"
    labels.write_bytes(b"\xef\xbb\xbfant\r\nbee, busy\r\ncat\r\n\r\n")
    scores = ane_run.input_options({"x": np.float32([[3, 1, 2], [np.nan, 5, -1]])})
    options = [identity([2, 3]), *scores, "--top", 2]
    best = ane_run.json(*options, "--labels", labels)["top"]
    assert [tuple(each.values()) for each in best] == [
        (0, 0, "ant", 3),
        (0, 2, "cat", 2),
        (1, 1, "bee, busy", 5),
        (1, 2, "cat", -1),
    ]
    assert ane_run(*options, "--labels", labels).stdout.split()[-3:] == ["2", "cat", "-1.0000"]
    assert ane_run(*options).stdout.splitlines()[-1].split() == ["2", "-1.0000"]


def test_dynamic_dimensions(ane_run, identity):
    def shape(declared, *options):
        return ane_run.json(identity(declared), *options)["outputs"][0]["shape"]

    assert shape(["n", 3]) == [1, 3]
    assert shape(["n", "w"], "--shape", "x=4x5") == [4, 5]
    assert shape(["n", "w"], *ane_run.input_options({"x": np.zeros((2, 6))})) == [2, 6]
    assert shape(["n", "w"], *ane_run.input_options({"x": np.zeros(6)})) == [1, 6]
    ane_run.refuses(identity(["n", "w"]), saying="--shape")


def test_constants_and_inputs_that_decide_a_shape(ane_run, ane_compile, tmp_path):
    g = GraphBuilder()
    model = g.model(g.Reshape(g.input(2, 6, name="x"), g.input_of(np.array([3, 4]), "shape")))
    assert ane_run.infer(model, g.inputs).output.shape == (3, 4)
    np.save(tmp_path / "shape.npy", np.int32([4, 3]))
    constant = ["--const", f"shape={tmp_path}/shape.npy"]
    assert ane_run.infer(model, {"x": g.inputs["x"]}, *constant).output.shape == (4, 3)
    report = ane_compile.json(model, *constant, "-o", tmp_path / "m.anep")
    assert [each["name"] for each in report["inputs"]] == ["x"]


def test_state_patterns(ane_run, ane_compile, tmp_path):
    g = GraphBuilder()
    x = g.input_of(np.float32([[1, 2, 3]]), "x")
    add, sub = (g.input(1, 3, name=f"past.{i}.key") for i in (0, 1))
    model = g.model(g.Add(add, x, name="present.0"), g.Sub(sub, x, name="present.1"))
    state = ["--state", "past.*.key=present.*_out0"]
    ane_compile(model, *state, "-o", tmp_path / "m.anep")
    given = {"x": g.inputs["x"], "past.1.key": np.float32([[10, 10, 10]])}
    for command in [model, *state], [tmp_path / "m.anep"]:
        outputs = ane_run.infer(command[0], given, *command[1:], "--repeat", 3).outputs
        assert [output.tolist() for output in outputs.values()] == [[[3, 6, 9]], [[7, 4, 1]]]


def test_compare_with_state_and_calibration(ane_run):
    g = GraphBuilder()
    model = g.model(g.Add(g.input(1, 3, name="x"), g.input(1, 3, name="before"), name="add"))
    given = ane_run.input_options({"x": g.inputs["x"]})
    options = ["--state", "before=add_out0", "--calibrate", given[1], "--repeat", 3, "--compare"]
    report = ane_run.json(model, *given, *options)
    assert report["warnings"] == []
    assert 0 < report["compare"]["outputs"][0]["relative_l2"] < 0.001


def test_calibration_samples(ane_run, ane_compile, tmp_path):
    g = GraphBuilder()
    # The middle value overflows fp16 for inputs of this size, but not for inputs near 1.
    x = g.input_of(np.full((1, 4, 2, 2), 900, np.float32), "x")
    middle = g.Relu(g.Conv(x, np.full((4, 4, 1, 1), 50, np.float32)))
    model = g.model(g.Conv(middle, np.full((4, 4, 1, 1), 0.001, np.float32)))
    small, large = g.inputs["x"] / 900, g.inputs["x"]
    files = {"small": small, "large": large, "stacked": np.stack([small, large])}
    files["batch"] = np.concatenate([small, large])
    files["wrong"] = large[..., :1]
    for name, array in files.items():
        np.save(tmp_path / name, array)

    def flags(*names):
        return [word for name in names for word in ("--calibrate", f"x={tmp_path}/{name}.npy")]

    def compiled(*names):
        ane_compile(model, *flags(*names), "-o", tmp_path / "m.anep")
        return (tmp_path / "m.anep").read_bytes()

    assert (
        compiled("small") != compiled("small", "large") == compiled("stacked") == compiled("batch")
    )
    result = ane_run.infer(model, g.inputs, *flags("stacked"))
    assert_close(result.outputs, run_reference(model, g.inputs), 0.002)
    ane_run.refuses(model, *flags("wrong"), saying=["'x'", "[1,4,2,1]", "[1,4,2,2]"])


def test_compare_measures_the_real_error(ane_run, mixed):
    result = ane_run.infer(mixed.path, mixed.inputs, "--compare")
    (expected,) = mixed.expected.values()
    (output,) = result.report["compare"]["outputs"]
    error = result.output - expected
    relative = np.linalg.norm(error) / np.linalg.norm(expected)
    assert output["relative_l2"] == pytest.approx(relative, rel=0.01)
    assert output["max_absolute"] == pytest.approx(abs(error).max(), rel=0.01)
    layers = [layer["relative_l2"] for layer in result.report["compare"]["worst_layers"]]
    assert len(layers) == 3
    assert layers == sorted(layers, reverse=True)


def test_profile(ane_run, mixed, tmp_path):
    report = ane_run.json(mixed.path, "--profile", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = {event["args"]["name"]: event["tid"] for event in events if event["ph"] == "M"}
    assert any("modelled" in name for name in names)

    def track(name):
        return [event for event in events if event["ph"] == "X" and event["tid"] == names[name]]

    assert (len(track("tasks")), len(track("queue"))) == (report["tasks"], report["submits"])
    microseconds = sum(event["dur"] for event in track("tasks"))
    assert microseconds == pytest.approx(report["modelled_ms"] * 1000, abs=0.001 * report["tasks"])
    assert sum(sum(event["args"].values()) for event in track("DMA")) == report["dram_bytes"]


def test_dump_of_each_phase(ane_run, ane_compile, convolution):
    phases = ["import", "fuse", "legalize", "schedule", "allocate", "emit"]
    texts = [ane_compile(convolution.path, "--dump", phase).stdout for phase in phases]
    assert all("conv" in text for text in texts[:-1])
    assert "task 0" in texts[-1]
    assert ane_run.json(convolution.path, "--dump", "fuse")["dump"] == texts[1] != texts[0]


def test_progress_shows_on_a_terminal(ane_run, convolution):
    ours, theirs = pty.openpty()
    command = [ane_run.path, convolution.path, "--device", "mock", "--repeat", "100000000"]
    with subprocess.Popen(command, stderr=theirs) as endless:
        os.close(theirs)
        try:
            shown = b""
            while b"/100000000" not in shown:
                shown += os.read(ours, 100)
        finally:
            endless.terminate()
            os.close(ours)
    assert b"running" in shown


def test_calibration_with_an_empty_input(ane_run, tmp_path):
    g = GraphBuilder()
    model = g.model(g.Relu(g.Concat(g.input(0, name="past"), g.input(4, name="x"), axis=0)))

    def samples(name, *shape):
        path = tmp_path / f"{name}{shape}.npy"
        np.save(path, np.ones(shape, np.float32))
        return ["--calibrate", f"{name}={path}"]

    x = samples("x", 3, 4)
    for past in [], samples("past", 0), samples("past", 3, 0), samples("past", 0) * 2:
        result = ane_run.infer(model, g.inputs, *x, *past)
        assert_close(result.outputs, run_reference(model, g.inputs), 0.002)
    ane_run(model, *x)
    ane_run.refuses(model, *x, *samples("past", 2), saying=["'past'", "[2]", "[0]"])
    ane_run.refuses(model, *samples("x", 0, 4), saying=["'x'", "holds no sample"])
