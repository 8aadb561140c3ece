# SPDX-License-Identifier: MIT
"""ANE_RANDOM_GRAPHS raises the number of seeds, for a longer search."""

import os

import pytest
from engine_checks import EXACT, NETWORK, check_on_engine
from random_graphs import Convolutional, Rearranging

SEEDS = range(int(os.environ.get("ANE_RANDOM_GRAPHS", "300")))


@pytest.mark.parametrize("seed", SEEDS)
def test_convolutional_graph(ane_run, seed):
    graph = Convolutional(seed)
    check_on_engine(ane_run, graph.build(), graph.inputs, NETWORK)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_convolutional_graph_in_attested_forms(ane_run, seed):
    graph = Convolutional(seed)
    report = check_on_engine(ane_run, graph.build(), graph.inputs, NETWORK, "--attested-only")
    assert report["unattested_tasks"] == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_rearranging_graph(ane_run, seed):
    graph = Rearranging(seed)
    check_on_engine(ane_run, graph.build(), graph.inputs, EXACT)
