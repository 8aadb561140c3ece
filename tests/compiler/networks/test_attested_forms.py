# SPDX-License-Identifier: MIT
"""Each guess is counted, and --attested-only finds a way around it."""

import pytest
from engine_checks import NETWORK, check_on_engine

from support.graph_builder import GraphBuilder


def conv(g, kernel, size=(20, 20), channels=(32, 64), bias=True, group=1, **attributes):
    weights = g.weights(channels[1], channels[0] // group, *kernel)
    x = g.input(1, channels[0], *size)
    return g.Conv(x, weights, g.weights(channels[1]) if bias else None, group=group, **attributes)


def rms_norm(g, x):
    return g.Div(x, g.Sqrt(g.Add(g.ReduceMean(g.Mul(x, x), axes=[-1]), 1e-5)))


def forms(ane_compile, ane_dump, program, model, *options):
    ane_compile(model, "-o", program, *options)
    tasks = ane_dump.json(program)["entries"][0]["segments"][0]["tasks"]
    return [(task["form"], task["evidence"]) for task in tasks]


GUESSES = {
    "convolution 7x7, stride 2x2, sparse, bias": lambda g: conv(g, (7, 7), strides=[2, 2]),
    "convolution 5x5, sparse, bias": lambda g: conv(g, (3, 3), dilations=[2, 2]),
    "convolution 1x3, dense, bias": lambda g: conv(g, (1, 3), channels=(128, 128)),
    "convolution 5x1, dense, bias": lambda g: conv(g, (5, 1)),
    "convolution 3x3, stride 2x1, sparse, bias": lambda g: conv(g, (3, 3), strides=[2, 1]),
    "convolution 3x3, stride 2x2, sparse, bias, relu": lambda g: g.Relu(
        conv(g, (3, 3), strides=[2, 2])
    ),
    "convolution 3x3, stride 2x2, sparse, scale": lambda g: g.AveragePool(
        g.input(1, 8, 21, 21), kernel_shape=[3, 3], strides=[2, 2]
    ),
    "convolution 3x9, stride 1x2, upsample 1x2, sparse, bias, table": lambda g: g.Tanh(
        conv(g, (3, 9), (9, 33), (20, 20), group=20, pads=[1, 4, 1, 4])
    ),
    "binary multiply, relu": lambda g: g.Relu(g.Mul(g.input(4, 9), g.input(4, 9))),
    "unary square, reduced by sum, rsqrt": lambda g: rms_norm(g, g.input(40, 70)),
}


@pytest.mark.parametrize("form", GUESSES)
def test_a_guess_is_shown_and_can_be_avoided(ane_run, ane_compile, ane_dump, tmp_path, form):
    g = GraphBuilder()
    model, program = g.model(GUESSES[form](g)), tmp_path / "m.anep"
    listed = forms(ane_compile, ane_dump, program, model)
    assert [name for name, evidence in listed if evidence == "guess"] == [form]
    assert form in ane_dump(program).stdout
    assert check_on_engine(ane_run, model, g.inputs, NETWORK)["unattested_tasks"] == 1
    ane_run.refuses(program, "--attested-only", saying=form)

    report = check_on_engine(ane_run, model, g.inputs, NETWORK, "--attested-only")
    assert report["unattested_tasks"] == 0


@pytest.mark.parametrize(
    ("layer", "form"),
    [
        (
            lambda g: conv(g, (2, 2), channels=(8, 8), group=8, strides=[2, 2]),
            ("convolution 3x3, stride 2x2, sparse, bias", "apple"),
        ),
        (
            lambda g: conv(g, (1, 3), (1, 500), (4, 4), strides=[1, 2]),
            ("convolution 3x3, stride 2x2, sparse, bias", "apple"),
        ),
        (
            lambda g: conv(g, (1, 1), channels=(2, 2), pads=[0, 1, 0, 0]),
            ("convolution 3x3, dense, bias", "silicon"),
        ),
    ],
)
def test_a_small_window_grows_where_that_costs_little(
    ane_run, ane_compile, ane_dump, tmp_path, layer, form
):
    g = GraphBuilder()
    model = g.model(layer(g))
    assert forms(ane_compile, ane_dump, tmp_path / "m.anep", model) == [form]
    check_on_engine(ane_run, model, g.inputs, NETWORK)


def test_an_activation_is_split_off_where_that_costs_little(ane_compile, ane_dump, tmp_path):
    g = GraphBuilder()
    y = g.Relu(conv(g, (3, 3), (29, 29), (128, 256), strides=[2, 2]))
    model = g.model(g.Conv(g.Conv(y, g.weights(512, 256, 3, 3)), g.weights(8, 512, 1, 1)))
    assert forms(ane_compile, ane_dump, tmp_path / "m.anep", model)[:2] == [
        ("convolution 3x3, stride 2x2, sparse, bias", "apple"),
        ("copy, relu", "silicon"),
    ]
