# SPDX-License-Identifier: MIT
"""Our programs against Apple's, and Documentation/parity.md against both."""

import re
from collections import Counter

import numpy as np
import pytest

from parity.comparison import compare
from support.paths import ROOT

PAGE = (ROOT / "Documentation/parity.md").read_text()


@pytest.fixture(scope="module")
def comparisons(shared, ane_compile, ane_dump, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parity")
    cases = sorted(shared.glob("apple-programs/cases/*.case"))
    assert cases
    return [compare(case, folder, ane_compile, ane_dump) for case in cases]


def listed_under(heading):
    """The quoted names in the first column of that section's table."""
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)
    return {name for cell in cells for name in re.findall("`([^`]+)`", cell)}


def test_our_programs_compute_the_same_graphs(comparisons, ane_run):
    """By the same judge as Apple's programs."""
    for each in comparisons:
        trial = each.trial
        inputs = {
            str(n): trial.inputs[name].reshape(surface[:4])
            for n, (name, surface) in enumerate(zip(trial.names, trial.surfaces()[1:], strict=True))
        }
        result = ane_run.infer(each.ours.path, inputs)
        assert trial.fault(result.output) is None, each.name
        assert result.report["unattested_tasks"] == 0, each.name


def test_no_more_tasks_or_traffic_in_total(comparisons):
    tasks = np.sum([[len(c.theirs.tasks), len(c.ours.tasks)] for c in comparisons], axis=0)
    traffic = np.sum([[c.theirs.dram_bytes, c.ours.dram_bytes] for c in comparisons], axis=0)
    assert tasks[1] <= tasks[0]
    assert traffic[1] <= traffic[0]
    assert f"| Apple's | {tasks[0]} | {traffic[0]:,} |" in PAGE
    assert f"| Ours | {tasks[1]} | {traffic[1]:,} |" in PAGE


@pytest.mark.parametrize("container", ["anec", "anep"])
def test_nor_with_the_default_options(comparisons, ane_compile, container):
    models = [each.ours.path.with_name(f"{each.name}.onnx") for each in comparisons]
    reports = [
        ane_compile.json(model, "-o", model.with_suffix(f".{container}")) for model in models
    ]
    tasks, traffic = (sum(report[key] for report in reports) for key in ("tasks", "dram_bytes"))
    assert tasks <= sum(len(each.theirs.tasks) for each in comparisons)
    assert traffic <= sum(each.theirs.dram_bytes for each in comparisons)
    assert f"`.{container}` | {tasks} | {traffic:,} |" in PAGE


def test_weight_streams_are_identical(comparisons):
    pairs = [(each.name, pair) for each in comparisons for pair in each.pairs]
    assert [name for name, pair in pairs if pair.same_weights is False] == []
    assert f"{sum(bool(pair.same_weights) for _, pair in pairs)} pairs have weights" in PAGE
    assert {name for name, pair in pairs if pair.same_table is False} == listed_under("Tables")


def test_each_difference_has_its_reason(comparisons):
    pairs = [pair for each in comparisons for pair in each.pairs]
    fields = Counter(name for pair in pairs for name in pair.differences)
    assert set(fields) == listed_under("Fields")
    for names, count in re.findall(r"^\| (`.*`) \| (\d+) \|", PAGE, re.MULTILINE):
        assert sum(fields[name] for name in re.findall("`([^`]+)`", names)) == int(count), names
    assert f"{len(pairs)} pairs have {sum(pair.field_count for pair in pairs):,} fields" in PAGE
    assert {each.name for each in comparisons if not each.same_lowering} == listed_under(
        "Lowerings"
    )


def test_the_attested_forms_are_those_of_apples_programs(comparisons, shared, ane_dump):
    tasks = [task for each in comparisons for task in each.theirs.tasks]
    for program in shared.glob("apple-programs/hwx/*.hwx"):
        tasks += ane_dump.json(program)["entries"][0]["segments"][0]["tasks"]
    source = (ROOT / "compiler/target/apple_forms.hpp").read_text()
    assert {task["form"] for task in tasks} == set(re.findall(r'"(.*)",', source))
    assert "guess" not in {task["evidence"] for task in tasks}
