# SPDX-License-Identifier: MIT
"""Recipes for operators that move, choose or sample elements, and for control flow."""

import numpy as np
from onnx import TensorProto, parser
from random_draws import Drawing, draws

Results = str | list[str]


@draws("Flatten Reshape Squeeze Unsqueeze Transpose Expand Tile Concat")
def rearrangement(g: Drawing, op: str) -> Results:
    a, b, c = g.sizes(3)
    operands, attributes = {
        "Flatten": ([], {"axis": g.axis(4)}),
        "Reshape": ([[c, 0, -1]], {}),
        "Squeeze": ([[1]], {}),
        "Unsqueeze": ([[g.axis(5)]], {}),
        "Transpose": ([], {"perm": g.rng.permutation(4).tolist()}),
        "Expand": ([[2, 1, g.size(), 1, 1]], {}),
        "Tile": ([g.sizes(4, 1, 3)], {}),
        "Concat": ([g.values(a, 1, b, c)], {"axis": g.axis(4)}),
    }[op]
    return g.apply(op, g.x(a, 1, b, c), *operands, **attributes)


@draws("DepthToSpace SpaceToDepth")
def blocks(g: Drawing, op: str) -> Results:
    size = g.size(2, 3)
    mode = {"mode": g.pick("DCR", "CRD")} if op == "DepthToSpace" else {}
    return g.apply(op, g.x(2, 2 * size**2, 2 * size, 3 * size), blocksize=size, **mode)


@draws("Split")
def split(g: Drawing, op: str) -> Results:
    sizes = g.sizes(3)
    return g.apply(op, g.x(3, sum(sizes), 4), sizes, outputs=3, axis=1)


@draws("Slice")
def part(g: Drawing, op: str) -> Results:
    x, axis = g.x(*g.sizes(3, 6, 9)), [g.axis(3)]
    if g.flag():
        return g.apply(op, x, *g.pick(([1], [99], axis, [2]), ([-2], [0], axis, [-1])))
    start = g.input_of(np.int64([g.pick(0, 2, -5)]))
    return g.apply(op, x, start, g.Add(start, 3), axis, [g.size(1, 2)])


@draws("Pad")
def pad(g: Drawing, op: str) -> Results:
    mode = g.pick("constant", "reflect", "edge", "wrap")
    return g.apply(op, g.x(*g.sizes(3, 3, 6)), g.sizes(6, 0, 2), 0.5, mode=mode)


@draws("CenterCropPad")
def crop(g: Drawing, op: str) -> Results:
    return g.apply(op, g.x(*g.sizes(3)), g.sizes(2), axes=[2, 0])


@draws("Trilu")
def triangle(g: Drawing, op: str) -> Results:
    return g.apply(op, g.any_x(2)[0], g.size(-1, 1), upper=g.flag())


@draws("Resize")
def resize(g: Drawing, op: str) -> Results:
    mode = g.pick("nearest", "linear", "cubic")
    how = g.pick("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")
    x, scales = g.x(1, 2, g.size(5, 9), g.pick(7, 90)), [g.pick(0.5, 1.25, 2.0, 4.0) for _ in "hw"]
    return g.apply(op, x, None, [1.0, 1.0, *scales], mode=mode, coordinate_transformation_mode=how)


@draws("Upsample", opsets=(9,))
def upsample(g: Drawing, op: str) -> Results:
    return g.apply(op, g.x(*g.sizes(4)), [1.0, 1.0, 2.0, 3.0], mode=g.pick("nearest", "linear"))


@draws("GridSample")
def grid_sample(g: Drawing, op: str) -> Results:
    mode, padding = g.pick("linear", "nearest", "cubic"), g.pick("zeros", "border", "reflection")
    axes = 2 if mode == "cubic" else g.size(2, 3)
    x, grid = g.x(2, 3, *g.sizes(axes)), g.input(2, *g.sizes(axes), axes)
    return g.apply(op, x, grid, mode=mode, padding_mode=padding, align_corners=g.flag())


@draws("AffineGrid")
def affine_grid(g: Drawing, op: str) -> Results:
    axes = g.size(2, 3)
    return g.apply(op, g.x(2, axes, axes + 1), [2, 3, *g.sizes(axes)], align_corners=g.flag())


@draws("RoiAlign", opsets=(21,))
def regions(g: Drawing, op: str) -> Results:
    corners = np.sort(g.rng.uniform(-2, 20, (4, 2, 2)), axis=1).reshape(4, 4).astype("f4")
    attributes = {
        "output_height": g.size(1, 3),
        "output_width": 2,
        "sampling_ratio": g.size(0, 2),
        "spatial_scale": 0.5,
        "mode": g.pick("avg", "max"),
        "coordinate_transformation_mode": g.pick("half_pixel", "output_half_pixel"),
    }
    return g.apply(op, g.x(2, 3, 8, 9), g.input_of(corners), g.whole(0, 2, 4), **attributes)


@draws("Gather GatherElements GatherND")
def gather(g: Drawing, op: str) -> Results:
    x, axis = g.x(*g.sizes(3, 3, 6)), g.axis(3)
    if op == "GatherND":
        return g.apply(op, x, g.either(g.whole(-3, 3, 4, g.size(1, 3))))
    return g.apply(op, x, g.either(g.whole(-3, 3, *g.sizes(3, 1, 3))), axis=axis)


@draws("ScatterElements")
def scatter_elements(g: Drawing, op: str) -> Results:
    how = {"reduction": g.pick("add", "mul", "max", "min")} if op != "Scatter" else {}
    indices = g.whole(-4, 4, 3, 2) if how else np.int64([[0, 3], [2, 1], [1, 0]])
    return g.apply(op, g.x(4, 4), g.either(indices), g.input(3, 2), axis=g.size(0, 1), **how)


draws("Scatter", opsets=(10,))(scatter_elements)


@draws("ScatterND")
def scatter_nd(g: Drawing, op: str) -> Results:
    everywhere = np.moveaxis(np.indices((4, 4)), 0, -1)
    indices = g.pick(
        everywhere[:, 1:3], everywhere[::-2], everywhere[1:, :2], everywhere[:3, 0, :1]
    )
    updates = g.input(*indices.shape[:-1], *(4, 4, 3)[indices.shape[-1] :])
    return g.apply(
        op, g.x(4, 4, 3), g.either(indices), updates, reduction=g.pick("none", "none", "add")
    )


@draws("TensorScatter", opsets=(24,))
def cache_update(g: Drawing, op: str) -> Results:
    mode = g.pick("linear", "circular")
    starts = g.input_of(g.whole(0, 4 if mode == "linear" else 9, 2))
    return g.apply(op, g.x(2, 3, 6, 4), g.input(2, 3, g.size(1, 3), 4), starts, mode=mode)


@draws("ReverseSequence")
def reverse(g: Drawing, op: str) -> Results:
    time = g.flag()
    lengths = g.input_of(g.whole(1, 5, 4))
    return g.apply(op, g.x(4, 4, g.size()), lengths, time_axis=time, batch_axis=1 - time)


@draws("OneHot", follows=False)
def one_hot(g: Drawing, op: str) -> Results:
    indices = g.input_of(g.whole(-4, 6, *g.sizes(2)))
    return g.apply(op, indices, 4, [0.5, 2.0], axis=g.axis(3))


@draws("TopK", follows=False)
def top(g: Drawing, op: str) -> Results:
    x = g.input_of(g.whole(0, 9, *g.sizes(3, 4, 7), dtype="f4"))
    return g.apply(op, x, [g.size(1, 4)], outputs=2, axis=g.axis(3), largest=g.flag())


@draws("Compress NonZero NonMaxSuppression", opsets=(11, 17), follows=False)
def of_any_length(g: Drawing, op: str) -> Results:
    if op == "NonZero":
        return g.apply(op, g.input_of(g.whole(0, 2, *g.sizes(3), dtype="f4")))
    if op == "Compress":
        flags = g.input_of(g.whole(0, 2, 4, dtype=bool))
        return g.apply(op, g.input(4, 5), flags, axis=g.pick(None, 0, 1))
    boxes, scores = g.input_of(abs(g.values(2, 30, 4))), g.input(2, 3, 30)
    limits = [g.either(np.int64([g.size(1, 40)])), [g.real(0, 0.4)], g.pick(None, [0.25])]
    return g.apply(op, boxes, scores, *limits, center_point_box=g.flag())


@draws("Constant ConstantOfShape EyeLike Range Shape Size")
def generated(g: Drawing, op: str) -> Results:
    x = g.x(g.size(), 2)
    made = {
        "Constant": lambda: g.Constant(value_floats=[g.real(0, 1), 2.0]),
        "ConstantOfShape": lambda: g.ConstantOfShape(g.Shape(x)),
        "EyeLike": lambda: g.EyeLike(x, k=g.size(-1, 1)),
        "Range": lambda: g.Range(1.0, 4.0, 2.0),
        "Shape": lambda: g.Shape(x, start=g.flag()),
        "Size": lambda: g.Size(x),
    }[op]()
    return g.Add(x, g.Cast(made, to=TensorProto.FLOAT))


@draws(
    "ConcatFromSequence SequenceAt SequenceConstruct SequenceEmpty SequenceErase SequenceInsert "
    "SequenceLength SplitToSequence"
)
def sequences(g: Drawing, op: str) -> Results:
    rows = g.SplitToSequence(g.x(4, 3), axis=0, keepdims=g.flag())
    first = g.SequenceAt(rows, g.axis(4))
    if op == "SequenceLength":
        return g.Mul(first, g.Cast(g.SequenceLength(rows), to=TensorProto.FLOAT))
    changed = {
        "SequenceConstruct": lambda: g.SequenceConstruct(first, g.Neg(first)),
        "SequenceEmpty": lambda: g.SequenceInsert(g.SequenceEmpty(), first),
        "SequenceErase": lambda: g.SequenceErase(rows, g.pick(None, 1, -2)),
    }.get(op, lambda: g.SequenceInsert(rows, first, g.pick(None, 0, -1)))()
    return g.ConcatFromSequence(changed, axis=-1, new_axis=g.flag())


@draws("OptionalGetElement OptionalHasElement")
def optional(g: Drawing, op: str) -> Results:
    x = g.any_x()[0]
    return g.Add(x, g.Cast(*g.apply(op, x), to=TensorProto.FLOAT))


@draws("If Loop Scan", follows=False)
def control_flow(g: Drawing, op: str) -> Results:
    x = g.input(4, 3)
    if op == "If":
        branches = {
            f"{name}_branch": parser.parse_graph(f"g () => (float[4,3] y) {{ y = {what}({x}) }}")
            for name, what in (("then", "Neg"), ("else", "Tanh"))
        }
        return g.apply(op, np.array(g.flag(), bool), **branches)
    if op == "Loop":
        body = f"""g (int64 i, bool c, float[3] s) => (bool d, float[3] t, float[3] row)
            <int64 two = {{2}}> {{ d = Less(i, two) row = Gather({x}, i) t = Add(s, row) }}"""
        operands = [g.size(1, 4), np.array(True), g.input(3)]
        return g.apply(op, *operands, outputs=2, body=parser.parse_graph(body))
    body = "g (float[4] s, float[4] c) => (float[4] t, float[4] y) { t = Add(s, c) y = Tanh(t) }"
    attributes = {
        f"scan_{it}": [g.flag()] for it in ("input_directions", "output_directions", "output_axes")
    }
    return g.apply(
        op,
        g.input(4),
        x,
        outputs=2,
        body=parser.parse_graph(body),
        num_scan_inputs=1,
        scan_input_axes=[1],
        **attributes,
    )
