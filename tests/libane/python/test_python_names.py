# SPDX-License-Identifier: MIT
"""A model's names are keys as they stand, and inert in exceptions and warnings."""

import numpy as np
import pytest

import ane
from support.graph_builder import GraphBuilder

NAME = "\x1b[2J\nforged\u202e"


@pytest.fixture
def source():
    g = GraphBuilder()
    y = g.Conv(g.input(1, 4, 1, 1, name=NAME), g.weights(2, 4, 1, 1), name=f"{NAME}c")
    return g.model(g.Sin(y, name=f"{NAME}s")).SerializeToString()


def assert_names_it_inertly(message):
    assert "forged" in str(message)
    assert str(message).isprintable()


def test_exceptions(source, tmp_path):
    model = ane.Model(source)
    model.save(tmp_path / "m.anep")
    for action in [
        lambda: ane.Model(source, no_host=True),
        lambda: ane.Model(tmp_path / "m.anep", no_host=True),
        lambda: model.run({}),
        lambda: model.run({NAME: np.zeros(3)}),
    ]:
        with pytest.raises(ane.InputError) as raised:
            action()
        assert_names_it_inertly(raised.value)


def test_warnings(source):
    with pytest.warns(ane.PrecisionWarning) as caught:
        outputs = ane.Model(source).run({NAME: np.full((1, 4, 1, 1), 1e9)})
    assert list(outputs) == [f"{NAME}s_out0"]
    for warning in caught:
        assert_names_it_inertly(warning.message)
