# SPDX-License-Identifier: MIT
"""Each model type, and requests that are wrong. One bridge serves them all."""

import frigate_models as models
import numpy as np
import onnx
import pytest
from frigate_client import assert_boxes
from frigate_models import HEIGHT, OBJECTS, WHITE, WIDTH, model_of, yolo_table

import ane
from ane._frigate.decoding import decode

BYTES = np.full((1, HEIGHT, WIDTH, 3), 255, np.uint8)
YOLO = model_of(yolo_table())
FRAME = {"shape": WHITE.shape, "dtype": "float32", "model_type": "yologeneric"}


def yolo_for(frame):
    return "yologeneric", model_of(yolo_table(), frame=frame), frame


FORMS = {
    "yolo": yolo_for(WHITE),
    "uint8-nhwc": yolo_for(BYTES),
    "hwnc": yolo_for(BYTES.transpose(1, 2, 0, 3)),
    "hwcn": yolo_for(BYTES.transpose(1, 2, 3, 0)),
    "transposed": ("yologeneric", model_of(yolo_table().transpose(0, 2, 1)), WHITE),
    "anchors": ("yologeneric", model_of(*models.anchored_tables()), WHITE),
    "yolox": ("yolox", model_of(models.yolox_table()), WHITE),
    "rfdetr": ("rfdetr", model_of(*models.rfdetr_tables()), WHITE),
    "dfine": ("dfine", models.dfine(), WHITE),
    "yolonas": ("yolonas", models.yolonas(BYTES), BYTES),
}


@pytest.fixture
def connect(running):
    clients = []

    def make(*arguments, **options):
        clients.append(running.client(*arguments, **options))
        return clients[-1]

    yield make
    for client in clients:
        client.close()


@pytest.mark.parametrize("form", FORMS)
def test_the_planted_objects_are_found(connect, form):
    model_type, model, frame = FORMS[form]
    client = connect(model, model_type=model_type)
    assert_boxes(client.detect(frame), OBJECTS, HEIGHT, WIDTH)
    assert not client.detect(0 * frame).any()


def test_free_dimensions_come_from_the_frames(connect):
    client = connect(model_of(yolo_table(), free_axes=[0, 2, 3]))
    for height, width in [(HEIGHT, WIDTH), (320, 288), (HEIGHT, WIDTH)]:
        assert_boxes(client.detect(np.ones((1, 3, height, width), "f4")), OBJECTS, height, width)


def test_an_export_with_its_own_suppression_is_refused():
    table = np.zeros((1, 300, 6), np.float32)
    table[0, 0] = 10, 10, 50, 50, 0.9, 17
    with pytest.raises(ane.InputError, match="no suppression of its own"):
        decode("yologeneric", [table], HEIGHT, WIDTH)


def test_the_best_twenty_are_given_and_none_that_is_not_a_number():
    objects = [(n % 9, 0.5 + n / 100, 10 * n, 0, 10 * n + 8, 8) for n in range(25)]
    table = yolo_table(objects)
    table[0, 0, 24], table[0, 2, 23], table[0, 4, 22] = np.nan, np.inf, np.nan
    rows = decode("yologeneric", [table], HEIGHT, WIDTH)
    assert list(np.rint(rows[:, 3] * WIDTH)) == list(range(210, 10, -10))


@pytest.mark.parametrize(
    ("model_type", "frame", "saying"),
    [
        ("ssd", WHITE, "'ssd' is not supported"),
        ("yolox", WHITE, "outputs are [1, 13, 50], but yolox has [1, 1008, 5 + classes]"),
        ("rfdetr", WHITE, "but rfdetr has"),
        ("dfine", WHITE, "but dfine has"),
        ("yolonas", WHITE, "but yolonas has"),
        ("yologeneric", WHITE[..., :64], "frame is float32 [1, 3, 192, 64]; check Frigate's width"),
        (
            "yologeneric",
            WHITE.astype("u1"),
            "takes float32 [1, 3, 192, 256], but the frame is uint8",
        ),
    ],
)
def test_a_wrong_setting_is_named(running, connect, model_type, frame, saying):
    client = connect(YOLO, model_type=model_type)
    assert saying in client.fails_on(frame)
    assert saying in running.log


@pytest.mark.parametrize(
    ("message", "saying"),
    [
        ([b""], "not a JSON object"),
        ([b"\xff{"], "not a JSON object"),
        ([b"[" * 4000], "not a JSON object"),
        ([[1]], "not a JSON object"),
        ([{"model_request": True, "model_name": 1}], "no string 'model_name'"),
        ([{"model_data": True, "model_name": "m"}], "2 parts, not 1"),
        ([FRAME, b"", b""], "2 parts, not 3"),
        ([FRAME, b"1234"], "589824 bytes, not 4"),
        ([FRAME | {"dtype": "object"}, b""], "not 'object'"),
        ([FRAME | {"shape": [1, 3, -1, 8]}, b""], "[1, 3, -1, 8] is not one picture"),
        ([FRAME | {"shape": [2, 3, 8, 8]}, b""], "[2, 3, 8, 8] is not one picture"),
        ([FRAME | {"shape": None}, b""], "None is not one picture"),
        ([FRAME | {"model_type": None}, WHITE.tobytes()], "no string 'model_type'"),
    ],
)
def test_a_malformed_request_is_answered_and_harms_nothing(running, connect, message, saying):
    client = connect(YOLO)
    client.send(*message)
    assert saying in client.error()
    assert saying in running.log
    assert_boxes(client.detect(WHITE), OBJECTS, HEIGHT, WIDTH)


def test_a_name_is_no_path_and_cannot_forge_a_line(running, connect):
    names = ["../../../escaped", str(running.folder / "escaped"), "a\0\n\x1b[2J\ud800", "x" * 3000]
    for kind, name in enumerate(names):
        model, objects = models.one_object(kind)
        assert_boxes(connect(model, name).detect(WHITE), objects, HEIGHT, WIDTH)
        assert model in running.stored()
    assert not list(running.folder.rglob("*escaped*"))
    assert all(x.startswith("ane-frigate: ") and x.isprintable() for x in running.log.splitlines())


def test_a_model_cannot_read_the_bridges_files(running, connect):
    source = onnx.load_from_string(YOLO)
    path = running.folder / "split.onnx"
    onnx.save(source, path, save_as_external_data=True, location="weights", size_threshold=0)
    client = connect()
    client.model = path.read_bytes()
    reply = client.handshake()
    assert not reply["model_loaded"]
    assert "weights" in reply["error"]


def test_a_compiled_program_is_refused(connect, tmp_path):
    ane.Model(YOLO, device="mock").save(tmp_path / "model.anep")
    client = connect()
    client.model = (tmp_path / "model.anep").read_bytes()
    assert "give Frigate the ONNX file" in client.handshake()["error"]
