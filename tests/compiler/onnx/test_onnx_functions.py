# SPDX-License-Identifier: MIT
"""Functions that a model defines for itself."""

import numpy as np
import pytest
from onnx import parser

X = np.float32([[-1, 2, -3], [4, -5, 6]])


def parse(nodes, *functions, outputs="float[2,3] y", opset=17):
    header = '<domain: "own", {}opset_import: ["" : {}, "own" : 1]>'
    parts = [it.split("|") if "|" in it else ["", it] for it in functions]
    defined = "".join(header.format(extra, opset) + text for extra, text in parts)
    return parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 17, "own" : 1]>'
        f"model (float[2,3] x) => ({outputs}) {{ {nodes} }} {defined}"
    )


LEAKY = "Leaky <slope: float = 0.5> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"
TWICE = """Twice <first> (a) => (b) {
    y = own.Leaky<slope: float = @first>(a) b = own.Leaky<slope = 2.0>(y) }"""
BOUND = "Bound (a, low, high) => (b) { b = Clip(a, low, high) }"
CHOOSE = """Choose <slope> (a, c) => (b) { t = Neg(a) b = If(c) <
    then_branch = p () => (float[2,3] r) { r = own.Leaky<slope: float = @slope>(t) },
    else_branch = q () => (float[2,3] r) { r = Identity(a) }> }"""


def leaky(x, slope):
    return np.where(x < 0, slope * x, x)


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("y = own.Leaky(x)", leaky(X, 0.5)),
        ("b = own.Leaky<slope = 0.25>(x) y = own.Leaky(b)", leaky(X, 0.125)),
        ("y = own.Twice<first = 4.0>(x)", leaky(X, 8)),
        ("y = own.Twice(x)", X),
        ("k = Constant<value_float = 1.0>() y = own.Bound(x, k)", np.maximum(X, 1)),
        ("k = Constant<value_float = 1.0>() y = own.Bound(x, , k)", np.minimum(X, 1)),
        ("c = Constant<value = bool {1}>() y = own.Choose<slope = 2.0>(x, c)", leaky(-X, 2)),
    ],
)
def test_calls_are_inlined(ane_run, nodes, expected):
    model = parse(nodes, LEAKY, TWICE, BOUND, CHOOSE)
    assert ane_run.infer(model, {"x": X}).output.tolist() == expected.tolist()


def test_overloads_are_told_apart(ane_run):
    model = parse(
        "a = own.F:minus(x) b = own.F(x) y = Add(a, b)",
        'overload: "minus", |F (a) => (b) { b = Neg(a) }',
        "F (a) => (b) { b = Relu(a) }",
    )
    assert ane_run.infer(model, {"x": X}).output.tolist() == np.maximum(-X, 0).tolist()


def test_a_function_may_return_its_input(ane_run):
    both = "Both (a) => (a, b) { b = Neg(a) }"
    model = parse("y, z = own.Both(x)", both, outputs="float[2,3] y, float[2,3] z")
    outputs = ane_run.infer(model, {"x": X}).outputs
    assert [it.tolist() for it in outputs.values()] == [X.tolist(), (-X).tolist()]


def test_a_function_has_its_own_opset(ane_run):
    model = parse("y = own.F(x)", "F (a) => (b) { b = Clip<min = 1.0>(a) }", opset=9)
    assert ane_run.infer(model, {"x": X}).output.tolist() == np.maximum(X, 1).tolist()


@pytest.mark.parametrize(
    ("function", "saying"),
    [
        ("F (a) => (b) { b = own.F(a) }", "calls itself"),
        ("F (a) => (b) { b = Det(a) }", "node 'F_0/Det_0' (Det)"),
        ("F () => (b) { b = Constant<value_float = 1.0>() }", "only 0 inputs"),
    ],
)
def test_faulty_functions_are_refused(ane_run, function, saying):
    ane_run.refuses(parse("y = own.F(x)", function), saying=saying)
