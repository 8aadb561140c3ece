# SPDX-License-Identifier: MIT
"""ane-run names the node at which a result goes wrong."""

import numpy as np

from support.graph_builder import GraphBuilder


def mix(g, x, name):
    return g.Relu(g.Conv(x, g.weights(8, 8, 1, 1), name=name), name=f"{name}_relu")


def test_compare_names_the_layer_that_makes_the_error_and_not_those_after_it(ane_run):
    g = GraphBuilder()
    x = mix(g, g.input(1, 8, 4, 4), "early")
    # Near 1000, fp16 counts in halves, which shows only once the 1000 is taken away.
    offset = g.input_of(np.full((1, 8, 4, 4), 1000, np.float32))
    x = g.Sub(g.Add(x, offset, name="raise"), offset, name="cancel")
    model = g.model(mix(g, mix(g, x, "later"), "last"))

    fault = ane_run.infer(model, g.inputs, "--compare").report["compare"]["at_fault"]
    assert (fault["node"], fault["op"]) == ("cancel", "Sub")
    assert fault["inherited"] < 0.001 < 0.05 < fault["relative_l2"]
    text = ane_run(model, *ane_run.input_options(g.inputs), "--compare").stdout
    assert "at fault  node 'cancel' (Sub)" in text


def test_compare_blames_no_layer_for_rounding_or_for_a_mask(ane_run):
    g = GraphBuilder()
    hidden = g.input_of(np.float32([0, 0, 1, 0]))
    scores = g.Add(mix(g, g.input(1, 8, 4, 4), "scores"), g.Mul(hidden, -3.4e38))
    model = g.model(g.Softmax(scores))

    comparison = ane_run.infer(model, g.inputs, "--compare").report["compare"]
    assert comparison["at_fault"] is None
    assert comparison["overflows"] == []


def test_each_overflow_of_fp16_is_named_though_the_output_hides_it(ane_run):
    g = GraphBuilder()
    a, b, c = (g.input_of(np.full((1, 8), value, np.float32)) for value in (300, -400, -65400))
    product, total = g.Mul(a, b, name="product"), g.Add(c, b, name="total")
    model = g.model(g.Max(g.Max(product, total), a))

    result = ane_run.infer(model, g.inputs, "--compare")
    assert (result.output == 300).all()
    overflows = [(each["node"], each["kind"]) for each in result.report["overflows"]]
    assert overflows == [("product", "fp16"), ("total", "fp16")]
    assert [each["node"] for each in result.report["compare"]["overflows"]] == ["product", "total"]
    assert sum("(node 'total')" in warning for warning in result.report["warnings"]) == 1
