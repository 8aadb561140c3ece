# SPDX-License-Identifier: MIT
"""Forms whose right result comes from the specification, since a runtime gets it wrong."""

import numpy as np
import pytest
from judges import Refusal, on_the_mock
from onnx import parser


def results(opset, text, **inputs):
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}]> model {text}')
    return [output.tolist() for output in on_the_mock(model, inputs)]


@pytest.mark.parametrize(("opset", "row"), [(9, [0, 0, 0]), (10, [0, 0, 0]), (11, [0, 0, 1])])
def test_one_hot_counts_from_the_end_only_since_opset_11(opset, row):
    text = """(int64[2] x) => (float[2,3] y) <int64 depth = {3}, float[2] values = {0, 1}>
        { y = OneHot(x, depth, values) }"""
    assert results(opset, text, x=np.int64([-1, 1])) == [[row, [0, 1, 0]]]


@pytest.mark.parametrize(("condition", "doubled"), [('""', 8), ("yes", 2)])
def test_a_loop_with_no_condition_ignores_its_bodys(condition, doubled):
    body = "b (int64 i, bool c, float[1] s) => (bool d, float[1] t) { d = Not(yes) t = Add(s, s) }"
    text = f"""(float[1] x) => (float[1] y) <int64 three = {{3}}, bool yes = {{1}}>
        {{ y = Loop<body = {body}>(three, {condition}, x) }}"""
    assert results(21, text, x=np.float32([1])) == [[doubled]]


def attended(opset, attributes, mask):
    """Two queries, which score the two keys 0 and 0, and 0 and 40. The values are 2 and 6."""
    text = f"""(float[1,1,2,1] q, float{list(mask.shape)} mask) => (float[1,1,2,1] y)
        <float[1,1,2,1] k = {{0, 10}}, float[1,1,2,1] v = {{2, 6}}>
        {{ y = Attention{attributes}(q, k, v, mask) }}"""
    return np.ravel(results(opset, text, q=np.float32([[[[0], [4]]]]), mask=mask))


def test_attention_with_a_scale_of_0_weighs_every_key_alike():
    assert attended(23, "<scale = 0.0>", np.zeros((2, 2), "f4")) == pytest.approx([4, 4], 0.01)


@pytest.mark.parametrize(("opset", "expected"), [(23, [4, 6]), (24, [2, 2])])
def test_a_mask_of_one_column_is_broadcast_until_opset_24_pads_it(opset, expected):
    assert attended(opset, "", np.zeros((2, 1), "f4")) == pytest.approx(expected, 0.01)


@pytest.mark.parametrize(("attribute", "step"), [("", 101), ("<precision = 10>", 100)])
def test_quantizing_divides_in_the_precision_asked_for(attribute, step):
    """In float16 the quotient is 100.5, which rounds to the even step."""
    text = f"(float x) => (uint8 y) <float one = {{1}}> {{ y = QuantizeLinear{attribute}(x, one) }}"
    assert results(23, text, x=np.array(100.51, "f4")) == [step]


def test_batch_normalization_in_opset_6_has_parameters_per_channel_either_way():
    text = """(float[1,2,2] x) => (float[1,2,2] y) <float[2] a = {2, 3}, float[2] b = {1, 1}>
        { y = BatchNormalization<spatial = 0, is_test = 1, epsilon = 0.0>(x, a, b, b, b) }"""
    assert results(6, text, x=np.float32([[[1, 2], [3, 4]]])) == [[[[1, 3], [7, 10]]]]


@pytest.mark.parametrize("mode", ["SAME_UPPER", "SAME_LOWER"])
def test_a_transposed_kernel_shorter_than_its_stride_still_fills_the_same_size(mode):
    text = f"""(float[1,1,2] x) => (float[1,1,6] y) <float[1,1,2] w = {{1, 2}}>
        {{ y = ConvTranspose<auto_pad = "{mode}", strides = [3]>(x, w) }}"""
    assert results(21, text, x=np.float32([[[1, 3]]])) == [[[[1, 2, 0, 3, 6, 0]]]]


@pytest.mark.parametrize(
    ("opset", "node", "saying"),
    [
        (21, 'ConvTranspose<auto_pad = "VALID", pads = [1, 0]>(x, x)', "contradicts 'auto_pad'"),
        (21, 'ConvTranspose<auto_pad = "SAME_UPPER", pads = [1, 0]>(x, x)', "contradicts"),
        (21, "QuantizeLinear<output_dtype = 3>(x, one, byte)", "contradicts its zero point"),
        (23, "QuantizeLinear<precision = 6>(x, one)", "'precision' is int32"),
        (23, "DequantizeLinear<output_dtype = 6>(byte, one)", "'output_dtype' is int32"),
        (10, "QuantizeLinear(x, two)", "before opset 13 it must be one number"),
        (23, "Attention<softcap = -1.0, q_num_heads = 1, kv_num_heads = 1>(x, x, x)", "'softcap'"),
        (21, 'BitShift<direction = "">(byte, byte)', "'direction' is empty"),
    ],
)
def test_what_the_specification_rules_out_is_refused(opset, node, saying):
    constants = "<float one = {1}, float[2] two = {1, 2}, uint8 byte = {1}>"
    text = f"(float[2,2,2] x) => (float[] y) {constants} {{ y = {node} }}"
    with pytest.raises(Refusal, match=f"node .*{saying}"):
        results(opset, text, x=np.ones((2, 2, 2), "f4"))
