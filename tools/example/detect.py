# SPDX-License-Identifier: MIT
"""Find objects with a YOLO model whose output is [1, 4 + classes, anchors]. It needs `pillow`."""

import argparse

import numpy as np
from PIL import Image

import ane

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("picture")
parser.add_argument("--score", type=float, default=0.4, help="the least to report")
parser.add_argument("--overlap", type=float, default=0.4, help="the most within one class")
arguments = parser.parse_args()

model = ane.Model(arguments.model)
height, width = (size or 640 for size in (model.inputs[0].shape or (0, 0))[-2:])
picture = Image.open(arguments.picture).convert("RGB")
pixels = np.asarray(picture.resize((width, height)), np.float32) / 255
(result,) = model.run(pixels.transpose(2, 0, 1)[np.newaxis]).values()

anchors = result[0].T.astype(np.float32)
scale = np.divide(picture.size, (width, height))
centres, sizes = anchors[:, :2] * scale, anchors[:, 2:4] * scale
low, high, areas = centres - sizes / 2, centres + sizes / 2, sizes.prod(axis=1)
classes, scores = anchors[:, 4:].argmax(axis=1), anchors[:, 4:].max(axis=1)

print("class score left top right bottom")
while scores[best := scores.argmax()] > max(arguments.score, 0):
    print(classes[best], f"{scores[best]:.3f}", *(f"{x:.0f}" for x in [*low[best], *high[best]]))
    shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(axis=1)
    covered = shared > arguments.overlap * (areas + areas[best] - shared)
    scores[covered & (classes == classes[best])] = scores[best] = 0
