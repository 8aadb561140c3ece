# SPDX-License-Identifier: MIT
"""Small models that ask for too much. Each is refused within its caps, and no file is left."""

import onnx
import pytest

from limits.capped import Caps
from support.text_models import function, integers, listed, loop, model, ones, repeat

QUICK = Caps()
# These limits are met by counting what has been made, so reaching one takes that much first.
ALLOWANCE = Caps(mebibytes=3500, seconds=120)
LARGEST = 2**30
GENERATED = 2**27


def case(name, make, *saying, caps=QUICK):
    marks = [pytest.mark.slow] if caps is ALLOWANCE else []
    return pytest.param(make, list(saying), caps, id=name, marks=marks)


def branches(levels):
    """Protobuf would not copy so deep a message, so this is built in place."""
    built = model("float[4] x", "yes = Constant <value = bool {1}> ()")
    graph, result = built.graph, "y"
    for level in range(levels):
        node = graph.node.add(op_type="If", input=["yes"], output=[result])
        other = node.attribute.add(name="else_branch", type=onnx.AttributeProto.GRAPH)
        other.g.output.add(name="x")
        graph = node.attribute.add(name="then_branch", type=onnx.AttributeProto.GRAPH).g
        result = graph.output.add(name=f"y{level}").name
    graph.node.add(op_type="Relu", input=["x"], output=[result])
    return built


def calls(levels, step, last="y = Relu (x)"):
    """Each function's body is `step`, in which own.f$j is the next one."""
    functions = repeat(levels, function("f$i", step)) + function(f"f{levels}", last)
    return model("float[4] x", "y = own.f0 (x)", functions=functions)


def either(body):
    taken = f"taken () => (float[?] r) {{{body}}}"
    other = "other () => (float[?] x) {}"
    choice = f"y = If <then_branch = {taken}, else_branch = {other}> (yes)"
    return "yes = Constant <value = bool {1}> () " + choice


def subgraph_that_calls_its_own_function():
    """It is the default of the function's attribute."""
    body = """yes = Constant <value = bool {1}> ()
              y = If <then_branch: graph = @branch, else_branch: graph = @branch> (yes)"""
    built = model("float[4] x", "y = own.f (x)", functions=function("f", body))
    default = onnx.helper.make_attribute("branch", model("", "y = own.f (x)").graph)
    built.functions[0].attribute_proto.append(default)
    return built


TWICE = "h = own.f$j (x) y = own.f$j (h)"
LONG_LIST = integers("unused", range(20_000))

TENSORS = [
    case("input", lambda: model(f"float[{2**40}] x", "y = Relu (x)"), "input 'x'", str(LARGEST)),
    case("axes", lambda: model(f"float{[1] * 33} x", "y = Relu (x)"), "33 axes", "32"),
    case(
        "broadcast",
        lambda: model("float[65536,1] a, float[65536] b", "y = Add (a, b)"),
        "(Add)",
        str(LARGEST),
    ),
    case(
        "pads", lambda: model("float[4] x", integers("p", [0, LARGEST]) + "y = Pad (x, p)"), "(Pad)"
    ),
    case(
        "repeats",
        lambda: model("float[4] x", integers("r", [LARGEST]) + "y = Tile (x, r)"),
        "(Tile)",
    ),
    case(
        "inputs together",
        lambda: model(listed(5, f"float[{LARGEST}] x$i"), f"y = Sum ({listed(5, 'x$i')})"),
        "input 'x4'",
        "16 GiB",
    ),
    case(
        "results together",
        lambda: model(
            f"float[{LARGEST}] x", repeat(100, "y$i = Sin (x)"), listed(100, "float[?] y$i")
        ),
        "(Sin)",
        "16 GiB",
    ),
]

CONSTANTS = [
    case(
        "generated",
        lambda: model("", ones("y", GENERATED + 1)),
        "(ConstantOfShape)",
        str(GENERATED),
    ),
    case(
        "range",
        lambda: model(
            "", integers("a", 0) + integers("b", LARGEST) + integers("c", 1) + "y = Range (a, b, c)"
        ),
        "(Range)",
        str(GENERATED),
    ),
    case("mask", lambda: model("float[32768,32768] x", "y = Trilu (x)"), "(Trilu)", str(GENERATED)),
    case(
        "zeros to expand with",
        lambda: model("float[1] x", integers("s", [LARGEST]) + "y = Expand (x, s)"),
        "(Expand)",
        str(GENERATED),
    ),
    case(
        "kernel to average with",
        lambda: model(
            "float[1,1,1,1] x",
            "y = AveragePool <kernel_shape = [1000000, 1000000], "
            "pads = [0, 0, 999999, 999999]> (x)",
        ),
        "(AveragePool)",
        str(GENERATED),
    ),
    case(
        "many generated",
        lambda: model(
            "", repeat(100, ones("y$i", GENERATED).replace("\n", " ")), listed(100, "float[?] y$i")
        ),
        "(ConstantOfShape)",
        "too much memory",
        caps=ALLOWANCE,
    ),
    case(
        "many views as outputs",
        lambda: model(
            "",
            ones("c", 2**24)
            + repeat(100, "f$i = Constant <value_float = $j.5> () y$i = Mul (c, f$i)"),
            listed(100, "float[?] y$i"),
        ),
        "too much memory",
    ),
    case(
        "many views as operands",
        lambda: model(
            f"float[{2**24}] y0",
            ones("c", 2**24)
            + repeat(
                200,
                "f$i = Constant <value_float = $j.5> () c$i = Mul (c, f$i) y$j = Max (y$i, c$i)",
            ),
            "float[?] y200",
        ),
        "too much memory",
        caps=ALLOWANCE,
    ),
    case(
        "carried by a loop",
        lambda: model("", ones("x", 2**20) + loop(100_000, "b = Add (a, a)")),
        "(Loop)",
        "too much memory",
        caps=ALLOWANCE,
    ),
    case(
        "shared weights",
        lambda: model("float[1,4096] x", ones("w", 4096, 4096) + loop(2000, "b = MatMul (a, w)")),
        "(MatMul)",
        str(2**34),
    ),
]

WORK = [
    case(
        "folded product",
        lambda: model("", ones("a", 4096, 4096) + "y = MatMul (a, a)"),
        "(MatMul)",
        "too much work to compile",
    ),
    case(
        "folded windows",
        lambda: model(
            "", ones("a", 1, 1, 2048, 2048) + "y = MaxPool <kernel_shape = [1024, 1024]> (a)"
        ),
        "(MaxPool)",
        "too much work to compile",
    ),
    case(
        "folded samples",
        lambda: model(
            "",
            ones("a", 1, 1, 4, 4)
            + ones("regions", 1, 4)
            + integers("image", [0])
            + "y = RoiAlign <sampling_ratio = 4096, output_height = 64, output_width = 64>"
            "(a, regions, image)",
        ),
        "(RoiAlign)",
        "too much work to compile",
    ),
    case(
        "folded again and again",
        lambda: model(
            "", ones("x", 1) + ones("c", 2**20) + loop(100_000, "d = Max (a, c) b = ReduceMax (d)")
        ),
        "(Loop)",
        "too much work to compile",
        caps=ALLOWANCE,
    ),
    case(
        "folded recurrence",
        lambda: model("", ones("x", 2**18, 1, 1) + ones("w", 1, 4, 1) + "y = LSTM (x, w, w)"),
        "(LSTM)",
        caps=ALLOWANCE,
    ),
    case(
        "growing sequence",
        lambda: model(
            "float[1] x",
            "none = SequenceEmpty ()"
            + loop(100_000, "b = SequenceInsert (a, x)", "none", "all")
            + "y = ConcatFromSequence <axis = 0> (all)",
        ),
        "(SequenceInsert)",
        caps=ALLOWANCE,
    ),
    case(
        "long attribute in a loop",
        lambda: model("float[1] x", loop(100_000, LONG_LIST + "b = Relu (a)")),
        "(Loop)",
        "too much work to compile",
    ),
    case(
        "product in a run",
        lambda: model("float[32768,32768] x", "y = MatMul (x, x)"),
        "(MatMul)",
        "a run takes too much work",
    ),
    case(
        "kernel in a run",
        lambda: model("float[1,1,16384,16384] x, float[1,1,8192,8192] w", "y = Conv (x, w)"),
        "(Conv)",
        "a run takes too much work",
    ),
    case(
        "boxes in a run",
        lambda: model(
            f"float[1,{2**24},4] boxes, float[1,1,{2**24}] scores",
            integers("most", [2**24]) + "y = NonMaxSuppression (boxes, scores, most)",
            "int64[?] y",
        ),
        "(NonMaxSuppression)",
        caps=Caps(mebibytes=1024),
    ),
    case(
        "resized axis",
        lambda: model("float[2] x", integers("s", [GENERATED]) + 'y = Resize (x, "", "", s)'),
        "(Resize)",
        str(2**24),
    ),
    case(
        "operands of an einsum",
        lambda: model(
            "float[2] x", f'y = Einsum <equation = "{listed(2000, "i")}->i"> ({listed(2000, "x")})'
        ),
        "(Einsum)",
        "1024",
    ),
]

NODES = [
    case(
        "endless loop",
        lambda: model("float[1] x", loop(2**62, repeat(1000, "u$i = Relu (a)") + "b = Relu (a)")),
        "(Loop)",
        str(2**18),
    ),
    case(
        "steps of a recurrence",
        lambda: model(f"float[{LARGEST},1,1] x", ones("w", 1, 1, 1) + "y = RNN (x, w, w)"),
        "(RNN)",
        str(2**18),
    ),
    case(
        "operations",
        lambda: model("float[200000,1,1] x", ones("w", 1, 4, 1) + "y = LSTM (x, w, w)"),
        "(LSTM)",
        str(2**20),
        caps=ALLOWANCE,
    ),
    case("calls that double", lambda: calls(40, TWICE), "too many nodes", str(2**18)),
    case(
        "calls that double a subgraph",
        lambda: calls(14, TWICE, either(repeat(1000, "u$i = Relu (x)") + "r = Relu (x)")),
        "too many nodes",
        str(2**18),
    ),
    case(
        "calls that double an attribute",
        lambda: calls(14, TWICE, LONG_LIST + "y = Relu (x)"),
        "256 MiB",
        caps=Caps(mebibytes=512),
    ),
]

NESTING = [
    case("subgraphs", lambda: branches(31), "subgraphs nest", "30"),
    case("subgraphs beyond protobuf", lambda: branches(200), "subgraphs nest", "30"),
    case("subgraphs through calls", lambda: calls(40, either("r = own.f$j (x)")), "subgraphs nest"),
    case("subgraph in itself", subgraph_that_calls_its_own_function, "subgraphs nest"),
    case("functions", lambda: calls(64, "y = own.f$j (x)"), "functions nest", "64"),
    case("recursion", lambda: calls(1, "y = own.f0 (x)"), "functions nest", "64"),
]

TASKS = [
    case(
        "taps",
        lambda: model(
            "float[1,1,1,1] x",
            f"y = MaxPool <kernel_shape = [1, {2**28}], strides = [1, 2], "
            f"pads = [0, 0, 0, {2**28}]> (x)",
        ),
        "(MaxPool)",
        "65535",
    ),
    case(
        "dilation",
        lambda: model(
            "float[1,1,4,4] x",
            ones("w", 1, 1, 2, 2)
            + f"y = Conv <dilations = [1, {2**27}], pads = [0, 0, 0, {2**27}]> (x, w)",
        ),
        "(Conv)",
    ),
    case(
        "of one job",
        lambda: model("float[1000000,1,4,4] x", ones("w", 1, 1, 3, 3) + "y = Conv (x, w)"),
        "Conv",
        "65535 tasks",
        caps=Caps(mebibytes=512),
    ),
    case(
        "of all jobs",
        lambda: model(
            "float[60000,1,4,4] x",
            ones("w", 1, 1, 3, 3) + loop(50, "c = Conv <pads = [1, 1, 1, 1]> (a, w) b = Sin (c)"),
        ),
        f"{2**18} tasks",
        caps=ALLOWANCE,
    ),
    case("addresses", lambda: model("float[1,4096,512,512] x", "y = Relu (x)"), "3.5 GiB"),
]


@pytest.mark.parametrize(
    ("make", "saying", "caps"), [*TENSORS, *CONSTANTS, *WORK, *NODES, *NESTING, *TASKS]
)
def test_refusal(ane_compile, tmp_path, make, saying, caps):
    source = tmp_path / "model.onnx"
    source.write_bytes(make().SerializeToString())
    assert source.stat().st_size < 100_000
    caps.refuses(ane_compile, source, "-o", tmp_path / "program.anep", saying=saying)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    "make", [lambda: branches(30), lambda: calls(63, "y = own.f$j (x)")], ids=["subgraphs", "calls"]
)
def test_the_deepest_nesting_runs(ane_run, tmp_path, make):
    source = tmp_path / "model.onnx"
    source.write_bytes(make().SerializeToString())
    QUICK.succeeds(ane_run, source)


def test_the_caps_bite(ane_compile, tmp_path):
    """This model is within the limits, but not within the caps."""
    source = tmp_path / "model.onnx"
    onnx.save(model("", ones("y", GENERATED)), source)
    done = QUICK.run(ane_compile, source, "-o", tmp_path / "program.anep")
    assert (done.returncode, "out of memory" in done.stderr) == (1, True)
