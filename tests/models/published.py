# SPDX-License-Identifier: MIT
"""Published networks as ONNX files, exported on first use."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.cache import cached_directory, key_of
from support.paths import CACHE, ROOT

CLASSIFIERS = {
    "resnet18": "timm/resnet18.a1_in1k",
    "resnet50": "timm/resnet50.a1_in1k",
}
EXPORTER = Path(__file__).with_name("export.py")
ENCODER_LAYERS = ["dynamo", "opset14"]
ENCODER_EXPORTER = Path(__file__).with_name("export_encoder_layer.py")
REQUIREMENTS = ROOT / "tests/requirements/export.txt"


class DownloadError(Exception):
    """PyTorch or the weights could not be fetched."""


@dataclass(frozen=True)
class Classifier:
    model: Path
    labels: Path


def run_exporter(subject: str, script: Path, *arguments: str | Path) -> None:
    environment = subprocess.run(
        [ROOT / "tests/environment", "export"], capture_output=True, text=True, check=False
    )
    if environment.returncode != 0:
        raise DownloadError(f"PyTorch could not be installed:\n{environment.stderr}")
    python = Path(environment.stdout.strip()) / "bin/python"
    done = subprocess.run([python, script, *arguments], capture_output=True, text=True, check=False)
    if done.returncode == os.EX_UNAVAILABLE:
        raise DownloadError(f"{subject} could not be downloaded:\n{done.stderr}")
    if done.returncode != 0:
        raise RuntimeError(f"{subject} could not be exported:\n{done.stderr}")


def exported(name: str) -> Classifier:
    def files_in(directory: Path) -> Classifier:
        return Classifier(directory / f"{name}.onnx", directory / "labels.txt")

    def export_into(directory: Path) -> None:
        target = files_in(directory)
        run_exporter(CLASSIFIERS[name], EXPORTER, CLASSIFIERS[name], target.model, target.labels)

    key = key_of(CLASSIFIERS[name].encode(), EXPORTER.read_bytes(), REQUIREMENTS.read_bytes())
    return files_in(cached_directory(CACHE / "models" / f"{name}-{key}", export_into))


def exported_encoder_layer(name: str) -> Path:
    def export_into(directory: Path) -> None:
        run_exporter("The encoder layer", ENCODER_EXPORTER, directory)

    key = key_of(ENCODER_EXPORTER.read_bytes(), REQUIREMENTS.read_bytes())
    return cached_directory(CACHE / "models" / f"encoder-layer-{key}", export_into) / f"{name}.onnx"
