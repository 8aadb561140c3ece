# SPDX-License-Identifier: MIT
"""ONNX's own cases: each gets the right answer or a refusal, never a wrong answer."""

import os
import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from operator_page import PLACES, place_of
from recipes import RECIPES, draw
from shipped_cases import converted_cases, node_cases, run_case

# What a case of listed operators and plain types may still be refused for.
LIMITS = ["is not supported. ", "does not exist before opset 9", "'the number of tokens' holds 0"]
KNOWN_WRONG = {
    "sce_small_loss.*expanded": "LogSoftmax gives 0 for logarithms smaller than fp16's step at 1",
}


def run_all(ane_run, cases, directory):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda case: run_case(ane_run, case, directory / case.name), cases))


@pytest.fixture(scope="module")
def outcomes(ane_run, tmp_path_factory):
    return run_all(ane_run, [*node_cases()], tmp_path_factory.mktemp("cases"))


def test_every_case_converted_from_pytorch_passes(ane_run, tmp_path):
    converted = run_all(ane_run, [*converted_cases()], tmp_path)
    print(f"{sum(it.wholly_on_engine for it in converted)} of {len(converted)} on the engine")
    assert converted
    assert [(it.case.name, it.fault, it.refusal) for it in converted if not it.passed] == []


def faults(outcomes, wanted):
    return [f"{it.case.name}: {it.fault}" for it in outcomes if it.fault and wanted(it.case.name)]


def test_no_answer_is_wrong(outcomes):
    assert faults(outcomes, lambda name: not any(re.search(it, name) for it in KNOWN_WRONG)) == []


@pytest.mark.parametrize(
    "pattern",
    [pytest.param(it, marks=pytest.mark.xfail(reason=why)) for it, why in KNOWN_WRONG.items()],
)
def test_answers_known_to_be_wrong(outcomes, pattern):
    assert faults(outcomes, re.compile(pattern).search) == []


def test_most_cases_pass_and_many_run_wholly_on_the_engine(outcomes):
    passed = sum(it.passed for it in outcomes)
    on_engine = sum(it.wholly_on_engine for it in outcomes)
    print(f"Of {len(outcomes)} cases {passed} pass, {on_engine} wholly on the engine")
    assert passed >= 1800
    assert on_engine >= 900


def test_listed_operators_are_refused_only_at_a_limit(outcomes):
    refused = [it for it in outcomes if it.refusal and it.case.is_plain]
    listed = [it for it in refused if it.case.operators <= set(PLACES)]
    assert [it.refusal for it in listed if not any(limit in it.refusal for limit in LIMITS)] == []


def places_seen(ane_run, operator, shipped):
    """Where it ran alone in ONNX's cases, and then among its helpers in random graphs."""
    yield from shipped
    for seed in range(32 if operator in RECIPES else 0):
        report = ane_run.infer(*draw(operator, seed, followers=0)).report
        own = [node for node in report["host_nodes"] if node["op"] == operator]
        yield place_of(report | {"host_nodes": own})


def runs_as_listed(ane_run, operator, shipped):
    listed, seen = PLACES[operator], places_seen(ane_run, operator, shipped)
    if listed == "engine or host":
        return "engine" in seen and any(
            "host" in it for it in places_seen(ane_run, operator, shipped)
        )
    if listed in ("engine", "host and engine"):
        return listed in seen and (listed == "engine" or "engine" not in shipped)
    if shipped:
        return listed in shipped and shipped <= {listed, "compiler"}
    return ("host" in next(seen)) == (listed == "host")


def test_operators_run_where_the_page_says(ane_run, outcomes):
    shipped = defaultdict(set)
    for it in outcomes:
        if it.passed and len(nodes := it.case.model.graph.node) == 1:
            shipped[nodes[0].op_type].add(place_of(it.report))
    assert len(PLACES) >= 130
    assert [op for op in PLACES if not runs_as_listed(ane_run, op, shipped[op])] == []
