# SPDX-License-Identifier: MIT
"""ANE_RANDOM_GRAPHS raises the number of seeds, for a longer search."""

import os

import pytest
from engine_checks import EXACT, NETWORK, check_on_engine
from random_graphs import Algebraic, Attending, Convolutional, Oversized, Rearranging

from support.reference import relative_l2, run_reference

SEEDS = range(int(os.environ.get("ANE_RANDOM_GRAPHS", "300")))


@pytest.mark.parametrize("seed", SEEDS)
def test_convolutional_graph(ane_run, seed):
    graph = Convolutional(seed)
    check_on_engine(ane_run, graph.build(), graph.inputs, NETWORK)


@pytest.mark.parametrize("seed", SEEDS[::10])
def test_graph_that_overfills_l2(ane_run, seed):
    graph = Oversized(seed)
    options = graph.pick([], ["--attested-only"])
    check_on_engine(ane_run, graph.build(), graph.inputs, NETWORK, *options)


@pytest.mark.parametrize("seed", SEEDS[::4])
@pytest.mark.parametrize("kind", [Convolutional, Rearranging, Algebraic, Attending])
def test_graph_in_attested_forms(ane_run, kind, seed):
    graph = kind(seed)
    report = check_on_engine(ane_run, graph.build(), graph.inputs, NETWORK, "--attested-only")
    assert report["unattested_tasks"] == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_rearranging_graph(ane_run, seed):
    graph = Rearranging(seed)
    check_on_engine(ane_run, graph.build(), graph.inputs, EXACT)


@pytest.mark.parametrize("seed", SEEDS)
def test_algebraic_graph(ane_run, seed):
    graph = Algebraic(seed)
    check_on_engine(ane_run, graph.build(), graph.inputs, NETWORK)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_attending_graph(ane_run, seed):
    graph = Attending(seed)
    check_on_engine(ane_run, graph.build(), graph.inputs, NETWORK)


@pytest.mark.parametrize("seed", SEEDS[::6])
@pytest.mark.parametrize("kind", [Convolutional, Algebraic, Attending])
def test_graph_with_plain_surfaces(ane_run, ane_compile, tmp_path, kind, seed):
    def nchw(array):
        return array.reshape((1,) * (4 - array.ndim) + array.shape)

    graph = kind(seed)
    model, program = graph.build(), tmp_path / "graph.anec"
    ane_compile(model, "-o", program, "--format", "anec")
    outputs = ane_run.infer(program, {"0": nchw(graph.inputs["x0"])}).outputs.values()
    for actual, expected in zip(outputs, run_reference(model, graph.inputs).values(), strict=True):
        assert relative_l2(actual, nchw(expected)) <= NETWORK
