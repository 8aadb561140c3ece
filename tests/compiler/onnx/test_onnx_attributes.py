# SPDX-License-Identifier: MIT
"""Every attribute of every version of every accepted operator, as the schemas list them."""

from dataclasses import replace
from itertools import combinations

import pytest
from judges import Refusal, difference, on_the_mock
from schemas import VERSIONS, sampled
from settlements import expectations

each_version = pytest.mark.parametrize("version", VERSIONS, ids=str)


def variants(version, changes_at_once):
    for usual, changes in sampled(version):
        for chosen in map(dict, combinations(changes, changes_at_once)):
            if len(chosen) == changes_at_once:
                yield usual.changed(chosen)


def trial(node):
    """Says "right", "refused" or "unjudged". A wrong result fails the test."""
    expected = expectations(node)
    try:
        ours = on_the_mock(*node.build(), like=next(iter(expected.values()), None))
    except Refusal as refusal:
        assert "node 'n'" in str(refusal), node
        return "refused"
    for judge, results in expected.items():
        assert not difference(ours, results), f"{node}, by the {judge}"
    return "right" if expected else "unjudged"


@each_version
def test_each_attribute_is_honoured_or_refused(version):
    outcomes = [(node, trial(node)) for count in (0, 1) for node in variants(version, count)]
    assert any(outcome == "right" for _, outcome in outcomes)
    settled = {key for node, outcome in outcomes if outcome != "unjudged" for key in node.values}
    assert set(version.schema.attributes) <= settled


@each_version
def test_the_last_opset_of_a_version_and_constant_operands_change_nothing(version):
    for node in variants(version, 0):
        outcome = trial(node)
        assert trial(replace(node, fed=0)) == outcome, node
        if not version.schema.deprecated:
            assert trial(replace(node, opset=version.opsets[-1])) in (outcome, "unjudged"), node


@each_version
def test_an_attribute_that_the_version_lacks_is_refused(version):
    others = [other for other in VERSIONS if other.op == version.op]
    foreign = {"invented": 1} | {
        name: value
        for other in others
        for node in variants(other, 1)
        for name, value in node.values.items()
        if isinstance(name, str) and name not in version.schema.attributes
    }
    usual = next(variants(version, 0))
    for name, value in foreign.items():
        with pytest.raises(Refusal, match=f"node 'n'.*'{name}'"):
            on_the_mock(*usual.changed({name: value}).build())


@pytest.mark.slow
@each_version
def test_each_pair_of_changes(version):
    for node in variants(version, 2):
        trial(node)
