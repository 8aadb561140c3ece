# SPDX-License-Identifier: MIT
"""Sessions of Python's ONNX Runtime on the built plugin, and what their profiles show."""

import json
from functools import cache
from pathlib import Path

import onnx
import onnxruntime

from support.availability import unavailable
from support.paths import BUILD
from support.reference import assert_close, run_reference

PROVIDER = "AneExecutionProvider"
PLUGIN = BUILD / "libane/onnxruntime/libane-onnxruntime.so"
VERBOSE, INFO, WARNING = range(3)


def require_plugin():
    if not PLUGIN.exists():
        unavailable(f"{PLUGIN} is not built: run tools/setup/onnxruntime-headers, and reconfigure")


@cache
def devices():
    require_plugin()

    def ours():
        return [device for device in onnxruntime.get_ep_devices() if device.ep_name == PROVIDER]

    if not ours():
        onnxruntime.register_execution_provider_library(PROVIDER, str(PLUGIN))
    return ours()


def open_session(model, *, alone=False, log=WARNING, profile=None, optimize=True, **settings):
    """`alone` makes it fail unless the plugin takes every node. A setting of None is left out."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = log
    options.intra_op_num_threads = 1
    if alone:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    if profile:
        options.enable_profiling = True
        options.profile_file_prefix = str(profile / "profile")
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings = {"device": "mock"} | settings
    texts = {key: str(value) for key, value in settings.items() if value is not None}
    options.add_provider_for_devices(devices(), texts)
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    # Python would otherwise answer a failure by starting again with the CPU alone.
    return onnxruntime.InferenceSession(source, options, enable_fallback=False)


def run(session, inputs):
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, dict(inputs)), strict=True))


def check(session, model, inputs):
    assert_close(run(session, inputs), run_reference(model, inputs), 0.01)


def kernels_run(session):
    """In order: "engine" for each subgraph, and the operator of each of ONNX Runtime's nodes."""
    events = json.loads(Path(session.end_profiling()).read_text())
    kernels = [event["args"] for event in events if event["name"].endswith("_kernel_time")]
    return ["engine" if each["provider"] == PROVIDER else each["op_name"] for each in kernels]


def placement(model, inputs, folder, **settings):
    """Check one run's results, and say what ran where."""
    session = open_session(model, profile=folder, **settings)
    check(session, model, inputs)
    return kernels_run(session)


def make_dynamic(model, *axes):
    """Free these axes of every input."""
    for value in model.graph.input:
        for axis in axes:
            value.type.tensor_type.shape.dim[axis].dim_param = f"size{axis}"
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    return model
