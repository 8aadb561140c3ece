# SPDX-License-Identifier: MIT
"""Published language models, exported and not edited, fed a text one token at a time."""

import json
import os
import subprocess

import numpy as np
import pytest

from models.decoder_figures import (
    DECODERS,
    TEXT,
    TOKENS,
    exported_decoder,
    measure_decoder,
    reference_outputs,
)
from models.published import DownloadError
from models.seeded_decoder import STATE
from support.availability import unavailable
from support.paths import BUILD, ROOT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", DECODERS)
def test_predicts_as_onnx_runtime_does(ane_run, name):
    try:
        figures = measure_decoder(ane_run, name)
    except DownloadError as error:
        unavailable(str(error))

    assert figures.tokens == TOKENS
    assert figures.buckets_used >= 2
    assert figures.same_top_token >= 0.95
    assert figures.mean_kl < 0.01
    assert figures.engine_share >= 0.98
    assert figures.submits == 1
    assert figures.overflows == 0


def test_the_example_continues_a_prompt_as_onnx_runtime_does(ane_compile, tmp_path):
    try:
        directory = exported_decoder("distilgpt2")
    except DownloadError as error:
        unavailable(str(error))
    model, tokenizer = directory / "model.onnx", directory / "tokenizer.json"
    program = tmp_path / "model.anep"
    ane_compile(model, *STATE, "--buckets", "8,32", "-o", program)

    # In GPT-2's vocabulary, these letters stand for a space and a new line.
    blanks = str.maketrans("\u0120\u010a", " \n")
    prompt = "The lighthouse at the end of"
    vocabulary = json.loads(tokenizer.read_text())["model"]["vocab"]
    words = {index: word.translate(blanks) for word, index in vocabulary.items()}
    ids = np.load(directory / f"{TEXT.stem}.npy")[:, :6]
    assert "".join(words[index] for index in ids[0]) == prompt
    for _ in range(6):
        best = reference_outputs(model, {"input_ids": ids})["logits"][:, -1:].argmax(axis=-1)
        ids = np.concatenate([ids, best], axis=1)

    environment = subprocess.check_output([ROOT / "tests/environment", "export"], text=True)
    command = [f"{environment.strip()}/bin/python", ROOT / "tools/example/continue_text.py"]
    options = ["--tokens", "6", "--library", BUILD / "libane/libane.so"]
    text = subprocess.check_output(
        [*command, program, tokenizer, prompt, *options],
        env=os.environ | {"ANE_DEVICE": "mock"},
        text=True,
    )
    assert text == "".join(words[index] for index in ids[0]) + "\n"
