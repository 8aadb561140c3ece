# SPDX-License-Identifier: MIT
"""YOLOv8n's architecture at 320, through the bridge, against ONNX Runtime."""

from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from frigate_client import assert_boxes, wait_until

from models.networks import exported_network
from models.photographs import FILES
from models.published import DownloadError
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
    candidates = [
        (scores.index(max(scores)), max(scores), x - w / 2, y - h / 2, x + w / 2, y + h / 2)
        for x, y, w, h, *scores in output[0].T.tolist()
        if max(scores) > 0.4
    ]
    kept = []
    for candidate in sorted(candidates, key=lambda each: -each[1]):
        if all(overlap(candidate[2:], each[2:]) <= 0.4 for each in kept):
            kept.append(candidate)
    assert 5 <= len(kept) < len(candidates)
    return kept


@dataclass(frozen=True)
class Version:
    file: bytes
    cases: list

    def check(self, *clients):
        """Every client has a frame in flight at once."""
        for frame, expected in self.cases:
            for client in clients:
                client.send_frame(frame)
            for client in clients:
                pixels, score = assert_boxes(client.rows(), expected, 320, 320)
                print(f"{len(expected)} boxes within {pixels:.2f} pixels and {score:.4f}")


def version(offset, photographs):
    try:
        folder = exported_network("yolo320")
    except DownloadError as error:
        unavailable(str(error))
    model = with_few_objects(onnx.load(folder / "model.onnx"), offset)
    samples = [dict(np.load(folder / f"sample-{list(FILES).index(n)}.npz")) for n in photographs]
    cases = [(s["image"], decoded(run_reference(model, s)["result"])) for s in samples]
    return Version(model.SerializeToString(), cases)


def test_photographs_on_which_fp16_weights_move_the_boxes(bridge):
    """All but the target of one pixel has to hold."""
    bridge.start()
    worst = 0
    for each in (version(0, UNSTABLE), version(3, UNSTABLE)):
        client = bridge.client(each.file)
        for frame, expected in each.cases:
            client.send_frame(frame)
            pixels, _ = assert_boxes(client.rows(), expected, 320, 320, most_pixels=1.5)
            worst = max(worst, pixels)
    if worst > 1:
        pytest.xfail(f"a box is {worst:.2f} pixels off")


def test_the_boxes_are_onnx_runtimes_across_changes_and_restarts(bridge):
    old, new = version(0, STABLE), version(3, STABLE)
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
    assert_boxes(second.rows(), expected, 320, 320)

    second.close()
    second = bridge.client(new.file)
    # An upload drops the old file, once the bridge has seen its last client leave.
    wait_until(lambda: second.handshake()["model_loaded"] and bridge.stored() == {new.file})
    bridge.kill()
    bridge.start()
    new.check(second)
