# SPDX-License-Identifier: MIT
"""YOLOv8n at 320, trained and seeded, through the bridge, against ONNX Runtime."""

from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from frigate_client import assert_boxes, wait_until
from PIL import ImageOps

from models.networks import exported_network
from models.photographs import FILES, photograph
from models.published import DownloadError
from models.trained_detector import trained_detector
from support.availability import unavailable
from support.reference import run_reference

# On the other two the seeded network is unstable: in ONNX Runtime itself, rounding only its weights
# to fp16 moves boxes by nearly 4 pixels.
STABLE = ["cameraman", "cat", "coffee", "rocket"]
UNSTABLE = [name for name in FILES if name not in STABLE]


def with_few_objects(model, offset):
    """Seeded weights score all 2,100 boxes alike, which leaves the choice among them to rounding.

    A bias leaves nine places, each with a class of its own and a weaker box just beside it.
    """
    bias = np.full((1, 80, 2100), -40, np.float32)
    for index, (row, column) in enumerate(np.ndindex(3, 3)):
        anchor = (5 + 13 * row + offset) * 40 + 5 + 13 * column + offset
        bias[0, 8 * index + offset, anchor : anchor + 2] = 1.5, 0.5
    edited = onnx.ModelProto()
    edited.CopyFrom(model)
    graph = edited.graph
    index = max(i for i, node in enumerate(graph.node) if node.op_type == "Sigmoid")
    logits, graph.node[index].input[0] = graph.node[index].input[0], "biased"
    graph.node.insert(index, onnx.helper.make_node("Add", [logits, "bias"], ["biased"]))
    graph.initializer.append(onnx.numpy_helper.from_array(bias, "bias"))
    return edited


def overlap(a, b):
    width = max(0, min(a[2], b[2]) - max(a[0], b[0]))
    height = max(0, min(a[3], b[3]) - max(a[1], b[1]))
    areas = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1])
    return width * height / (areas - width * height)


def decoded(output):
    """By falling score, down to the threshold less the scores' tolerance."""
    candidates = [
        (scores.index(max(scores)), max(scores), x - w / 2, y - h / 2, x + w / 2, y + h / 2)
        for x, y, w, h, *scores in output[0].T.tolist()
        if max(scores) > 0.4 - 0.02
    ]
    kept = []
    for candidate in sorted(candidates, key=lambda each: -each[1]):
        if all(overlap(candidate[2:], each[2:]) <= 0.4 for each in kept):
            kept.append(candidate)
    return kept


def compare(rows, expected, most_pixels=1):
    """A box whose score is within the tolerance of the threshold may rightly be given or not."""
    given = np.count_nonzero(rows[:, 1])
    assert given >= sum(score > 0.4 + 0.02 for _, score, *_ in expected)
    return assert_boxes(rows, expected[:given], 320, 320, most_pixels)


@dataclass(frozen=True)
class Version:
    file: bytes
    cases: list

    @property
    def boxes(self):
        return sum(len(expected) for _, expected in self.cases)

    def check(self, *clients):
        """Every client has a frame in flight at once."""
        errors = []
        for frame, expected in self.cases:
            for client in clients:
                client.send_frame(frame)
            errors += [compare(client.rows(), expected) for client in clients]
        pixels, score = np.max(errors, axis=0)
        print(f"{self.boxes} boxes in {len(self.cases)} frames: {pixels:.2f} pixels, {score:.4f}")


def seeded(offset, photographs):
    try:
        folder = exported_network("yolo320")
    except DownloadError as error:
        unavailable(str(error))
    model = with_few_objects(onnx.load(folder / "model.onnx"), offset)
    samples = [dict(np.load(folder / f"sample-{list(FILES).index(n)}.npz")) for n in photographs]
    cases = []
    for sample in samples:
        output = run_reference(model, sample)["result"]
        expected = decoded(output)
        assert len(expected) == 9 < np.count_nonzero(output[0, 4:].max(axis=0) > 0.4)
        cases.append((sample["image"], expected))
    return Version(model.SerializeToString(), cases)


def views(picture):
    """The centre square, and ten smaller ones near the top, every other one mirrored."""
    yield ImageOps.fit(picture, (320, 320))
    random = np.random.default_rng(0)
    for index in range(10):
        side = int(min(picture.size) * random.uniform(0.45, 1))
        left, top = random.integers([picture.width - side + 1, (picture.height - side) // 3 + 1])
        view = picture.crop((left, top, left + side, top + side)).resize((320, 320))
        yield ImageOps.mirror(view) if index % 2 else view


def trained():
    try:
        file = trained_detector()
    except DownloadError as error:
        unavailable(str(error))
    model, cases = onnx.load_from_string(file), []
    for view in (view for name in FILES for view in views(photograph(name))):
        frame = np.asarray(view, np.float32).transpose(2, 0, 1)[np.newaxis].copy() / 255
        cases.append((frame, decoded(run_reference(model, {"images": frame})["output0"])))
    version = Version(file, cases)
    assert version.boxes >= 15
    return version


def test_photographs_on_which_fp16_weights_move_the_boxes(bridge):
    """All but the target of one pixel has to hold."""
    bridge.start()
    worst = 0
    for each in (seeded(0, UNSTABLE), seeded(3, UNSTABLE)):
        client = bridge.client(each.file)
        for frame, expected in each.cases:
            client.send_frame(frame)
            pixels, _ = compare(client.rows(), expected, most_pixels=1.5)
            worst = max(worst, pixels)
    if worst > 1:
        pytest.xfail(f"a box is {worst:.2f} pixels off")


@pytest.mark.parametrize("weights", ["trained", "seeded"])
def test_the_boxes_are_onnx_runtimes_across_changes_and_restarts(bridge, weights):
    old, new = trained() if weights == "trained" else seeded(0, STABLE), seeded(3, STABLE)
    first, second = bridge.start().client(old.file), bridge.client(old.file)
    old.check(first, second)
    assert bridge.log.count("is ready") == 1

    # Their sockets reconnect, and send frames with no handshake.
    bridge.stop()
    bridge.start()
    old.check(first, second)
    assert "from the cache" in bridge.log

    # After a late reply, Frigate sends the same file again.
    first.reconnect()
    assert first.handshake()["model_loaded"]
    assert bridge.log.count("is ready") == 1

    # One has a new file under the same name, while the other has the old one still.
    first.close()
    first = bridge.client(new.file)
    frame, expected = old.cases[0]
    second.send_frame(frame)
    new.check(first)
    compare(second.rows(), expected)

    second.close()
    second = bridge.client(new.file)
    # An upload drops the old file, once the bridge has seen its last client leave.
    wait_until(lambda: second.handshake()["model_loaded"] and bridge.stored() == {new.file})
    bridge.kill()
    bridge.start()
    new.check(second)
