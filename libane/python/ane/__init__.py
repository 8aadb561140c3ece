# SPDX-License-Identifier: MIT
"""Runs neural networks on Apple's Neural Engine, or on a mock of it.

outputs = ane.Model("model.onnx").run({"x": array})
"""

from . import onnxruntime
from ._devices import Device, devices
from ._errors import DeviceError, Error, InputError, MockWarning, ModelWarning, PrecisionWarning
from ._locations import VERSION as __version__
from ._locations import shim_path
from ._model import Model
from ._report import HostNode, Report
from ._tensors import Tensor

# Its name in the earlier Linux stack.
model = Model

__all__ = [
    "Device",
    "DeviceError",
    "Error",
    "HostNode",
    "InputError",
    "MockWarning",
    "Model",
    "ModelWarning",
    "PrecisionWarning",
    "Report",
    "Tensor",
    "__version__",
    "devices",
    "model",
    "onnxruntime",
    "shim_path",
]
