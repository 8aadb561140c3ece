# SPDX-License-Identifier: MIT
"""The tails of detectors, whose sizes are known only at run time."""

import numpy as np
import pytest
from onnx import TensorProto

from support.graph_builder import GraphBuilder
from support.reference import run_reference


class Detector(GraphBuilder):
    def __init__(self, threshold, count=40):
        super().__init__(seed=3)
        corners = self.rng.uniform(0, 600, (count, 2))
        self.boxes = self.input_of(np.hstack([corners, corners + 200]).astype("f4"))
        self.scores = self.input_of(self.rng.random(count, "f4"))
        self.threshold = threshold
        self.rows = self.suppress(self.boxes, self.scores)
        self.kept = self.column(self.rows)

    def suppress(self, boxes, scores):
        batch = self.Unsqueeze(boxes, [0]), self.Unsqueeze(scores, [0, 1])
        return self.NonMaxSuppression(*batch, [2**63 - 1], [0.3], [self.threshold])

    def column(self, rows):
        return self.Squeeze(self.Gather(rows, [2], axis=1), [1])


def joined(g):
    scores = g.Unsqueeze(g.Gather(g.scores, g.kept), [1])
    labels = g.Cast(g.Slice(g.rows, [1], [2], [1]), to=TensorProto.FLOAT)
    return g.Concat(g.Mul(g.Gather(g.boxes, g.kept), 0.5), scores, labels, axis=1)


def filtered_first(g):
    chosen = g.Transpose(g.NonZero(g.Greater(g.scores, 0.3)))
    boxes, scores = g.GatherND(g.boxes, chosen), g.GatherND(g.scores, chosen)
    return g.Gather(boxes, g.column(g.suppress(boxes, scores)))


def reshaped_by_its_own_shape(g):
    shape = g.Concat([1], g.Shape(g.kept), [2, 2], axis=0)
    return g.Reshape(g.Gather(g.boxes, g.kept), shape, allowzero=1)


def compressed_again(g):
    boxes = g.Gather(g.boxes, g.kept)
    return g.Compress(boxes, g.Less(g.ReduceMax(boxes, axes=[1], keepdims=0), 600.0), axis=0)


def masked_twice(g):
    mask = g.Greater(g.scores, g.threshold)
    boxes, scores = (g.GatherND(it, g.Transpose(g.NonZero(mask))) for it in (g.boxes, g.scores))
    return g.Concat(boxes, g.Unsqueeze(scores, [1]), axis=1)


def padded_to_a_fixed_size(g):
    boxes = g.Gather(g.boxes, g.Slice(g.kept, [0], [6]))
    missing = g.Sub([6], g.Min(g.Shape(g.kept), [6]))
    return g.Pad(boxes, g.Concat([0, 1], missing, [0], axis=0), -1.0)


def expanded_as_pytorch_writes_it(g):
    shape = g.Concat(g.Shape(g.kept), [-1, 4], axis=0)
    shape = g.Where(g.Equal(shape, -1), [1, 1, 1], shape)
    return g.Expand(g.Unsqueeze(g.rows, [2]), shape)


TAILS = [
    masked_twice,
    padded_to_a_fixed_size,
    expanded_as_pytorch_writes_it,
    lambda g: g.Expand(g.Unsqueeze(g.kept, [1]), [2, 1, 3]),
    lambda g: g.Add(g.ConstantOfShape(g.Shape(g.kept)), g.Gather(g.scores, g.kept)),
    lambda g: g.ReduceSum(g.kept),
    lambda g: g.ReduceMax(g.Neg(g.Gather(g.boxes, g.kept)), axes=[0]),
    joined,
    filtered_first,
    reshaped_by_its_own_shape,
    compressed_again,
    lambda g: g.Gather(g.boxes, g.Slice(g.kept, [0], [5])),
    lambda g: g.Slice(g.kept, [1], [2]),
    lambda g: g.GatherND(g.Unsqueeze(g.boxes, [0]), g.Gather(g.rows, [0, 2], axis=1)),
    lambda g: g.Transpose(g.Reshape(g.rows, [-1, 1, 3]), perm=[2, 0, 1]),
    lambda g: g.Gather(g.boxes, g.Sub(g.kept, 40)),
    lambda g: g.Shape(g.rows),
]


@pytest.mark.parametrize("threshold", [0.1, 0.9, 1.0])
def test_tails_have_the_right_size(ane_run, threshold):
    g = Detector(threshold)
    model = g.model(*(tail(g) for tail in TAILS))
    result = ane_run.infer(model, g.inputs)
    for name, expected in run_reference(model, g.inputs).items():
        np.testing.assert_allclose(result.outputs[name], expected, 1e-6, err_msg=name, strict=True)


def test_a_single_box_keeps_its_axis(ane_run):
    for threshold, count in [(-1.0, 1), (1.0, 0)]:
        g = Detector(threshold, count=1)
        output = ane_run.infer(g.model(g.Unsqueeze(g.kept, [0, 2])), g.inputs).output
        assert output.shape == (1, count, 1)


@pytest.mark.parametrize(
    "use",
    [
        lambda g: g.ReduceMean(g.kept, name="n"),
        lambda g: g.Expand(g.kept, [40], name="n"),
        lambda g: g.Pad(g.kept, g.Concat([0], g.Shape(g.kept), axis=0), name="n"),
        lambda g: g.Concat(g.kept, g.kept, axis=0, name="n"),
        lambda g: g.Slice(g.kept, [-2], [99], name="n"),
        lambda g: g.Gather(g.kept, -1, name="n"),
        lambda g: g.Add(g.kept, np.arange(40), name="n"),
        lambda g: g.Add(g.kept, g.column(g.suppress(g.boxes, g.Neg(g.scores))), name="n"),
        lambda g: g.Reshape(g.rows, [-1], name="n"),
        lambda g: g.Reshape(g.rows, [40, -1], name="n"),
        lambda g: g.Squeeze(g.rows, name="n"),
        lambda g: g.Size(g.rows, name="n"),
        lambda g: g.Pad(g.kept, [0, 1], name="n"),
        lambda g: g.ConstantOfShape(g.Mul(g.Shape(g.kept), 2), name="n"),
    ],
)
def test_uses_that_need_the_size_are_refused(ane_run, use):
    g = Detector(0.5)
    output = use(g)
    model = g.model()
    model.graph.output.add(name=output)
    ane_run.refuses(model, *ane_run.input_options(g.inputs), saying=["node 'n'", "run time"])


@pytest.mark.parametrize("start", [4, -2])
def test_a_moving_slice_that_would_be_cut_short_fails(ane_run, start):
    g = GraphBuilder()
    x, first = g.input(6), g.input_of(np.int64([start]))
    model = g.model(g.Slice(x, first, g.Add(first, 3)))
    ane_run.refuses(model, *ane_run.input_options(g.inputs), saying="out of range")
