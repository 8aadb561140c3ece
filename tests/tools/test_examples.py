# SPDX-License-Identifier: MIT
"""The Python examples, run as a user would run them."""

import json
import os
import subprocess

import numpy as np
import onnx
import pytest

from models.decoder_figures import reference_outputs
from models.networks import exported_network
from models.photographs import photograph, photograph_file
from models.published import DownloadError, exported, run_exporter
from models.seeded_decoder import STYLES, VOCABULARY, seeded_decoder
from support.availability import unavailable
from support.cache import cached_directory
from support.commands import HANG_SECONDS
from support.paths import BUILD, CACHE, ROOT
from support.reference import run_reference

EXAMPLES = ROOT / "tools/example"
MINILM = "Xenova/all-MiniLM-L6-v2"


def downloaded(make, *arguments):
    try:
        return make(*arguments)
    except DownloadError as error:
        unavailable(str(error))


def example(name, *arguments):
    """The lines that it prints. The environment that exports models has the tokenizers."""
    environment = subprocess.check_output([ROOT / "tests/environment", "export"], text=True)
    return subprocess.check_output(
        [f"{environment.strip()}/bin/python", EXAMPLES / name, *map(str, arguments)],
        env=os.environ | {"ANE_DEVICE": "mock", "PYTHONPATH": str(BUILD / "libane/python")},
        text=True,
        timeout=HANG_SECONDS,
    ).splitlines()


def test_classify():
    shipped = [EXAMPLES / name for name in ["shapes.onnx", "star.jpg", "labels.txt"]]
    share, label = example("classify.py", *shipped)[0].split("%")
    assert label.strip() == "star" and float(share) > 90
    resnet = downloaded(exported, "resnet18")
    lines = example("classify.py", resnet.model, photograph_file("coffee"), resnet.labels)
    assert len(lines) == 3 and "espresso" in lines[0]


def test_detect():
    model = downloaded(exported_network, "yolo320") / "model.onnx"
    picture = photograph("cat")
    pixels = np.asarray(picture.resize((320, 320)), np.float32).transpose(2, 0, 1) / 255
    expected = run_reference(model, {"image": pixels[np.newaxis]})["result"][0].T
    centres, sizes = expected[:, :2], expected[:, 2:4]
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2]) * (picture.size * 2) / 320
    # The weights are seeded, so the threshold comes from the scores that there are.
    least = np.sort(expected[:, 4:].max(axis=1))[-40]

    lines = example("detect.py", model, photograph_file("cat"), "--score", least)

    rows = np.array([line.split() for line in lines[1:]], float)
    assert 1 < len(rows) < 40
    assert rows[0, 1] == pytest.approx(expected[:, 4:].max(), abs=0.02)
    for kind, score, *box in rows:
        same_score = np.abs(expected[:, 4 + int(kind)] - score) < 0.02
        assert np.abs(corners[same_score] - box).max(axis=1).min() < 2


def test_embed():
    def fetch(folder):
        run_exporter(
            MINILM, ROOT / "tests/models/download_file.py", MINILM, "tokenizer.json", folder
        )

    model = downloaded(exported_network, "minilm") / "model.onnx"
    folder = downloaded(cached_directory, CACHE / "models/minilm-tokenizer", fetch)
    query = "A dog is running in the park."
    sentences = ["Interest rates rose again.", query, "A puppy plays on the grass."]

    lines = example("embed.py", model, folder / "tokenizer.json", query, *sentences)

    cosines, ranked = zip(*(line.split(maxsplit=1) for line in lines), strict=True)
    assert list(ranked) == [sentences[index] for index in [1, 2, 0]]
    assert cosines[0] == "1.000" and float(cosines[1]) > 0.3 > float(cosines[2])


def test_generate(tmp_path):
    model, tokenizer = tmp_path / "model.onnx", tmp_path / "tokenizer.json"
    onnx.save(seeded_decoder(STYLES["llama"]), model)
    words = {f"w{index}": index for index in range(VOCABULARY)}
    vocabulary = {"type": "WordLevel", "vocab": words, "unk_token": "w0"}
    tokenizer.write_text(json.dumps({"model": vocabulary, "pre_tokenizer": {"type": "Whitespace"}}))
    ids = np.array([[5, 17, 60]])
    for _ in range(6):
        best = reference_outputs(model, {"input_ids": ids})["logits"][:, -1:].argmax(axis=-1)
        ids = np.hstack([ids, best])

    lines = example("generate.py", model, tokenizer, "w5 w17 w60", "--tokens", 6)

    assert lines == [" ".join(f"w{index}" for index in ids[0])]
