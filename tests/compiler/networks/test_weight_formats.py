# SPDX-License-Identifier: MIT
"""Sparse, int8 and palette weights: their results, their sizes, and the guesses that they need."""

import os

import numpy as np
import pytest
from engine_checks import NETWORK, ONE_LAYER, check_on_engine
from random_graphs import Attending, Convolutional

from support.graph_builder import GraphBuilder
from support.reference import relative_l2, run_reference

FORMATS = {"int8": "int8", "palette4": "palette"}  # and the word in a task's form
SHARES = {"int8": 0.56, "palette4": 0.31}


def per_channel(values, weights):
    return np.float32(values).reshape(-1, *[1] * (weights.ndim - 1))


def uneven(g, *shape):
    """Channels of different sizes, as folding a batch norm leaves them."""
    weights = g.weights(*shape)
    return weights * per_channel(np.exp(g.rng.uniform(-2, 1, shape[0])), weights)


def on_a_grid(low, high):
    """Dequantized integers, with a scale for each channel. Few channels use the whole range."""

    def draw(g, *shape):
        weights = g.weights(*shape)
        whole = np.clip(np.rint(weights / weights.std() * high / 3), low, high)
        return whole * per_channel(g.rng.uniform(0.5, 4, shape[0]) * weights.std() / high, weights)

    return draw


def sixteen_values(g, *shape):
    values = g.weights(16, int(np.prod(shape[1:])))[:, 0]
    values[0] = 0  # a stride adds taps of zero
    return g.rng.choice(values, shape)


def conv(g, draw, source, shape, bias=True, **attributes):
    biases = g.weights(shape[0]) if bias else None
    return g.Conv(g.input(*source), draw(g, *shape), biases, **attributes)


LAYERS = {
    "3x3": lambda g, w: g.Relu(conv(g, w, (1, 24, 9, 11), (70, 24, 3, 3), pads=[1] * 4)),
    "strided": lambda g, w: conv(g, w, (1, 64, 21, 21), (64, 64, 3, 3), strides=[2, 2]),
    "grouped batch": lambda g, w: conv(g, w, (2, 96, 6, 6), (99, 32, 3, 3), group=3),
    "several passes": lambda g, w: conv(g, w, (1, 512, 3, 14), (520, 512, 3, 3), bias=False),
    "one row": lambda g, w: g.Gemm(g.input(1, 333), w(g, 601, 333), g.weights(601), transB=1),
    "rows": lambda g, w: g.MatMul(g.input(40, 256), w(g, 192, 256).T),
    "table": lambda g, w: g.Tanh(conv(g, w, (1, 128, 5, 5), (128, 128, 1, 1))),
}
LOSSLESS = {
    "int8": ("int8", on_a_grid(-128, 127)),
    "int4": ("palette4", on_a_grid(-8, 7)),
    "sixteen values": ("palette4", sixteen_values),
}


@pytest.fixture
def compiled(ane_compile, ane_dump, tmp_path):
    def compile_and_list(model, *options):
        """The program's bytes, and the form and evidence of each task."""
        program = tmp_path / "m.anep"
        ane_compile(model, "-o", program, *options)
        tasks = ane_dump.json(program)["entries"][0]["segments"][0]["tasks"]
        return program.read_bytes(), [(task["form"], task["evidence"]) for task in tasks]

    return compile_and_list


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("kind", LOSSLESS)
def test_quantized_weights_lose_nothing(ane_run, compiled, kind, layer):
    format_name, draw = LOSSLESS[kind]
    g = GraphBuilder()
    model = g.model(LAYERS[layer](g, draw))
    report = check_on_engine(ane_run, model, g.inputs, ONE_LAYER, "--weights", format_name)
    _, tasks = compiled(model, "--weights", format_name)
    compressed = [evidence for form, evidence in tasks if FORMATS[format_name] in form]
    assert set(compressed) == {"guess"}
    assert report["unattested_tasks"] >= len(compressed)
    for form, _ in tasks:
        assert not ("scale" in form and "bias" in form)
        assert not ("palette" in form and "table" in form)


def test_a_qdq_model_streams_its_own_integers(ane_run):
    g = GraphBuilder()
    whole = g.rng.integers(-127, 128, (256, 96), np.int8)
    scales = np.float32(g.rng.uniform(2e-4, 2e-3, 96))
    weights = g.DequantizeLinear(whole, scales, np.zeros(96, np.int8), axis=1)
    model = g.model(g.MatMul(g.input(5, 256), weights))
    report = check_on_engine(ane_run, model, g.inputs, ONE_LAYER, "--weights", "int8")
    assert report["unattested_tasks"] == 1


# Of normal weights: 127 steps up to 3.3 deviations leave 0.0075, and the best 16 levels 0.097.
ROUNDING = {"int8": 0.0075, "palette4": 0.097}


@pytest.mark.parametrize("format_name", FORMATS)
def test_small_channels_are_served_as_well_as_large_ones(ane_run, format_name):
    g = GraphBuilder()
    model = g.model(conv(g, uneven, (1, 64, 16, 16), (128, 64, 3, 3), bias=False))
    result = ane_run.infer(model, g.inputs, "--weights", format_name)
    (expected,) = run_reference(model, g.inputs).values()
    errors = [relative_l2(*pair) for pair in zip(result.output[0], expected[0], strict=True)]
    assert np.mean(errors) < 1.15 * ROUNDING[format_name]
    assert max(errors) < 1.75 * ROUNDING[format_name]


@pytest.mark.parametrize("format_name", FORMATS)
def test_errors_cancel_on_an_even_input(ane_run, format_name):
    g = GraphBuilder()
    model = g.model(g.MatMul(g.input_of(np.ones((1, 1024), np.float32)), g.weights(64, 1024).T))
    check_on_engine(ane_run, model, g.inputs, ROUNDING[format_name] / 4, "--weights", format_name)


@pytest.mark.parametrize("size", [2e-3, 1, 3000])
@pytest.mark.parametrize("place", ["sum", "weights"])
def test_int8_has_the_range_of_fp16_wherever_the_scale_is_applied(ane_run, place, size):
    g = GraphBuilder()
    x = g.input_of(np.float32(g.rng.standard_normal((3, 256)) * size))
    model = g.model(g.MatMul(x, on_a_grid(-127, 127)(g, 128, 256).T))
    device = f"mock:scale_place={place},bias_order=after_scale"
    # The accumulator rounds each of 256 products to 2^-16.
    tolerance = ONE_LAYER + 2**-13 / size
    report = check_on_engine(
        ane_run, model, g.inputs, tolerance, "--weights", "int8", "--device", device
    )
    assert report["unattested_tasks"] > 0
    assert not [warning for warning in report["warnings"] if "overflow" in warning]


@pytest.mark.parametrize("format_name", FORMATS)
def test_size_traffic_and_passes_follow_the_format(ane_run, compiled, format_name):
    g = GraphBuilder()
    model = g.model(LAYERS["several passes"](g, uneven))
    plain, plain_tasks = compiled(model)
    small, small_tasks = compiled(model, "--weights", format_name)
    assert small == compiled(model, "--weights", format_name)[0]
    assert len(small) < SHARES[format_name] * len(plain)
    assert len(small_tasks) < len(plain_tasks)
    before = ane_run.infer(model, g.inputs).report
    after = ane_run.infer(model, g.inputs, "--weights", format_name).report
    assert after["dram_bytes"] < SHARES[format_name] * before["dram_bytes"]


@pytest.mark.parametrize("format_name", FORMATS)
def test_layers_that_would_save_nothing_stay_fp16(compiled, format_name):
    g = GraphBuilder()
    tiny = conv(g, uneven, (1, 4, 8, 8), (16, 4, 1, 1))
    model = g.model(g.Conv(tiny, g.weights(16, 1, 3, 3), group=16))
    assert compiled(model, "--weights", format_name) == compiled(model)


@pytest.mark.parametrize("format_name", FORMATS)
def test_compression_is_refused_with_attested_only(ane_run, format_name):
    g = GraphBuilder()
    model = g.model(LAYERS["rows"](g, uneven))
    ane_run.refuses(model, "--weights", format_name, "--attested-only", saying="unattested")


def test_a_byte_palette_stands_in_where_scales_would_cost_traffic(ane_run, compiled):
    def large_layer(draw):
        g = GraphBuilder()
        return g.model(conv(g, draw, (1, 256, 40, 32), (256, 256, 1, 1))), g.inputs

    model, inputs = large_layer(uneven)
    report = check_on_engine(ane_run, model, inputs, 1.5 * ROUNDING["int8"], "--weights", "int8")
    assert compiled(model, "--weights", "int8")[1] == [("convolution 1x1, palette, bias", "guess")]
    assert report["dram_bytes"] < ane_run.infer(model, inputs).report["dram_bytes"]

    already_quantized, _ = large_layer(on_a_grid(-127, 127))
    assert compiled(already_quantized, "--weights", "int8") == compiled(already_quantized)


def pruned(share):
    return lambda g, *shape: uneven(g, *shape) * (g.rng.random(shape) >= share)


@pytest.mark.parametrize("layer", LAYERS)
def test_pruned_weights_stream_sparse_without_a_guess(ane_run, compiled, layer):
    g, full = GraphBuilder(), GraphBuilder()
    model = g.model(LAYERS[layer](g, pruned(0.7)))
    report = check_on_engine(ane_run, model, g.inputs, ONE_LAYER, "--attested-only")
    assert any("sparse" in form for form, _ in compiled(model)[1])
    dense = ane_run.infer(full.model(LAYERS[layer](full, uneven)), full.inputs, "--attested-only")
    assert report["dram_bytes"] < dense.report["dram_bytes"]


def test_the_smallest_stream_wins(compiled):
    def tasks(share, *options):
        g = GraphBuilder()
        return compiled(g.model(LAYERS["several passes"](g, pruned(share))), *options)[1]

    dense, sparse = tasks(0.03), tasks(0.9)
    assert not any("sparse" in form for form, _ in dense)
    assert len(sparse) < len(dense)
    assert tasks(0.9, "--weights", "int8") == sparse


@pytest.mark.parametrize("seed", range(int(os.environ.get("ANE_RANDOM_GRAPHS", "300")) // 15))
@pytest.mark.parametrize("kind", [Convolutional, Attending])
def test_random_graphs_in_int8(ane_run, kind, seed):
    graph = kind(seed)
    # Rounding to int8 costs each layer 0.0075, and a graph has several.
    tolerance = NETWORK + 3 * ROUNDING["int8"]
    check_on_engine(ane_run, graph.build(), graph.inputs, tolerance, "--weights", "int8")
