# SPDX-License-Identifier: MIT
"""Small models and inputs for the tests of the Python package."""

import numpy as np

from support.graph_builder import GraphBuilder


def picture(seed=0, shape=(1, 3, 8, 8)):
    return {"x0": np.random.default_rng(seed).standard_normal(shape, np.float32)}


def with_free_axes(model, *axes):
    for port in model.graph.input:
        for axis in axes:
            port.type.tensor_type.shape.dim[axis].dim_param = f"axis{axis}"
    for port in model.graph.output:
        port.type.tensor_type.ClearField("shape")
    return model


def any_size():
    g = GraphBuilder(seed=2)
    return with_free_axes(g.model(g.Conv(g.input(1, 3, 8, 8), g.weights(4, 3, 3, 3))), 0, 2, 3)


def with_host_node():
    g = GraphBuilder(seed=3)
    y = g.Conv(g.input(1, 3, 8, 8), g.weights(4, 3, 3, 3))
    return g.model(g.NonZero(g.Greater(g.Slice(y, [0], [1], [1]), 1e3)), g.Relu(y))


def running_sum():
    """The model, and its state: each run adds x0 to a total, and gives the total's negative."""
    g = GraphBuilder()
    total = g.Add(g.input(1, 4), g.input(1, 4, name="total"))
    return g.model(g.Neg(total), total), {"total": total}


def only(outputs):
    (array,) = outputs.values()
    return array


def assert_same(actual, expected):
    assert list(actual) == list(expected)
    for name, array in expected.items():
        np.testing.assert_array_equal(actual[name], array, strict=True)
