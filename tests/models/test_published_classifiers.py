# SPDX-License-Identifier: MIT
"""Published networks, exported and not edited, against ONNX Runtime on real photographs."""

import pytest

from models.photographs import FILES, imagenet_input, photograph
from models.published import CLASSIFIERS, DownloadError, exported
from models.ranking import labels_in
from support.availability import unavailable
from support.reference import relative_l2, run_reference

IMAGENET_DOMESTIC_CATS = range(281, 286)


@pytest.fixture(scope="module", params=CLASSIFIERS)
def classifier(request):
    try:
        return exported(request.param)
    except DownloadError as error:
        unavailable(str(error))


@pytest.fixture(scope="module")
def program(classifier, ane_compile, tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "classifier.anep"
    ane_compile(classifier.model, "-o", path)
    return path


@pytest.mark.parametrize("subject", FILES)
def test_agrees_with_onnx_runtime_wholly_on_the_engine(ane_run, classifier, program, subject):
    inputs = {"image": imagenet_input(subject)}
    (expected,) = run_reference(classifier.model, inputs).values()

    result = ane_run.infer(program, inputs)

    assert result.output.argmax() == expected.argmax()
    assert relative_l2(result.output, expected) < 0.01
    assert result.report["host_nodes"] == []
    assert result.report["macs"]["host"] == 0
    assert result.report["submits"] == 1


def test_needs_neither_a_guess_nor_the_host(ane_run, classifier):
    inputs = {"image": imagenet_input("cat")}
    (expected,) = run_reference(classifier.model, inputs).values()

    result = ane_run.infer(classifier.model, inputs, "--attested-only")

    assert relative_l2(result.output, expected) < 0.01
    assert result.report["host_nodes"] == []
    assert result.report["unattested_tasks"] == 0


def test_names_a_cat_in_a_jpeg_with_no_preprocessing_option(ane_run, classifier, tmp_path):
    jpeg = tmp_path / "photograph.jpg"
    photograph("cat").save(jpeg)
    labels = classifier.labels.read_text().splitlines()

    printed = ane_run(classifier.model, "-i", jpeg, "--top", 5, "--labels", classifier.labels)

    ranking = labels_in(printed.stdout)
    assert len(ranking) == 5
    assert labels.index(ranking[0]) in IMAGENET_DOMESTIC_CATS
