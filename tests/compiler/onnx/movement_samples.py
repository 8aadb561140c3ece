# SPDX-License-Identifier: MIT
"""Samples of operators that move, choose, sample or make elements, and of control flow."""

import numpy as np
from onnx import TensorProto as Type
from onnx import helper, numpy_helper, parser
from samples import flags, one_of, positives, reals, sample, whole

CUBE = reals(3, 4, 4)
MOST = 2**63 - 1

sample("Flatten", CUBE, axis=one_of(None, 0, 2, 3, -1))
sample("Reshape", CUBE, one_of([0, -1], [-1], [2, 0, 6]), allowzero=None)
sample("Reshape", reals(3, 0), [0, 0])
sample("Reshape", reals(1, 1), np.int64([]))
sample("Squeeze", reals(1, 3, 1, 2), axes=one_of(None, [2], [-2, 0]))
sample("Unsqueeze", one_of(CUBE, reals()), axes=one_of([0], [4, 1], [-1, -3]))
sample("Transpose", one_of(CUBE, reals()), perm=one_of(None, [0, 2, 1]))
sample("Expand", reals(3, 1), one_of([2, 1, 4], [1], [3, 0], np.int64([])))
sample("Tile", reals(2, 3), one_of([2, 3], [1, 11], [0, 1]))
sample("Concat", CUBE, reals(3, 4, 4), axis=one_of(0, 1, -1))
sample("Concat", reals(2, 0), reals(2, 3), reals(2, 1), axis=1)
sample(
    "DepthToSpace SpaceToDepth",
    reals(1, 36, 6, 6),
    blocksize=one_of(2, 3, 1),
    mode=one_of(None, "CRD"),
)
sample("Split", CUBE, outputs=2, axis=one_of(1, -1), split=one_of([1, 3], [4, 0]))
sample("Split", reals(4, 3), outputs=2, num_outputs=2)
sample("Split", reals(7), outputs=3, num_outputs=3, since=18)
sample(
    "Slice",
    CUBE,
    starts=one_of([1, -3], [9, -9]),
    ends=one_of([MOST, -1], [0, 99]),
    axes=one_of(None, [2, 0], [-2, -1]),
    steps=one_of(None, [2, 1]),
)
sample("Slice", CUBE, one_of([-1], [9], [-9]), one_of([-MOST], [0], [-1]), [1], [-2], since=10)
MODES = one_of(None, "reflect", "edge", "wrap")
sample(
    "Pad",
    reals(3, 4),
    pads=one_of([1, 0, 2, 3], [0, -1, 1, 2]),
    mode=MODES,
    value=one_of(None, 1.5),
    constant_value=one_of(None, 1.5),
)
sample("Pad", CUBE, one_of([1, 2], [5, 9]), axes=one_of([1], [-1]), mode=MODES, since=18)
sample("CenterCropPad", reals(4, 5), one_of([7, 2], [1, 6]), axes=one_of(None, [-1, 0]))
sample("Trilu", one_of(CUBE, reals(2, 5)), one_of(None, 1, -1, 9))

sample(
    "Upsample Resize",
    reals(1, 2, 3, 4),
    scales=one_of([1.0, 1.0, 2.0, 3.0], [1.0, 1.0, 1.5, 1.25]),
    mode=one_of(None, "linear"),
    since=7,
    before=11,
)
NOTHING = np.float32([])
TRANSFORMATIONS = [
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
]
for mode in None, "linear", "cubic":
    sample(
        "Resize",
        reals(1, 1, 7, 4),
        NOTHING,
        [1.0, 1.0, 0.625, 2.0],
        mode=mode,
        coordinate_transformation_mode=one_of(None, *TRANSFORMATIONS),
        nearest_mode=None if mode else one_of(None, "round_prefer_ceil", "floor", "ceil"),
        antialias=one_of(None, 1) if mode else None,
        exclude_outside=one_of(None, 1) if mode == "cubic" else None,
        cubic_coeff_a=one_of(None, -0.5) if mode == "cubic" else None,
        extrapolation_value=None,
        since=11,
    )
sample(
    "Resize",
    reals(5, 4),
    [0.25, -0.5, 0.75, 1.25],
    NOTHING,
    one_of([3, 6], [1, 2]),
    mode="linear",
    coordinate_transformation_mode="tf_crop_and_resize",
    since=11,
)
sample(
    "Resize",
    reals(1, 1, 5, 8),
    sizes=[3, 12],
    axes=one_of([2, 3], [-1, -2]),
    mode="linear",
    keep_aspect_ratio_policy=one_of(None, "not_larger", "not_smaller"),
    since=18,
)
sample(
    "GridSample",
    reals(2, 2, 4, 5),
    reals(2, 3, 3, 2),
    mode=one_of(None, "nearest", "bicubic", "cubic"),
    padding_mode=one_of(None, "border", "reflection"),
)
sample("AffineGrid", reals(2, 2, 3), one_of([2, 1, 3, 4], [2, 1, 1, 2]))
sample(
    "RoiAlign",
    reals(2, 2, 6, 7),
    np.float32([[0.5, 1, 5, 4.25], [-1, 2, 9, 2.5]]),
    [1, 0],
    mode=one_of(None, "max"),
    output_height=one_of(None, 2),
    output_width=one_of(None, 3),
    sampling_ratio=one_of(None, 2),
    coordinate_transformation_mode=one_of(None, "output_half_pixel"),
)

AXIS = one_of(None, 1, -1)
sample("Gather", CUBE, one_of(whole(-3, 3, 2, 2), 1, np.int32([2]), np.int64([])), axis=AXIS)
sample("GatherElements", CUBE, whole(-3, 3, 2, 3, 2), axis=AXIS)
sample("GatherND", CUBE, one_of(whole(-3, 3, 3, 2), whole(0, 3, 3, 2, 1)))
REDUCTION = one_of(None, "add", "mul", "max", "min", "mean")
sample(
    "Scatter ScatterElements",
    reals(3, 3),
    np.int64([[0, -1], [2, 1]]),
    reals(2, 2),
    axis=AXIS,
    reduction=REDUCTION,
)
sample("ScatterND", CUBE, np.int64([[0, 1], [-1, 3]]), reals(2, 4), reduction=REDUCTION)
sample("TensorScatter", CUBE, reals(3, 2, 4), [0, 2, 1])
sample("TensorScatter", CUBE, reals(3, 4, 2), [0, 3, 9], axis=-1, mode="circular")
sample("ReverseSequence", reals(3, 3, 2), [3, 1, 2], batch_axis=None, time_axis=None)
sample("ReverseSequence", reals(3, 3, 2), [3, 0, 2], batch_axis=0, time_axis=1)
sample("OneHot", one_of(whole(0, 6, 2, 3), reals(3) + 2), one_of(4, 3.5), [0.5, 2.0], axis=AXIS)
sample("OneHot", np.int64([-5, -4, -1]), 4, [0, 1], since=11)
sample(
    "TopK",
    whole(0, 4, 3, 5, dtype="f4"),
    k=one_of(2, 3),
    K=one_of([2], [3]),
    axis=one_of(None, 0),
    sorted=None,
)
sample("TopK", reals(3, 5), [1], since=11)
sample("NonZero", one_of(whole(0, 2, 3, 4, dtype="f4"), np.zeros(3, "f4")))
sample("Compress", CUBE, one_of(np.array([True, False, True]), flags(2)), axis=AXIS)
sample(
    "NonMaxSuppression",
    positives(2, 12, 4),
    reals(2, 2, 12),
    one_of([9], [2]),
    one_of([0.25], [1.0]),
    [-0.5],
)

sample("Constant", value=numpy_helper.from_array(CUBE))
for name, value in [("float", 1.5), ("floats", [1.5, 2]), ("int", 3), ("ints", [3, 4])]:
    sample("Constant", **{f"value_{name}": value}, since=12)
ONE_OF_THREE = map(numpy_helper.from_array, [reals(1), np.int64([2])])
sample("Constant", sparse_value=helper.make_sparse_tensor(*ONE_OF_THREE, [3]), since=11)
sample("Constant", value_string="a", since=12)
sample("Constant", value_strings=["a"], since=12)
sample(
    "ConstantOfShape",
    one_of([2, 3], [0], np.int64([])),
    value=one_of(None, *(numpy_helper.from_array(np.ones(1, it)) for it in ("f2", "i4", "?"))),
)
sample("EyeLike", reals(3, 4), k=one_of(None, 1, -2, 9), dtype=one_of(None, Type.INT32))
sample(
    "Range",
    one_of(1.0, 9.0),
    7.0,
    one_of(2.0, -1.0, 4.0),
    stash_type=one_of(None, Type.FLOAT),
)
sample("Shape Size", one_of(CUBE, reals()), start=one_of(None, 1, -1, 9), end=one_of(None, -1, -9))

# A tuple is a sequence.
ROWS = tuple(reals(3, 2, 2))
sample("SequenceAt", ROWS, one_of(0, -1))
sample("SequenceConstruct", *ROWS)
sample("SequenceEmpty", dtype=one_of(None, Type.INT32))
sample("SequenceErase", ROWS, one_of(None, 0, -2))
sample("SequenceInsert", ROWS, reals(1, 2), one_of(None, 0, -1, 3))
sample("SequenceLength", ROWS)
sample("ConcatFromSequence", ROWS, axis=one_of(0, -1))
sample("SplitToSequence", reals(4, 4), one_of(None, 2, [2, 2]), axis=AXIS)
sample("OptionalGetElement OptionalHasElement", CUBE)

BRANCH = "g () => (float[1] y) {{ y = Constant<value = float[1] {{{}}}>() }}"
sample(
    "If",
    one_of(np.array(True), np.array([False])),
    outputs=1,
    then_branch=parser.parse_graph(BRANCH.format(1)),
    else_branch=parser.parse_graph(BRANCH.format(2)),
)
LOOP = """g (int64 i, bool c, float[3] s) => (bool d, float[3] t, float[3] u)
    { last = Constant<value = float {2}>() count = Cast<to = 1>(i) d = Less(count, last)
      t = Add(s, s) u = Neg(s) }"""
sample("Loop", one_of(3, 1), np.array(True), reals(3), outputs=2, body=parser.parse_graph(LOOP))
SCAN = "g (float[3] s, float[3] x) => (float[3] t, float[3] y) { t = Add(s, x) y = Neg(t) }"
sample(
    "Scan",
    reals(3),
    reals(3, 3),
    outputs=2,
    body=parser.parse_graph(SCAN),
    num_scan_inputs=1,
    scan_input_axes=one_of(None, [1], [-1]),
    scan_output_axes=one_of(None, [1], [-1]),
    scan_input_directions=one_of(None, [1]),
    scan_output_directions=one_of(None, [1]),
)
