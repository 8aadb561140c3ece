# SPDX-License-Identifier: MIT
"""Whatever a model calls its tensors and nodes, the names stay text."""

import json
import subprocess
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from support.graph_builder import GraphBuilder

NAMES = {
    "quotes": '"\'\\",{} {0} %s%n $(x)',
    "markup": "</title><script>&amp;]]>",
    "escape": "\x1b[2J\x1b]0;x\x07\x7f\x08",
    "C1": "\x9b2J\x85",
    "lines": "a\r\nforged\u2028\t",
    "direction": "\u202eab\u2066\uffff",
    "path": "../../up",
}
ALL = "".join(NAMES.values())
PHASES = ["import", "fuse", "legalize", "schedule", "allocate", "emit"]


def network(name):
    """The name is in an input, both outputs, a node on the engine and one on the host."""
    g = GraphBuilder()
    y = g.Conv(g.input(1, 4, 1, 1, name=f"{name}x"), g.weights(2, 4, 1, 1), name=f"{name}c")
    return g.model(y, g.Sin(y, name=f"{name}s"))


def assert_inert(text):
    active = [c for c in text if c != "\n" and unicodedata.category(c) in {"Cc", "Cf", "Zl", "Cn"}]
    assert active == []
    assert not any(line.startswith("forged") for line in text.splitlines())


def assert_inert_output(done):
    assert_inert(done.stdout + done.stderr)
    assert "\\u001b[2J" in done.stdout + done.stderr


@pytest.fixture(scope="module")
def program(ane_compile, tmp_path_factory):
    path = tmp_path_factory.mktemp("names") / "m.anep"
    assert_inert_output(ane_compile(network(ALL), "-o", path))
    return path


def test_reports_on_a_terminal(ane_run, ane_dump, program, tmp_path):
    (tmp_path / "labels").write_text("\x1b[2J\n\x9b2J\n")
    assert_inert_output(ane_run(network(ALL), "--compare"))
    assert_inert_output(ane_run(program, "--top", 2, "--labels", tmp_path / "labels"))
    assert_inert_output(ane_dump(program))


@pytest.mark.parametrize("phase", PHASES)
def test_dumps_of_the_phases(ane_compile, phase):
    assert_inert(ane_compile(network(ALL), "--dump", phase).stdout)


def test_errors_and_warnings(ane_run, program, tmp_path):
    unknown = network(ALL)
    unknown.graph.node[1].op_type = ALL
    np.save(tmp_path / "large.npy", np.full((1, 4, 1, 1), 1e9))
    for done in [
        ane_run(unknown, status=2),
        ane_run(network(ALL), "--no-host", status=2),
        ane_run(program, "-i", f"other={tmp_path / 'large.npy'}", status=2),
        ane_run(tmp_path / ALL, status=2),
        ane_run(program, "-i", tmp_path / "large.npy"),
    ]:
        assert_inert(done.stderr)
        assert "\\u001b[2J" in done.stderr
        assert all(line.startswith("ane-run: ") for line in done.stderr.splitlines())


def test_json_and_traces_give_the_names_back(ane_run, ane_compile, ane_dump, program, tmp_path):
    trace = tmp_path / "trace"
    texts = [
        ane_run(program, "--json", "--profile", trace).stdout,
        ane_compile(network(ALL), "--json", "-o", tmp_path / "m").stdout,
        ane_dump(program, "--json").stdout,
        trace.read_text(),
    ]
    for text in texts:
        assert_inert(text)
    ran, compiled, dumped, traced = map(json.loads, texts)
    for report in ran, compiled, dumped["entries"][0]:
        assert report["inputs"][0]["name"] == f"{ALL}x"
        assert report["host_nodes"][0]["name"] == f"{ALL}s"
    assert any(f"{ALL}c" in event["name"] for event in traced["traceEvents"])


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_pictures_have_the_same_elements(ane_compile, ane_dump, tmp_path, name):
    def pictures(name):
        ane_compile(network(name), "-o", tmp_path / "m")
        ane_dump(tmp_path / "m", "--roofline", tmp_path / "a", "--l2-map", tmp_path / "b")
        return [(tmp_path / picture).read_text() for picture in "ab"]

    def elements(picture):
        return [(each.tag, list(each.attrib)) for each in ElementTree.fromstring(picture).iter()]

    for odd, plain in zip(pictures(name), pictures("n" * len(name)), strict=True):
        assert_inert(odd)
        assert elements(odd) == elements(plain)


def test_files_stay_in_their_directory(ane_run, tmp_path):
    folder = tmp_path / "a/b/c"
    report = ane_run.json(network("../../" + ALL), "-o", folder)
    files = {Path(output["file"]) for output in report["outputs"]}
    assert files == set(folder.iterdir()) == set(tmp_path.rglob("*.npy"))
    assert len(files) == 2
    assert_inert("".join(file.name for file in files))


@pytest.mark.parametrize("odd", [b"\x9b2J", b"\xc0\x9bJ", b"\xed\xa0\x80", b"ab\xe2"])
def test_bytes_that_are_not_utf8(ane_compile, ane_dump, tmp_path, odd):
    model = tmp_path / "m.onnx"
    model.write_bytes(network("QQQ").SerializeToString().replace(b"QQQ", odd))
    ane_compile(model, "-o", tmp_path / "m")
    dump = [ane_dump.path, tmp_path / "m"]
    shown = subprocess.check_output([*dump, "--roofline", tmp_path / "picture"]).decode()
    assert odd.decode(errors="backslashreplace") in shown
    ElementTree.fromstring((tmp_path / "picture").read_bytes())
    assert "\ufffd" in subprocess.check_output([*dump, "--json"]).decode()


def test_names_that_a_c_string_would_confuse_are_refused(ane_run):
    g = GraphBuilder()
    ane_run.refuses(g.model(g.Add(g.input(4, name="x\0a"), g.input(4, name="x\0b"))), saying="NUL")
    g = GraphBuilder()
    model = g.model(g.Relu(g.input(4), name="y\0a"), g.Neg("x0", name="y\0b"))
    ane_run.refuses(model, saying="NUL")


def test_an_output_listed_twice_gets_two_files(ane_run, tmp_path):
    model = network("")
    model.graph.output.append(model.graph.output[0])
    report = ane_run.json(model, "-o", tmp_path)
    assert len({output["file"] for output in report["outputs"]}) == 3
