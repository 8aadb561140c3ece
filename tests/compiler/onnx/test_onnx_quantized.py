# SPDX-License-Identifier: MIT
"""Models with QuantizeLinear and DequantizeLinear."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from support.graph_builder import GraphBuilder
from support.reference import assert_close, relative_l2, run_reference


class Samples(quantization.CalibrationDataReader):
    def __init__(self, inputs):
        self.remaining = [inputs]

    def get_next(self):
        return self.remaining.pop() if self.remaining else None


def quantized(directory, **options):
    """A small residual network, quantized by ONNX Runtime, and its inputs."""
    g = GraphBuilder()
    x = g.Relu(g.Conv(g.input(1, 3, 16, 16), g.weights(16, 3, 3, 3), g.weights(16), pads=[1] * 4))
    x = g.Relu(g.Add(x, g.Conv(x, g.weights(16, 16, 1, 1))))
    x = g.Flatten(g.MaxPool(x, kernel_shape=[4, 4], strides=[4, 4]))
    onnx.save(g.model(g.Gemm(x, g.weights(40, 256), g.weights(40), transB=1)), directory / "f.onnx")
    path = directory / "q.onnx"
    quantization.quantize_static(directory / "f.onnx", path, Samples(g.inputs), **options)
    return path, g.inputs


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("activations", [QuantType.QUInt8, QuantType.QInt8, QuantType.QUInt16])
def test_a_qdq_network_is_one_job(ane_run, tmp_path, activations, per_channel):
    path, inputs = quantized(
        tmp_path, quant_format=QuantFormat.QDQ, activation_type=activations, per_channel=per_channel
    )
    assert "Relu" not in {node.op_type for node in onnx.load(path).graph.node}
    result = ane_run.infer(path, inputs, "--no-host")
    assert result.report["submits"] == 1
    # ONNX Runtime rounds every activation to its type, and the engine does not.
    rounding = 0.003 if activations == QuantType.QUInt16 else 0.03
    assert_close(result.outputs, run_reference(path, inputs), rounding)


def test_a_pair_clips_without_rounding(ane_run):
    g = GraphBuilder()
    x, zero = g.input_of(np.float32([-9, -0.25, 0.375, 500])), np.array(2, "u1")
    y = g.DequantizeLinear(g.QuantizeLinear(x, 1.0, zero), 1.0, zero)
    assert ane_run.infer(g.model(y), g.inputs).output.tolist() == [-2, -0.25, 0.375, 253]


def test_a_pair_with_other_parameters_is_exact(ane_run):
    g = GraphBuilder()
    x, zero = g.input(50), np.array(100, "u1")
    model = g.model(g.DequantizeLinear(g.QuantizeLinear(x, 0.25, zero), 0.5, zero))
    assert_close(ane_run.infer(model, g.inputs).outputs, run_reference(model, g.inputs), 0)


@pytest.mark.parametrize(("code", "least"), [(TensorProto.INT4, -8), (TensorProto.UINT4, 0)])
def test_blocks_of_four_bit_weights_are_folded(ane_run, code, least):
    g = GraphBuilder(opset=21)
    steps, zeros = (g.rng.integers(least, least + 16, (rows, 5)) for rows in (39, 3))
    narrow = [it.astype(helper.tensor_dtype_to_np_dtype(code)) for it in (steps, zeros)]
    scales = g.weights(3, 5)
    weights = g.DequantizeLinear(narrow[0], scales, narrow[1], axis=0, block_size=16)
    model = g.model(g.MatMul(g.input(2, 39), weights))
    block = np.arange(39) // 16
    expected = g.inputs["x0"] @ ((steps - zeros[block]) * scales[block])
    assert relative_l2(ane_run.infer(model, g.inputs, "--no-host").output, expected) < 2e-3


def test_quantizing_to_four_bits_rounds_and_saturates(ane_run):
    g = GraphBuilder(opset=21)
    zero = np.array(1).astype(helper.tensor_dtype_to_np_dtype(TensorProto.INT4))
    x = g.input_of(np.float32([-20, -0.25, 0.75, 20]))
    y = g.DequantizeLinear(g.QuantizeLinear(x, 1.0, zero), 1.0, zero)
    assert ane_run.infer(g.model(y), g.inputs).output.tolist() == [-9, 0, 1, 6]
