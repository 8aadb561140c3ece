# SPDX-License-Identifier: MIT
"""PyTorch's transformer encoder layer, exported and not edited, against ONNX Runtime."""

import numpy as np
import onnx
import pytest

from models.published import ENCODER_LAYERS, DownloadError, exported_encoder_layer
from support.availability import unavailable
from support.reference import assert_close, run_reference

TOLERANCE = 0.01


@pytest.fixture(scope="module", params=ENCODER_LAYERS)
def model(request):
    try:
        return exported_encoder_layer(request.param)
    except DownloadError as error:
        unavailable(str(error))


@pytest.fixture(scope="module")
def inputs(model):
    (port,) = onnx.load(model, load_external_data=False).graph.input
    shape = [axis.dim_value for axis in port.type.tensor_type.shape.dim]
    return {port.name: np.random.default_rng(0).standard_normal(shape, np.float32)}


@pytest.mark.parametrize("options", [[], ["--attested-only"]], ids=["default", "attested"])
def test_agrees_with_onnx_runtime_wholly_on_the_engine(ane_run, model, inputs, options):
    result = ane_run.infer(model, inputs, *options)

    assert_close(result.outputs, run_reference(model, inputs), TOLERANCE)
    assert result.report["host_nodes"] == []
    assert result.report["submits"] == 1
    assert result.report["unattested_tasks"] == 0 or not options
