# SPDX-License-Identifier: MIT
"""Rewrites that save tasks or DRAM traffic: what they leave, and that the result is still right."""

import numpy as np
import pytest
from engine_checks import EXACT, NETWORK, ONE_LAYER, check_on_engine

from support.graph_builder import GraphBuilder

HALF = 2
INT8 = 2e-2


def report_of(ane_run, g, *outputs, tolerance=NETWORK, options=()):
    return check_on_engine(ane_run, g.model(*outputs), g.inputs, tolerance, *options)


def listing(ane_compile, folder, model, phase):
    return ane_compile(model, "-o", folder / "m.anep", "--dump", phase).stdout


def count_after_fusion(ane_compile, folder, model, operation):
    return listing(ane_compile, folder, model, "fuse").count(f"= {operation}")


def matrix(g, rows, columns):
    return np.ascontiguousarray(g.weights(columns, rows).T)


def gains(g, count):
    return g.rng.uniform(0.5, 2, count).astype(np.float32)


def test_scales_are_finished_without_being_joined(ane_run):
    g = GraphBuilder()
    sides = (96, 32, 10)
    scales = []
    for side in sides:
        x = g.input(1, 4, side, side)
        branches = [g.Conv(x, g.weights(channels, 4, 1, 1)) for channels in (64, 80)]
        scales.append(g.Reshape(g.Concat(*branches, axis=1), [1, 144, -1]))
    bins, scores = g.node("Split", g.Concat(*scales, axis=2), [64, 80], axis=1, outputs=2)
    shares = g.Softmax(g.Transpose(g.Reshape(bins, [1, 4, 16, -1]), perm=[0, 2, 1, 3]), axis=1)
    means = g.Conv(shares, np.arange(16, dtype="f4").reshape(1, 16, 1, 1) / 16)
    y = g.Concat(g.Reshape(means, [1, 4, -1]), g.Sigmoid(scores), axis=1)
    joined = 144 * sum(side**2 for side in sides) * HALF
    assert report_of(ane_run, g, y)["dram_bytes"] < joined


@pytest.mark.parametrize("axis", [1, 2, 3])
def test_work_on_the_parts_of_a_large_concatenation(ane_run, axis):
    g = GraphBuilder()
    x = g.Concat(g.input(1, 16, 96, 96), g.Relu(g.input(1, 16, 96, 96)), axis=axis)
    shape = [1, 16, 96, 96]
    shape[axis] *= 2
    y = g.Mul(g.Add(x, g.weights(shape[1], 1, 1)), g.input(*shape[2:]))
    y = g.Slice(g.ReduceMax(g.Softmax(y, axis=2), axes=[3]), [3], [-5], [1])
    report_of(ane_run, g, y)


def test_work_is_not_split_at_the_border_of_a_padded_picture(ane_run):
    g = GraphBuilder()
    x = g.Pad(g.input(2, 8, 236, 144), [0, 0, 2, 1, 0, 0, 1, 2], mode="reflect")
    report = report_of(ane_run, g, g.Relu(g.Conv(x, g.weights(16, 8, 1, 1))))
    assert report["dram_bytes"] < 1.25 * 2 * (2 * 8 * 236 * 144 + 2 * 16 * 239 * 147)


def appended(g, rows, count):
    """A large tensor that has grown by 32 rows at a time."""
    x, row = g.input(rows, 32), g.input(32, 32)
    for _ in range(count):
        x = g.Concat(x, row, axis=0)
    return x


@pytest.mark.parametrize(
    ("rows", "appends", "parts"), [(8192, 3, 4), (8192, 4, 1), (2**20, 256, 1)]
)
def test_parts_are_counted_through_nested_concatenations(
    ane_compile, tmp_path, rows, appends, parts
):
    g = GraphBuilder()
    y = g.Softmax(appended(g, rows, appends))
    assert count_after_fusion(ane_compile, tmp_path, g.model(y), "softmax") == parts


@pytest.mark.parametrize("reader", ["Softmax", "Slice"])
def test_deeply_nested_concatenations_do_not_exhaust_the_stack(ane_compile, tmp_path, reader):
    g = GraphBuilder()
    x = appended(g, 8192, 12000)
    y = g.Softmax(x) if reader == "Softmax" else g.Slice(x, [0], [16], [1])
    assert count_after_fusion(ane_compile, tmp_path, g.model(y), reader.lower()) == 1


@pytest.mark.parametrize("source", ["concatenation", "heads"])
def test_parts_do_not_multiply_a_long_run_of_layers(ane_compile, tmp_path, source):
    g = GraphBuilder()
    parts, layers = 16, 100
    if source == "heads":
        x = g.Softmax(g.MatMul(g.input(parts, 736, 4), g.input(parts, 4, 736)))
    else:
        x = g.Concat(*(g.input(2048, 32) for _ in range(parts)), axis=0)
    for _ in range(layers):
        x = g.Tanh(x)
    assert layers < count_after_fusion(ane_compile, tmp_path, g.model(x), "tanh") <= layers + 1024


@pytest.mark.parametrize(("order", "tasks"), [((0, 1), 3), ((1, 0), 5)])
def test_halves_that_are_joined_again_stay_in_place(ane_run, order, tasks):
    g = GraphBuilder()
    x = g.Conv(g.input(1, 8, 12, 12), g.weights(16, 8, 1, 1))
    halves = g.node("Split", x, axis=1, outputs=2)
    parts = [*(halves[i] for i in order), g.Conv(halves[1], g.weights(8, 8, 1, 1))]
    y = g.Conv(g.Concat(*parts, axis=1), g.weights(8, 24, 1, 1))
    assert report_of(ane_run, g, y)["tasks"] == tasks


@pytest.mark.parametrize(
    ("taps", "dilation", "maxima"), [(4, 1, 2), (5, 2, 3), (7, 1, 3), (13, 1, 4)]
)
def test_pooling_windows_share_their_maxima(ane_run, taps, dilation, maxima):
    g = GraphBuilder()
    x = g.input_of(g.rng.standard_normal((1, 3, 30, 40)).astype("f2").astype("f4"))
    y = g.MaxPool(x, kernel_shape=[taps, 1], dilations=[dilation, 1])
    assert report_of(ane_run, g, y, tolerance=EXACT)["tasks"] == maxima


@pytest.mark.parametrize(("taps", "stride", "pad"), [(5, 1, 2), (3, 2, 1), (4, 3, 2), (3, 1, 2)])
def test_pooling_is_exact_at_the_borders(ane_run, taps, stride, pad):
    g = GraphBuilder()
    x = g.input_of(-g.rng.uniform(1, 9, (2, 40, 11, 12)).astype("f2").astype("f4"))
    y = g.MaxPool(x, kernel_shape=[taps] * 2, strides=[stride] * 2, pads=[pad] * 4)
    report_of(ane_run, g, y, tolerance=EXACT)


@pytest.mark.parametrize("activation", ["Relu", "Tanh"])
def test_pixels_are_repeated_after_their_convolution(ane_run, ane_compile, tmp_path, activation):
    g = GraphBuilder()
    large = g.Resize(g.input(1, 128, 32, 24), None, [1.0, 1.0, 2.0, 3.0])
    y = g.node(activation, g.Conv(large, g.weights(32, 128, 1, 1), g.weights(32)))[0]
    report_of(ane_run, g, y)
    assert "[1,128,64,72]" not in listing(ane_compile, tmp_path, g.model(y), "fuse")
    assert "[1,128,64,72]" in listing(ane_compile, tmp_path, g.model(y), "import")


def test_an_enlarged_image_cancels_the_one_that_it_is_joined_to(ane_run):
    g = GraphBuilder()
    coarse = g.input_of(np.full((1, 128, 32, 32), 300, "f4"))
    fine = g.input_of(300 + g.rng.integers(-8, 8, (1, 128, 64, 64)).astype("f4") / 4)
    weights = g.weights(32, 128, 1, 1).astype("f2").astype("f4")
    joined = g.Concat(g.Resize(coarse, None, [1.0, 1.0, 2.0, 2.0]), fine, axis=1)
    y = g.Conv(joined, np.concatenate([weights, -weights], axis=1))
    report_of(ane_run, g, y, tolerance=ONE_LAYER)


def attention(g, heads, queries, keys, width):
    query, key = g.input(heads, queries, width), g.input(heads, width, keys)
    shares = g.Softmax(g.Add(g.Mul(g.MatMul(query, key), 0.25), g.input(keys)))
    return g.MatMul(shares, g.input(heads, keys, width))


def test_attention_weights_do_not_become_a_kernel(ane_run):
    g = GraphBuilder()
    written_and_read = 2 * 8 * 192**2 * HALF
    assert report_of(ane_run, g, attention(g, 8, 192, 192, 32))["dram_bytes"] < written_and_read


@pytest.mark.parametrize(("tokens", "apart"), [(512, False), (736, True)])
def test_large_heads_are_taken_one_at_a_time(ane_run, ane_compile, tmp_path, tokens, apart):
    g = GraphBuilder()
    y = attention(g, 3, tokens, tokens, 16)
    report_of(ane_run, g, y)
    assert count_after_fusion(ane_compile, tmp_path, g.model(y), "softmax") == (3 if apart else 1)


def test_large_heads_with_constant_values(ane_run):
    g = GraphBuilder()
    shares = g.Softmax(g.MatMul(g.input(2, 736, 4), g.input(2, 4, 736)))
    report_of(ane_run, g, g.MatMul(shares, 50 * g.weights(2, 736, 4)))


@pytest.mark.parametrize(("heads", "rows"), [(12, 1), (3, 3), (8, 4)])
def test_few_rows_of_several_heads_share_one_kernel(ane_run, ane_compile, tmp_path, heads, rows):
    g = GraphBuilder()
    values = g.Transpose(g.Reshape(g.input(100, heads * 32), [100, heads, 32]), perm=[1, 0, 2])
    y = g.MatMul(g.input(heads, rows, 100), values)
    report_of(ane_run, g, y, tolerance=ONE_LAYER)
    tasks = listing(ane_compile, tmp_path, g.model(y), "schedule")
    assert f"[1 1 {heads * rows}:" in tasks.partition("kernel=")[2]


def test_layers_share_the_copy_of_their_input(ane_run):
    g = GraphBuilder()
    x = g.Softmax(g.input(40, 64))
    one = report_of(ane_run, g, first := g.MatMul(x, matrix(g, 64, 32)))["tasks"]
    others = [g.MatMul(x, matrix(g, 64, 32)) for _ in range(2)]
    assert report_of(ane_run, g, first, *others)["tasks"] == one + 2


def test_only_equal_nodes_are_merged(ane_run):
    g = GraphBuilder()
    x = g.input(4, 40)
    a, b, c = (g.Tanh(g.Mul(x, factor)) for factor in (0.5, 0.5, 0.75))
    assert report_of(ane_run, g, g.Mul(g.Add(a, c), b))["tasks"] == 6


@pytest.mark.parametrize(("weights", "added"), [("fp16", 0), ("int8", 1)])
def test_a_norms_gain_goes_into_weights_that_are_not_quantized(ane_run, weights, added):
    def tasks(gained):
        g = GraphBuilder()
        x = g.input(1, 256)
        x = g.Div(x, g.Sqrt(g.Add(g.ReduceMean(g.Mul(x, x), axes=[-1]), 1e-5)))
        y = g.MatMul(g.Mul(x, gains(g, 256)) if gained else x, matrix(g, 256, 64))
        tolerance = NETWORK if weights == "fp16" else INT8
        report = report_of(ane_run, g, y, tolerance=tolerance, options=("--weights", weights))
        return report["tasks"]

    assert tasks(gained=True) == tasks(gained=False) + added


def test_a_norms_gain_and_offset_take_one_task(ane_run):
    def tasks(affine):
        g = GraphBuilder()
        x = g.Conv(g.input(1, 8, 40), g.weights(64, 8, 1))
        gain, offset = (gains(g, 64), g.weights(64)) if affine else (np.ones(64, "f4"), None)
        x = g.LayerNormalization(g.Transpose(x, perm=[0, 2, 1]), gain, offset)
        return report_of(ane_run, g, g.MatMul(x, matrix(g, 64, 32)))["tasks"]

    assert tasks(affine=True) == tasks(affine=False) + 1


@pytest.mark.parametrize("sizes", [(2e-4, 3e-4), (2e-4, 1), (6000, 1)])
def test_a_norms_extreme_gains_stay_out_of_the_accumulator(ane_run, sizes):
    g = GraphBuilder()
    size = np.resize(np.float32(sizes), 64)
    rows = g.rng.standard_normal((16, 64)).astype("f4")
    rows[0, 0] = 40  # about 7.8 once normalized
    x = g.LayerNormalization(g.input_of(rows), size, g.weights(64) * size)
    y = g.MatMul(x, matrix(g, 64, 32) / size[:, None])
    report_of(ane_run, g, y, tolerance=ONE_LAYER)


def test_a_rotation_takes_three_tasks_and_passes_its_factor_on(ane_run):
    g = GraphBuilder()
    x = g.Reshape(g.MatMul(g.input(1, 48), matrix(g, 48, 320)), [5, 1, 64])
    first, second = g.node("Split", x, axis=2, outputs=2)
    turned = g.Concat(g.Neg(second), first, axis=2)
    y = g.Add(g.Mul(x, g.weights(64)), g.Mul(turned, g.weights(64)))
    staging = 2  # a copy of each table to L2
    assert report_of(ane_run, g, g.Mul(y, 0.125))["tasks"] == 1 + 3 + staging


def test_the_next_layer_undoes_the_scaling_of_a_softmax(ane_run):
    def tasks(*options):
        g = GraphBuilder()
        # No mask, as lifting one is also left out by --no-rescale.
        shares = g.Softmax(g.MatMul(g.input(1, 64, 64), g.input(1, 64, 256)))
        y = g.MatMul(g.MatMul(shares, g.input(1, 256, 64)), matrix(g, 64, 64))
        return report_of(ane_run, g, y, options=options)["tasks"]

    assert tasks() == tasks("--no-rescale") + 1


def test_a_long_row_of_results_is_not_padded(ane_run):
    g = GraphBuilder()
    report = report_of(ane_run, g, g.MatMul(g.input(1, 32), matrix(g, 32, 20000)))
    assert report["dram_bytes"] < 1.1 * 32 * 20000 * HALF
