# SPDX-License-Identifier: MIT
"""ane-selftest as a command: its report, its options, and what it survives."""

import fcntl
import getpass
import json
import os
import platform
import resource
import subprocess
import time

import pytest

from support.commands import HANG_SECONDS, Tool


@pytest.fixture(scope="module")
def tool(tmp_path_factory):
    return Tool("ane-selftest", tmp_path_factory.mktemp("ane-selftest"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.json"


def outcomes(report):
    return {probe["name"]: probe["outcome"] for probe in report["probes"]}


def find(report, name):
    return next(probe for probe in report["probes"] if probe["name"] == name)


def test_the_mock_agrees_with_itself_and_says_that_this_means_nothing(tool, tmp_path):
    done = tool(cwd=tmp_path)
    assert "compares the mock with the mock" in done.stderr
    assert "says nothing about any hardware" in done.stdout
    assert [file.name for file in tmp_path.iterdir()] == ["ane-selftest.json"]

    text = (tmp_path / "ane-selftest.json").read_text()
    report = json.loads(text)
    assert (report["complete"], report["running"], report["mock"]) == (True, None, True)
    others = {name for name, outcome in outcomes(report).items() if outcome != "agrees"}
    assert others == {"busy_doorbell", "clearing"}
    assert report["counts"]["not_judged"] == 2
    assert report["system"]["kernel"] == platform.release()
    assert report["driver"]["capabilities"]["slot_count"] == 2
    assert report["driver"]["state"]["resets"] == "1"
    assert all(question["reason"] for question in report["not_probed"])
    for private in [str(tmp_path), f'"{platform.node()}"', f'"{getpass.getuser()}"']:
        assert private not in text


def test_probes_go_from_best_attested_to_least_and_after_what_they_need(tool, tmp_path):
    listed = tool("--list", "--json", "--device", "/absent/node", cwd=tmp_path)
    probes = json.loads(listed.stdout)["probes"]
    levels = [probe["evidence"] for probe in probes]
    assert levels == sorted(levels, key=["silicon", "apple", "guess"].index)
    assert probes[-1]["name"] == "power_cycle"
    seen = set()
    for probe in probes:
        assert probe["name"] not in seen and set(probe["needs"]) <= seen, probe
        seen.add(probe["name"])

    text = tool("--list", cwd=tmp_path).stdout
    assert seen <= set(text.split()) and "DART faults" in text
    assert list(tmp_path.iterdir()) == []


def test_only_and_skip(tool, path):
    report = tool.json("-o", path, "--only", "relu,bias", "--only", "table", "--skip", "bias")
    ran = [name for name, outcome in outcomes(report).items() if outcome != "skipped"]
    assert ran == ["relu", "table"]
    assert report == json.loads(path.read_text())


def test_a_difference_shows_its_values(tool, path):
    device = "mock:planar_order=bias_first"
    done = tool("-o", path, "--only", "planar_order", env={"ANE_DEVICE": device}, status=1)
    assert f"behaves as `--device {device}`" in done.stdout
    assert "planar_order" in done.stderr
    probe = find(json.loads(path.read_text()), "planar_order")
    (difference,) = probe["differences"]
    assert probe["repeatable"] and difference["differing"] == difference["compared"]
    assert [value["at"] for value in difference["first"][:2]] == [[0, 0, 0, 0], [0, 0, 0, 1]]
    for value in difference["first"]:
        got, expected = (float(value[key].split("(")[1][:-1]) for key in ["got", "expected"])
        assert expected - got == 1.25 - 1.25 * 0.5  # the bias, less the scaled bias


def test_the_run_goes_on_after_hangs(tool, path):
    device = "mock:wide_kernel=hangs,dependent=hangs,bias_order=after_scale"
    tool("-o", path, "--device", device, status=1)
    report = json.loads(path.read_text())
    assert report["wrong"] == ["dependent", "bias_order", "wide_kernel"]
    assert find(report, "wide_kernel")["outcome"] == "hung"
    assert find(report, "strided_wide_kernel")["detail"] == "it needs wide_kernel"
    assert report["counts"]["not_judged"] == 3 and report["out_of_service"] is None


def test_skipping_a_probe_that_hangs_spares_those_that_build_on_it(tool, path):
    device = "mock:sparse_padding=hangs"
    report = tool.json("-o", path, "--device", device, "--skip", "sparse_padding")
    assert report["wrong"] == []
    assert find(report, "small_sparse")["detail"] == "it needs sparse_padding"


def test_an_engine_out_of_service_still_gets_a_whole_report(tool, path):
    device = "mock:small_sparse=hangs,power_cycle=needs_parent"
    assert "out of service" in tool("-o", path, "--device", device, status=1).stdout
    report = json.loads(path.read_text())
    assert report["complete"] and report["wrong"] == ["small_sparse"]
    assert "after small_sparse" in report["out_of_service"]
    names = list(outcomes(report))
    assert {outcomes(report)[name] for name in names[names.index("small_sparse") + 1 :]} == {
        "not_judged"
    }


def test_a_kill_leaves_the_name_of_the_running_probe(tool, path):
    # The tool stops for good when it has filled a pipe that nobody reads.
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096) - 1000))
    process = subprocess.Popen([tool.path, "--device", "mock", "-o", path], stdout=writer)
    try:
        deadline = time.monotonic() + HANG_SECONDS
        # Each reading is of a report that is being replaced all the time.
        while not path.exists() or outcomes(json.loads(path.read_text()))["bias"] == "pending":
            assert process.poll() is None and time.monotonic() < deadline
    finally:
        process.kill()
        process.wait()
        os.close(reader)
        os.close(writer)

    report = json.loads(path.read_text())
    states = list(outcomes(report).values())
    done = report["counts"]["agrees"]
    assert done > 0
    assert states == ["agrees"] * done + ["running"] + ["pending"] * (len(states) - done - 1)
    assert not report["complete"] and report["running"] == report["probes"][done]["name"]

    assert f"--skip {report['running']}" in tool("-o", path, "--only", "copy").stderr
    assert json.loads(path.read_text())["interrupted_in"] == report["running"]


@pytest.mark.parametrize("contents", ["", "[1]", '{"running": 1}', "\xff{"])
def test_any_earlier_file_is_replaced(tool, path, contents):
    path.write_text(contents)
    tool("-o", path, "--only", "copy")
    assert json.loads(path.read_text())["interrupted_in"] is None


def test_a_stream_gets_only_the_finished_report(tool):
    text = tool("-o", "/dev/stderr", "--only", "copy,relu").stderr
    assert json.loads(text[text.index("{") :])["complete"]


@pytest.mark.parametrize("name", ["absent/report.json", ".", ""])
def test_an_unwritable_report_stops_it_before_any_probe(tool, tmp_path, name):
    done = tool("-o", name, cwd=tmp_path, status=2)
    assert (name or "--report") in done.stderr and done.stdout == ""
    assert list(tmp_path.iterdir()) == []


def test_a_report_that_does_not_fit_leaves_the_earlier_one(tool, path):
    path.write_text("{}")
    done = subprocess.run(
        [tool.path, "--device", "mock", "-o", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1 and "report.json: cannot write" in done.stderr
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "{}"


def test_bad_usage_and_bad_devices_leave_the_report_alone(tool, path):
    path.write_text("earlier")
    for arguments, saying, status in [
        (["--only", "cop"], ["'cop'", "--list"], 2),
        (["--skip", "cop"], ["'cop'", "--list"], 2),
        (["--only", "copy", "--skip", "copy"], "no probe", 2),
        (["model.onnx"], "--help", 2),
        (["--device", "accel0"], "no device 'accel0'", 2),
        (["--device", "mock:bias=late"], ["no switch 'bias'", "bias_order"], 2),
        (["--device", "mock:bias_order=late"], ["'late'", "after_scale"], 2),
        (["--device", "mock:bias_order"], "after_scale", 2),
        (["--device", path.parent / "absent"], "cannot open", 1),
        (["--device", path], "not a Neural Engine", 1),
    ]:
        tool.refuses("-o", path, *arguments, saying=saying, status=status)
    assert path.read_text() == "earlier"
