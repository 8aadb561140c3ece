# SPDX-License-Identifier: MIT
"""Detectors, transformers and speech, exported and not edited, against ONNX Runtime."""

import pytest

from models.networks import NETWORKS, measure_network
from models.published import DownloadError
from support.availability import unavailable

QUICK = {"minilm", "yolo320"}


@pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in NETWORKS],
)
def test_agrees_with_onnx_runtime_in_one_job(ane_compile, ane_run, name):
    try:
        figures = measure_network(ane_compile, ane_run, name)
    except DownloadError as error:
        unavailable(str(error))

    assert [finding.text for finding in figures.findings if not finding.holds] == []
    assert figures.submits == 1
    assert figures.engine_share >= 0.98
    assert figures.warnings == []
