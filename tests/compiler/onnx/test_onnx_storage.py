# SPDX-License-Identifier: MIT
"""However a file stores its weights, the program is the same, and they are not held many times."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.external_data_helper import set_external_data

from bench.compile_speed import memory_over_model, save_product
from support.graph_builder import GraphBuilder


def network(dtype):
    g = GraphBuilder(seed=1)
    table, matrix = (g.weights(*shape).astype(dtype) for shape in [(2000, 300), (300, 1001)])
    rows = g.Gather(table, g.input_of(np.array([3, 1999])))
    return g.model(g.Gemm(g.MatMul(rows, matrix), matrix, transB=1, alpha=0.5))


def as_external_data(model, folder, skew):
    with (folder / "data").open("wb") as file:
        for tensor in model.graph.initializer:
            file.write(bytes(skew))
            set_external_data(tensor, "data", file.tell(), len(tensor.raw_data))
            file.write(tensor.raw_data)
            tensor.ClearField("raw_data")
    return model.SerializeToString()


def as_typed_fields(model):
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor).ravel()
        tensor.CopyFrom(onnx.helper.make_tensor(tensor.name, tensor.data_type, tensor.dims, values))
    return model.SerializeToString()


def as_two_messages(model):
    """Protobuf merges a graph that comes in parts."""
    second = onnx.ModelProto()
    second.graph.initializer.append(model.graph.initializer.pop())
    return model.SerializeToString() + second.SerializeToString()


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_the_program_does_not_depend_on_how_weights_are_stored(ane_compile, tmp_path, dtype):
    def program(contents):
        (tmp_path / "model.onnx").write_bytes(contents)
        ane_compile(tmp_path / "model.onnx", "-o", tmp_path / "model.anep")
        return (tmp_path / "model.anep").read_bytes()

    expected = program(network(dtype).SerializeToString())
    assert program(as_typed_fields(network(dtype))) == expected
    assert program(as_two_messages(network(dtype))) == expected
    for skew in [0, 1, 2]:
        assert program(as_external_data(network(dtype), tmp_path, skew)) == expected


@pytest.mark.parametrize("rows", [40, 8000])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_host_table_keeps_its_values_and_its_size(ane_compile, ane_run, tmp_path, dtype, rows):
    g = GraphBuilder()
    table = g.weights(300, rows).astype(dtype)
    model = g.model(g.Gather(g.Transpose(table), g.input_of(np.arange(rows))))
    report = ane_compile.json(model, "-o", tmp_path / "table.anep")
    assert report["bytes"] <= table.nbytes + 3 * 16384
    np.testing.assert_array_equal(ane_run.infer(tmp_path / "table.anep", g.inputs).output, table.T)


@pytest.mark.parametrize(("dtype", "external"), [(np.float32, False), (np.float16, True)])
def test_compiling_takes_at_most_three_times_the_models_size(
    ane_compile, tmp_path, dtype, external
):
    assert memory_over_model(ane_compile, save_product(tmp_path, 100, dtype, external)) <= 3
