# SPDX-License-Identifier: MIT
"""Name what a picture shows, with an ImageNet-style classifier. It needs `pillow`."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import ane

MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("picture")
parser.add_argument("labels", type=Path, help="one class on each line")
arguments = parser.parse_args()

model = ane.Model(arguments.model)
height, width = (size or 224 for size in (model.inputs[0].shape or (0, 0))[-2:])
picture = ImageOps.fit(Image.open(arguments.picture).convert("RGB"), (width, height))
pixels = (np.asarray(picture) / 255 - MEAN) / DEVIATION
(output,) = model.run(pixels.transpose(2, 0, 1)[np.newaxis]).values()
scores = output.ravel().astype(np.float32)

ends_in_softmax = scores.min() >= 0 and abs(scores.sum() - 1) < 0.01
shares = scores if ends_in_softmax else np.exp(scores - scores.max())
labels = arguments.labels.read_text().splitlines()
for best in shares.argsort()[::-1][:3]:
    print(f"{shares[best] / shares.sum():6.1%}  {labels[best]}")
