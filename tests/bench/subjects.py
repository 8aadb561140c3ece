# SPDX-License-Identifier: MIT
"""The networks that the targets name, each with one set of inputs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.networks import exported_network
from models.photographs import imagenet_input
from models.published import CLASSIFIERS, exported

TITLES = {
    "resnet18": "ResNet-18",
    "resnet50": "ResNet-50",
    "mobilenet": "MobileNetV3-Large",
    "minilm": "MiniLM at 128 tokens",
    "yolo640": "YOLOv8n's architecture at 640",
    "vit": "ViT-B/16",
}


@dataclass(frozen=True)
class Subject:
    title: str
    model: Path
    inputs: dict[str, np.ndarray]

    @property
    def shape_options(self) -> list[str]:
        return [f"--shape={k}={'x'.join(map(str, v.shape))}" for k, v in self.inputs.items()]


def subject(name: str) -> Subject:
    """Exports the network on first use."""
    if name in CLASSIFIERS:
        return Subject(TITLES[name], exported(name).model, {"image": imagenet_input("cat")})
    folder = exported_network(name)
    inputs = dict(np.load(folder / "sample-0.npz"))
    if name == "minilm":
        # The sample's sentences over and over, as one sequence with no padding.
        words = inputs["attention_mask"] == 1
        inputs = {port: np.resize(values[words], (1, 128)) for port, values in inputs.items()}
    return Subject(TITLES[name], folder / "model.onnx", inputs)
