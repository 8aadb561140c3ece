# SPDX-License-Identifier: MIT
"""The network that the repository ships, which tools/quickstart runs."""

import numpy as np
import onnx
import pytest

from drawing import LABELS, draw
from models.photographs import normalised
from models.ranking import labels_in
from support.paths import ROOT
from support.reference import relative_l2, run_reference

EXAMPLE = ROOT / "tools/example"
MODEL = EXAMPLE / "shapes.onnx"
# Training draws from other seeds, so the network has seen none of these pictures.
SEED = 2024


def test_is_small_and_self_contained():
    assert MODEL.stat().st_size < 500_000
    onnx.checker.check_model(MODEL.read_bytes())
    assert b".py" not in onnx.printer.to_text(onnx.load(MODEL)).encode()


def test_labels_are_those_of_the_training_script():
    assert (EXAMPLE / "labels.txt").read_text().splitlines() == LABELS


def test_classifies_the_shipped_picture(ane_run):
    picture, labels = EXAMPLE / "star.jpg", EXAMPLE / "labels.txt"
    printed = ane_run(MODEL, "-i", picture, "--labels", labels, "--top", 3)
    ranking = labels_in(printed.stdout)
    assert len(ranking) == 3
    assert ranking[0] == "star"


@pytest.mark.parametrize("label", LABELS)
def test_classifies_a_new_picture_as_onnx_runtime_does(ane_run, tmp_path, label):
    picture = draw(label, 64, np.random.default_rng([SEED, LABELS.index(label)]))
    picture.save(tmp_path / "picture.png")
    (expected,) = run_reference(MODEL, {"image": normalised(picture)}).values()

    result = ane_run.infer(MODEL, {}, "-i", tmp_path / "picture.png", "--no-host")

    assert LABELS[result.output.argmax()] == label
    assert relative_l2(result.output, expected) < 0.01
