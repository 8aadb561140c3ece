# SPDX-License-Identifier: MIT
"""The judgement that most tests of the back end share."""

from support.reference import assert_close, run_reference

# A few roundings to fp16, each of at most 2^-11.
ONE_LAYER = 2e-3
NETWORK = 1e-2
EXACT = 0


def check_on_engine(ane_run, model, inputs, tolerance, *options):
    """The model runs wholly on the engine and agrees with ONNX Runtime. Returns the report."""
    result = ane_run.infer(model, inputs, "--no-host", *options)
    assert_close(result.outputs, run_reference(model, inputs), tolerance)
    assert result.report["submits"] == min(result.report["tasks"], 1)
    return result.report
