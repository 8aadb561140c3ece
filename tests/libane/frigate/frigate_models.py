# SPDX-License-Identifier: MIT
"""Small models that report planted objects, in each of the forms that Frigate decodes.

Their outputs are multiplied by the brightest pixel, so a white frame shows the objects.
"""

import numpy as np

from support.graph_builder import GraphBuilder

# Not square, to tell x from y.
HEIGHT, WIDTH = 192, 256
WHITE = np.ones((1, 3, HEIGHT, WIDTH), np.float32)
CLASSES = 9

# Class, score, left, top, right, bottom. The last two stand side by side, and both must be found.
OBJECTS = [
    (3, 0.6, 10, 20, 70, 100),
    (0, 0.9, 90, 8, 130, 50),
    (5, 0.8, 190, 130, 215, 185),
    (8, 0.45, 218, 132, 245, 188),
]
# One overlaps a better box of another class, and one is too faint.
DISTRACTIONS = [(1, 0.5, 12, 32, 74, 114), (2, 0.35, 100, 100, 150, 160)]
PLANTED = DISTRACTIONS + OBJECTS


def _centred(objects):
    for kind, score, left, top, right, bottom in objects:
        yield kind, score, (left + right) / 2, (top + bottom) / 2, right - left, bottom - top


def yolo_table(objects=PLANTED):
    table = np.zeros((1, 4 + CLASSES, 50))
    for index, (kind, score, *box) in enumerate(_centred(objects)):
        table[0, :4, index], table[0, 4 + kind, index] = box, score
    return table


def anchored_tables():
    tables = {s: np.zeros((1, 3, 5 + CLASSES, HEIGHT // s, WIDTH // s)) for s in (8, 16, 32)}
    anchors = [(8, 2, 40, 28), (16, 0, 36, 75), (32, 0, 142, 110), (16, 1, 76, 55)]
    anchors += [(8, 0, 12, 16), (8, 1, 19, 36)]
    for (kind, score, x, y, w, h), (s, anchor, aw, ah) in zip(
        _centred(PLANTED), anchors, strict=True
    ):
        cell = tables[s][0, anchor, :, int(y // s), int(x // s)]
        cell[:2] = (x / s % 1 + 0.5) / 2, (y / s % 1 + 0.5) / 2
        cell[2:4] = np.sqrt([w / aw, h / ah]) / 2
        cell[[4, 5 + kind]] = np.sqrt(score)
    return [table.reshape(1, -1, *table.shape[3:]) for table in tables.values()]


def yolox_table():
    levels = {s: np.zeros((HEIGHT // s, WIDTH // s, 5 + CLASSES)) for s in (8, 16, 32)}
    for (kind, score, x, y, w, h), s in zip(_centred(PLANTED), [8, 16, 32] * 2, strict=True):
        cell = levels[s][int(y // s), int(x // s)]
        cell[:4] = x / s % 1, y / s % 1, np.log(w / s), np.log(h / s)
        cell[[4, 5 + kind]] = np.sqrt(score)
    return np.concatenate([level.reshape(1, -1, 5 + CLASSES) for level in levels.values()], 1)


def rfdetr_tables():
    boxes, logits = np.zeros((1, 30, 4)), np.full((1, 30, 1 + CLASSES), -20.0)
    logits[..., 0] = 0
    for index, (kind, score, *box) in enumerate(_centred(PLANTED)):
        boxes[0, index] = np.divide(box, [WIDTH, HEIGHT] * 2)
        logits[0, index, 1 + kind] = np.log(score / (1 - score))
    return [boxes, logits]


def _brightest(g, frame):
    picture = g.input_of(frame, "images")
    if frame.dtype == np.uint8:
        picture = g.Div(g.Cast(picture, to=1), 255.0)
    return g.ReduceMax(picture, keepdims=0)


def model_of(*tables, frame=WHITE, free_axes=()):
    g = GraphBuilder()
    level = _brightest(g, frame)
    model = g.model(*(g.Mul(level, table.astype(np.float32)) for table in tables))
    for axis in free_axes:
        model.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"free{axis}"
    return model.SerializeToString()


def dfine():
    g = GraphBuilder()
    level = _brightest(g, WHITE)
    sizes = g.input_of(np.array([[HEIGHT, WIDTH]]), "orig_target_sizes")
    table = np.array([PLANTED], np.float32)
    fractions = table[..., 2:] / np.array([WIDTH, HEIGHT] * 2, np.float32)
    labels = g.Cast(g.Mul(level, table[..., 0]), to=7)
    boxes = g.Mul(g.Cast(g.Tile(sizes, [1, 2]), to=1), fractions)
    model = g.model(labels, boxes, g.Mul(level, table[..., 1]))
    for value in [*model.graph.input, *model.graph.output]:
        value.type.tensor_type.shape.dim[0].dim_param = "N"
    return model.SerializeToString()


def yolonas(frame):
    """As its export does, it suppresses boxes itself, and gives as many rows as remain."""
    g = GraphBuilder()
    table = np.array(PLANTED, np.float32)
    scores = g.Mul(_brightest(g, frame), table[np.newaxis, np.newaxis, :, 1])
    chosen = g.NonMaxSuppression(table[np.newaxis, :, 2:], scores, [20], [0.4], [0.2])
    rows = np.column_stack([0 * table[:, 0], table[:, [2, 3, 4, 5, 1, 0]]])
    return g.model(g.Gather(rows, g.Gather(chosen, 2, axis=1))).SerializeToString()


def one_object(kind):
    """A model, and what it finds."""
    objects = [(kind, 0.75, 10 * kind, 20, 100, 120)]
    return model_of(yolo_table(objects)), objects
