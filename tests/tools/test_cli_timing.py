# SPDX-License-Identifier: MIT
"""What ane-dump and ane-run --profile show of a program's modelled time."""

import json
import re
from collections import Counter
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from support.graph_builder import GraphBuilder

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def program(ane_compile, tmp_path_factory):
    """`busy` reuses each weight 1,024 times, and `waiting` uses each once."""
    g = GraphBuilder()
    x = g.input(1, 64, 32, 32)
    for name in "busy", "second", "third":
        x = g.Conv(x, g.weights(64, 64, 3, 3), pads=[1] * 4, name=name)
    y = g.MatMul(g.input(1, 1024), g.weights(1024, 1024), name="waiting")
    path = tmp_path_factory.mktemp("timing") / "program.anep"
    ane_compile(g.model(x, g.Softmax(y, name="many")), "-o", path)
    return path


def entry_of(ane_dump, *arguments):
    (entry,) = ane_dump.json(*arguments)["entries"]
    return entry


def tasks_of(entry):
    return [task for segment in entry["segments"] for task in segment.get("tasks", [])]


def shapes_of(path, element):
    """Those that have a tip, each with its tip and its numbers."""
    return [
        (tip, {key: float(text) for key, text in shape.items() if re.fullmatch(r"[\d.]+", text)})
        for shape in ElementTree.parse(path).iter(SVG + element)
        if (tip := shape.findtext(SVG + "title"))
    ]


def tenancies_of(path):
    """Each tensor in a map of L2, as its layer, bytes, address, first task and last task."""
    pattern = r"(?!buffer of )(.*): (\d+) bytes at (\d+), tasks (\d+) to (\d+)"
    found = [re.fullmatch(pattern, tip) for tip, _ in shapes_of(path, "rect")]
    return [(each[1], *map(int, each.groups()[1:])) for each in found if each]


def test_layers_add_up_their_tasks(ane_dump, program):
    entry = entry_of(ane_dump, program)
    layers = {layer["name"]: layer for layer in entry["layers"]}
    counts = Counter(task["layer"] for task in tasks_of(entry))
    assert {name: layer["tasks"] for name, layer in layers.items()} == counts
    assert counts["many"] > 1
    for key in "dram_bytes", "modelled_ms":
        assert sum(layer[key] for layer in layers.values()) == pytest.approx(entry[key])

    busy, waiting = layers["busy"], layers["waiting"]
    assert (busy["limit"], waiting["limit"]) == ("compute", "bandwidth")
    assert busy["operations"] == 2 * 64 * 64 * 9 * 32 * 32
    assert busy["intensity"] == pytest.approx(busy["operations"] / busy["dram_bytes"])
    assert waiting["intensity"] == pytest.approx(1, rel=0.05)


def test_the_bands_of_a_layer_are_one_layer(ane_compile, ane_dump, tmp_path):
    g = GraphBuilder()
    x = g.input(1, 32, 384, 256)
    for name in "abc":
        x = g.Conv(x, g.weights(32, 32, 3, 3), pads=[1] * 4, name=name)
    ane_compile(g.model(x), "-o", tmp_path / "p.anep")
    entry = entry_of(ane_dump, tmp_path / "p.anep", "--l2-map", tmp_path / "m.svg")
    names = [task["layer"] for task in tasks_of(entry)]
    assert names != sorted(names)
    assert [(each["name"], each["tasks"]) for each in entry["layers"]] == [*Counter(names).items()]

    ring = [each for each in tenancies_of(tmp_path / "m.svg") if each[0] == "a"]
    assert len({first for *_, first, _ in ring}) > 1
    assert {"b"} <= {names[last] for *_, last in ring} <= {"a", "b"}


def test_the_table_of_layers_stands_alone(ane_dump, program):
    text = ane_dump(program, "--layers").stdout
    assert re.search(r" compute +busy\n", text)
    assert re.search(r" bandwidth +waiting\n", text)
    assert "task 0" not in text
    assert "task 0" in ane_dump(program).stdout
    assert "segments" not in entry_of(ane_dump, program, "--layers")


def test_faster_memory_helps_only_what_waits_for_it(ane_dump, program):
    m1 = entry_of(ane_dump, program)
    twice = 2 * m1["bandwidth"]["bytes_per_second"] / 1e9
    faster = entry_of(ane_dump, program, "--bandwidth", twice)
    gains = {
        before["name"]: before["modelled_ms"] / after["modelled_ms"]
        for before, after in zip(m1["layers"], faster["layers"], strict=True)
    }
    assert gains["busy"] == 1
    assert gains["waiting"] == pytest.approx(2, rel=0.05)
    answer = faster["bandwidth"]
    assert answer["m1_modelled_ms"] == m1["modelled_ms"]
    assert answer["speedup"] == pytest.approx(m1["modelled_ms"] / faster["modelled_ms"])
    assert answer["unlimited_modelled_ms"] < faster["modelled_ms"] < m1["modelled_ms"]
    assert f"{answer['speedup']:.2f} times" in ane_dump(program, "--bandwidth", twice).stdout


@pytest.mark.parametrize("value", ["0", "-5", "nan", "inf", "fast", "68e9"])
def test_a_senseless_bandwidth_is_refused(ane_dump, program, value):
    ane_dump.refuses(program, f"--bandwidth={value}", saying="--bandwidth")


def test_the_roofline_places_each_layer(ane_dump, program, tmp_path):
    layers = entry_of(ane_dump, program, "--roofline", tmp_path / "r.svg")["layers"]
    discs = {tip.split(":")[0]: disc for tip, disc in shapes_of(tmp_path / "r.svg", "circle")}
    assert set(discs) == {layer["name"] for layer in layers}
    assert discs["busy"]["cx"] > discs["waiting"]["cx"]
    assert discs["busy"]["cy"] < discs["waiting"]["cy"]
    assert discs["busy"]["r"] < discs["waiting"]["r"]


def test_the_map_shows_a_tensor_from_its_writer_to_its_reader(ane_dump, program, tmp_path):
    tasks = tasks_of(entry_of(ane_dump, program, "--l2-map", tmp_path / "m.svg"))
    names = [task["layer"] for task in tasks]
    (found,) = [each for each in tenancies_of(tmp_path / "m.svg") if each[0] == "busy"]
    _, size, address, first, last = found
    assert (first, last) == (names.index("busy"), names.index("second"))
    assert address == tasks[first]["fields"]["l2"]["result_base"] // 4096 * 4096
    assert size == pytest.approx(64 * 32 * 32 * 2, rel=0.1)


def test_apples_programs_are_priced_and_drawn(ane_dump, shared, tmp_path):
    pictures = ["--roofline", tmp_path / "r.svg", "--l2-map", tmp_path / "m.svg"]
    (layer,) = entry_of(ane_dump, shared / "apple-programs/hwx/gemm.hwx", *pictures)["layers"]
    assert (layer["name"], layer["limit"]) == ("task 0", "bandwidth")
    assert len(shapes_of(tmp_path / "r.svg", "circle")) == 1
    assert shapes_of(tmp_path / "m.svg", "rect")


def test_any_name_gives_well_formed_pictures(ane_compile, ane_dump, tmp_path):
    g = GraphBuilder()
    name = "é" * 41 + '<b>&"]]>\x01\uffff'
    x = g.Conv(g.input(1, 8, 16, 16), g.weights(8, 8, 3, 3), name=name)
    path = tmp_path / "a&b\udcff.anep"
    ane_compile(g.model(g.Conv(x, g.weights(8, 8, 3, 3))), "-o", path)
    ane_dump(path, "--roofline", tmp_path / "r.svg", "--l2-map", tmp_path / "m.svg")
    for picture in "r.svg", "m.svg":
        text = "".join(ElementTree.parse(tmp_path / picture).getroot().itertext())
        assert 'é<b>&"]]>' in text
        assert "a&b" in text


def test_a_program_without_tasks_gives_empty_pictures(ane_compile, ane_dump, identity, tmp_path):
    ane_compile(identity([4]), "-o", tmp_path / "p.anep")
    pictures = ["--roofline", tmp_path / "r.svg", "--l2-map", tmp_path / "m.svg"]
    assert entry_of(ane_dump, tmp_path / "p.anep", *pictures)["tasks"] == 0
    assert shapes_of(tmp_path / "r.svg", "circle") == shapes_of(tmp_path / "m.svg", "rect") == []
    assert "nan" not in (tmp_path / "r.svg").read_text() + (tmp_path / "m.svg").read_text()


def test_a_refused_picture_loses_nothing(ane_dump, program, tmp_path):
    before, picture = program.read_bytes(), tmp_path / "r.svg"
    ane_dump.refuses(program, "--roofline", program, saying="would replace the program")
    ane_dump.refuses(program, "--roofline", picture, "--l2-map", picture, saying="two results")
    ane_dump.refuses(program, "--roofline", picture, "--l2-map", tmp_path / "a/b", saying="a/b")
    ane_dump.refuses(program, "--roofline", picture, "--entry", "other", saying=["other", "main"])
    assert program.read_bytes() == before
    assert list(tmp_path.iterdir()) == []


def test_the_trace_has_no_overlaps_and_its_counters_add_up(ane_run, program, tmp_path):
    report = ane_run.json(program, "--profile", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    for track in {event["tid"] for event in slices}:
        for a, b in pairwise(event for event in slices if event["tid"] == track):
            assert round((a["ts"] + a["dur"]) * 1000) <= round(b["ts"] * 1000)
    moved = sum(
        a["args"]["GB/s"] * (b["ts"] - a["ts"]) * 1000
        for name in ("kernel DMA", "tile DMA")
        for a, b in pairwise(event for event in events if event["name"] == name)
    )
    assert moved == pytest.approx(report["dram_bytes"], rel=0.001)
