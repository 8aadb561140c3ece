# SPDX-License-Identifier: MIT
import importlib

import pytest
from legacy_support import Installation, Program

from support.graph_builder import GraphBuilder
from support.paths import ROOT
from support.reference import run_reference


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("existing-programs"))


@pytest.fixture(scope="session")
def make_anec(ane_compile, tmp_path_factory):
    def make(builder, *outputs, options=()):
        model = builder.model(*outputs)
        path = tmp_path_factory.mktemp("anec") / "model.anec"
        ane_compile(model, "--format", "anec", "-o", path, *options)
        wanted = run_reference(model, builder.inputs)
        return Program(path, list(builder.inputs.values()), list(wanted.values()))

    return make


@pytest.fixture(scope="session")
def make_network(make_anec):
    """Two inputs and two outputs, all of different shapes, with rows that need padding."""

    def make(*options):
        g = GraphBuilder(seed=3)
        picture, gains = g.input(1, 3, 19, 21), g.input(1, 24, 1, 1)
        features = g.Mul(g.Relu(g.Conv(picture, g.weights(24, 3, 3, 3), pads=[1] * 4)), gains)
        coarse = g.Conv(features, g.weights(10, 24, 3, 3), g.weights(10), strides=[2, 2])
        return make_anec(g, coarse, g.GlobalAveragePool(features), options=options)

    return make


@pytest.fixture(scope="session")
def network(make_network):
    return make_network()


@pytest.fixture(scope="session")
def apple(shared):
    """Makes the trial of one of Apple's programs, by name."""
    folder = shared / "apple-programs"
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        trial = importlib.import_module("check").Trial
    return lambda name: trial(folder / f"cases/{name}.case")


@pytest.fixture(scope="session")
def apple_files():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "tests/compiler/program")
        return importlib.import_module("apple_files")
