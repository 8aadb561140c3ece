# SPDX-License-Identifier: MIT
"""Real photographs, from the files that scikit-image installs."""

from importlib import resources
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)
IMAGENET_SIZE = (224, 224)

FILES = {
    "astronaut": "astronaut.png",
    "cameraman": "camera.png",
    "cat": "chelsea.png",
    "coffee": "coffee.png",
    "motorcycle": "motorcycle_left.png",
    "rocket": "rocket.jpg",
}


def photograph_file(name: str) -> Path:
    return Path(str(resources.files("skimage"))) / "data" / FILES[name]


def photograph(name: str) -> Image.Image:
    with photograph_file(name).open("rb") as file:
        return Image.open(file).convert("RGB")


def normalised(picture: Image.Image) -> np.ndarray:
    """An RGB picture as a batch of one, with ImageNet's mean and deviation taken out."""
    pixels = (np.asarray(picture, np.float32) / 255 - IMAGENET_MEAN) / IMAGENET_STD
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[np.newaxis])


def imagenet_input(name: str) -> np.ndarray:
    """The centre square of a photograph, as an ImageNet classifier expects it."""
    return normalised(ImageOps.fit(photograph(name), IMAGENET_SIZE))
