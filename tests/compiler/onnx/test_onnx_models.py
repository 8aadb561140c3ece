# SPDX-License-Identifier: MIT
"""Whole files: dynamic shapes, external data, control flow, odd graphs and damage."""

import numpy as np
import onnx
import pytest
from onnx import parser

from support.graph_builder import GraphBuilder
from support.reference import assert_close, run_reference

X = np.float32([[-1, 2, -3], [4, -5, 6]])


def parse(text, opset=17):
    return parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> model {text}')


def output_shapes(ane_run, *arguments):
    return [output["shape"] for output in ane_run.json(*arguments)["outputs"]]


@pytest.mark.parametrize("batch", ["N", "?", "-1"])
def test_a_dynamic_batch_is_1_unless_given(ane_run, batch):
    model = parse(f"(float[{batch},300,300,3] x) => (float[?,?] y) {{ y = Flatten(x) }}")
    assert output_shapes(ane_run, model) == [[1, 270000]]
    assert output_shapes(ane_run, model, "--shape", "x=2x300x300x3") == [[2, 270000]]
    x = np.random.default_rng(0).integers(0, 256, (3, 300, 300, 3)).astype("f4")
    np.testing.assert_array_equal(ane_run.infer(model, {"x": x}).output, x.reshape(3, -1))


def test_dimensions_of_one_name_share_a_size(ane_run):
    model = parse("(float[N,W] a, float[N,W] b) => (float[?,?] y) { y = Concat<axis=0>(a, b) }")
    assert output_shapes(ane_run, model, "--shape", "b=2x5") == [[4, 5]]


def test_shapes_that_are_missing_or_wrong(ane_run):
    model = parse("(float[1,3,H,W] x) => (float[1,3,H,W] y) { y = Relu(x) }")
    ane_run.refuses(model, saying=["'x'", "[1,3,H,W]", "--shape x=1x3xHxW"])
    ane_run.refuses(model, "--shape", "x=1x4x5x5", saying=["'x'", "[1,3,", "[1,4,5,5]"])
    ane_run.refuses(model, "--shape", "z=1x3x5x5", saying=["'z'", "'x'"])
    ane_run.refuses(model, "--shape", "x=1x3x1000000x1000000", saying="too large")


RESHAPE = "(float[2,3] x, int64[2] to) => (float[?,?] y) { y = Reshape(x, to) }"


def test_an_input_that_decides_a_shape_is_fixed(ane_run, tmp_path):
    to = np.int64([3, -1])
    np.save(tmp_path / "to.npy", to)
    given = ane_run.infer(parse(RESHAPE), {"x": X, "to": to})
    fixed = ane_run.infer(parse(RESHAPE), {"x": X}, "--const", f"to={tmp_path}/to.npy")
    assert given.output.tolist() == fixed.output.tolist() == X.reshape(to).tolist()


def test_an_input_that_decides_a_shape_needs_a_value(ane_run):
    ane_run.refuses(parse(RESHAPE), saying=["Reshape", "--const to="])


BRANCHES = """y = If(condition) <
    then_branch = a () => (float[2,3] r) { r = Relu(late) },
    else_branch = b () => (float[2,3] r) <float two = {2}> { r = Mul(late, two) }>
    late = Neg(x)"""


@pytest.mark.parametrize(("condition", "expected"), [(1, np.maximum(-X, 0)), (0, -2 * X)])
def test_if_takes_one_branch(ane_run, condition, expected):
    on_constant = parse(
        f"(float[2,3] x) => (float[2,3] y) <bool condition = {{{condition}}}> {{ {BRANCHES} }}"
    )
    assert ane_run.infer(on_constant, {"x": X}).output.tolist() == expected.tolist()
    on_input = parse(f"(float[2,3] x, bool condition) => (float[2,3] y) {{ {BRANCHES} }}")
    inputs = {"x": X, "condition": np.array(condition, bool)}
    assert ane_run.infer(on_input, inputs).output.tolist() == expected.tolist()
    ane_run.refuses(on_input, saying=["(If)", "--const condition="])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(float[2,3] x) => (float[2,3] x) {}", [X]),
        ("(float[2,3] x) => (float[2] c) <float[2] c = {1, 2}> {}", [[1, 2]]),
        ("(float[2,3] x) => (int64[2] y) { y = Shape(x) }", [[2, 3]]),
        ("(float[2,3] x) => (float[2,3] y) { y = Add(x, x) }", [2 * X]),
        (
            "(float[2,3] x) => (float[1,1] y) <float z = {0}> { s = ReduceSum(x) y = Mul(s, z) }",
            [[[0]]],
        ),
        (
            "(float[2,3] x) => (float[2,3] a, float[2,3] b) { a = Neg(x) b = Identity(a) }",
            [-X, -X],
        ),
        ("(float[2,3] x, float k) => (float[2,3] y) <float k = {3}> { y = Mul(x, k) }", [3 * X]),
        ("(float[2,3] x) => (float[2,3] y) { y = Relu(t) t = Neg(x) }", [np.maximum(-X, 0)]),
        ("(float[2,3] x) => (float[2,3] y) { unused = Det(x) y = Neg(x) }", [-X]),
    ],
)
def test_degenerate_graphs_run(ane_run, text, expected):
    outputs = ane_run.infer(parse(text), {"x": X}).outputs
    for actual, wanted in zip(outputs.values(), expected, strict=True):
        assert actual.tolist() == np.asarray(wanted).tolist()


@pytest.mark.parametrize(
    ("nodes", "saying"),
    [
        ("y = Relu(t) t = Add(x, y)", "cycle"),
        ("y = Add(x, ghost)", "defines 'ghost'"),
        ("t = Relu(x)", "defines 'y'"),
        ("y = Relu(x) y = Neg(x)", "'y' is defined twice"),
        ("y = com.example.Relu(x)", "(com.example.Relu): the operator is not supported"),
        ("y = Shape(x)", "declared as float32"),
    ],
)
def test_malformed_graphs_are_refused(ane_run, nodes, saying):
    ane_run.refuses(parse(f"(float[2,3] x) => (float[2,3] y) {{ {nodes} }}"), saying=saying)


@pytest.mark.parametrize("opset", [5, 1000])
def test_an_unknown_opset_is_refused(ane_run, opset):
    ane_run.refuses(parse(RESHAPE, opset), saying=f"opset {opset}")


def test_nodes_get_unique_names(ane_run):
    model = parse("(int64[3] x) => (int64[3] y) { a = Abs(x) b = Abs(a) c = Abs(b) y = Abs(c) }")
    for node, name in zip(model.graph.node, ["", "Abs_0", "twin", "twin"], strict=True):
        node.name = name
    report = ane_run.infer(model, {"x": np.int64([1, -2, 3])}).report
    assert [node["name"] for node in report["host_nodes"]] == ["Abs_1", "Abs_0", "twin", "twin_3"]


@pytest.fixture
def external(tmp_path):
    """A model whose weights and Reshape's shape are in weights.bin, and its inputs."""
    g = GraphBuilder()
    model = g.model(g.Reshape(g.Conv(g.input(1, 3, 4, 4), g.weights(8, 3, 3, 3)), [4, -1]))
    path = tmp_path / "model" / "net.onnx"
    path.parent.mkdir()
    onnx.save(model, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    return path, g.inputs


def test_external_data_is_found_beside_the_model(ane_run, external):
    path, inputs = external
    expected = run_reference(onnx.load(path), inputs)
    assert_close(ane_run.infer(path, inputs).outputs, expected, 0.01)


def test_a_model_and_its_data_may_be_links_into_one_cache(ane_run, external, tmp_path):
    path, inputs = external
    expected = run_reference(onnx.load(path), inputs)
    (tmp_path / "blobs").mkdir()
    for index, file in enumerate([path, path.parent / "weights.bin"]):
        file.symlink_to(file.rename(tmp_path / "blobs" / str(index)))
    assert_close(ane_run.infer(path, inputs).outputs, expected, 0.01)


@pytest.mark.parametrize("gap", [2**31, 2**32 + 4096])
def test_external_data_may_lie_past_2_gib(ane_run, external, gap):
    path, inputs = external
    expected = run_reference(onnx.load(path), inputs)
    data = path.parent / "weights.bin"
    contents = data.read_bytes()
    with data.open("wb") as sparse:
        sparse.seek(gap)
        sparse.write(contents)
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        (offset,) = (entry for entry in tensor.external_data if entry.key == "offset")
        offset.value = str(int(offset.value) + gap)
    path.write_bytes(model.SerializeToString())
    assert_close(ane_run.infer(path, inputs).outputs, expected, 0.01)


def test_a_loop_without_an_end_is_refused(ane_run):
    body = "b (int64 i, bool c, float[2,3] s) => (bool c, float[2,3] s) {}"
    model = parse(f'(float[2,3] x) => (float[2,3] y) {{ y = Loop<body = {body}>("", "", x) }}')
    ane_run.refuses(model, saying=["(Loop)", "unrolled"])


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 9\n" % (b"0" * 64)


@pytest.mark.parametrize(
    ("damage", "saying"),
    [
        (lambda data: data.unlink(), "missing"),
        (lambda data: data.write_bytes(data.read_bytes()[:-1]), "truncated"),
        (lambda data: data.write_bytes(LFS_POINTER), "Git LFS"),
        (lambda data: data.symlink_to(data.rename(data.parent.parent / "moved")), "outside"),
    ],
)
def test_damaged_external_data_is_refused(ane_run, external, damage, saying):
    path, _ = external
    damage(path.parent / "weights.bin")
    ane_run.refuses(path, saying=["weights.bin", saying])


@pytest.mark.parametrize("location", ["../weights.bin", "{folder}/weights.bin"])
def test_external_data_outside_the_folder_is_refused(ane_run, external, tmp_path, location):
    path, _ = external
    (path.parent / "weights.bin").rename(tmp_path / "weights.bin")
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = location.format(folder=tmp_path)
    path.write_bytes(model.SerializeToString())
    ane_run.refuses(path, saying="outside the model's folder")


@pytest.mark.parametrize(
    ("dims", "saying"), [([2**40], "too large"), ([2**29], "there are 4"), ([-1], "negative")]
)
def test_a_tensor_is_not_allocated_on_its_word(ane_run, dims, saying):
    model = parse("(float[1] x) => (float[1] y) <float[1] c = {1}> { y = Add(x, c) }")
    model.graph.initializer[0].dims[:] = dims
    ane_run.refuses(model, saying=["tensor 'c'", saying])


@pytest.mark.parametrize(
    ("contents", "saying"), [(b"", "empty"), (LFS_POINTER, "Git LFS"), (b"<html>404</html>", "not")]
)
def test_a_file_that_is_no_model_is_refused(ane_run, tmp_path, contents, saying):
    path = tmp_path / "net.onnx"
    path.write_bytes(contents)
    ane_run.refuses(path, saying=saying)


def test_every_truncation_is_noticed(ane_run, tmp_path):
    whole = parse("(float[2] x) => (float[2] y) { y = Relu(x) }").SerializeToString()
    path = tmp_path / "net.onnx"
    for length in range(1, len(whole)):
        path.write_bytes(whole[:length])
        ane_run.refuses(path, saying="truncated")
