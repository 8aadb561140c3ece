# SPDX-License-Identifier: MIT
"""State that stays on the device, of a fixed shape or growing."""

import asyncio

import numpy as np
import pytest
from python_models import assert_same, only, running_sum

import ane
from models.decoder_figures import reference_outputs
from models.seeded_decoder import STYLES, VOCABULARY, seeded_decoder
from support.reference import assert_close

pytestmark = pytest.mark.filterwarnings("error")

SOURCE = seeded_decoder(STYLES["llama"])
OPTIONS = {"state": {"past_key_values.*": "present.*"}, "buckets": [4, 12]}
IDS = np.random.default_rng(0).integers(VOCABULARY, size=(2, 12))


@pytest.fixture
def decoder(program_cache):
    return ane.Model(SOURCE.SerializeToString(), **OPTIONS, cache=program_cache)


def tokens(start, end):
    return {"input_ids": IDS[:1, start:end]}


def test_state_of_a_fixed_shape():
    source, state = running_sum()
    model, x = ane.Model(source.SerializeToString(), state=state), np.ones((1, 4))
    assert [tensor.is_state for tensor in model.inputs] == [False, True]
    assert [only(model.run(x))[0, 0] for _ in range(3)] == [-1, -2, -3]
    assert only(model.run({"x0": x, "total": 9 * x}, [state["total"]]))[0, 0] == 10
    model.reset()
    assert only(model.run(x))[0, 0] == -1


def test_a_prompt_and_then_single_tokens(decoder):
    steps = [decoder.run(tokens(*span)) for span in [(0, 5), (5, 6), (6, 12)]]
    logits = np.concatenate([only(step) for step in steps], axis=1)
    expected = reference_outputs(SOURCE, tokens(0, 12))
    assert_close({"logits": logits}, {"logits": expected["logits"]}, 0.01)
    assert decoder.state_length == decoder.report.context == 12
    decoder.rewind(5)
    assert_same(decoder.run(tokens(5, 6)), steps[1])
    decoder.reset()
    assert_same(decoder.run(tokens(0, 5)), steps[0])


def test_a_cache_moves_to_a_saved_program(decoder, tmp_path):
    first = decoder.run(tokens(0, 3), [tensor.name for tensor in decoder.outputs])
    assert_close(first, reference_outputs(SOURCE, tokens(0, 3)), 0.01)
    past = {n.replace("present", "past_key_values"): a for n, a in first.items() if n != "logits"}
    decoder.save(tmp_path / "decoder.anep")
    other = ane.Model(tmp_path / "decoder.anep")
    assert_same(other.run(past | tokens(3, 5)), decoder.run(tokens(3, 5)))
    with pytest.raises(ane.InputError, match="all of the past"):
        other.run(dict([past.popitem()]) | tokens(3, 4))


def test_the_first_run_decides_the_batch(decoder):
    inputs = {"input_ids": IDS[:, :4], "attention_mask": np.array([[1, 1, 1, 1], [0, 1, 1, 1]])}
    expected = reference_outputs(SOURCE, inputs)["logits"]
    assert_close({"": only(decoder.run(inputs))[:, 1:]}, {"": expected[:, 1:]}, 0.01)
    with pytest.raises(ane.InputError, match=r"compiled for \[2, \?\].*reset"):
        decoder.run(tokens(0, 1))
    decoder.reset()
    assert only(decoder.run(tokens(0, 1))).shape == (1, 1, VOCABULARY)


@pytest.mark.parametrize(
    ("inputs", "saying"),
    [
        (tokens(0, 11), "13 tokens in all"),
        (tokens(0, 0), "no token"),
        ({}, "input 'input_ids'"),
        (tokens(2, 4) | {"attention_mask": [[1, 1]]}, "mask covers 2"),
        ({"input_ids": [[1, 2, 10 * VOCABULARY]]}, str(10 * VOCABULARY)),
    ],
)
def test_a_failed_run_adds_no_token(decoder, inputs, saying):
    decoder.run(tokens(0, 2))
    with pytest.raises(ane.InputError, match=saying):
        decoder.run(inputs)
    assert decoder.state_length == 2


def test_a_cancelled_run_adds_no_token(decoder):
    async def cancel_midway():
        task = asyncio.create_task(decoder.run_async(tokens(2, 12)))
        for _ in range(8):  # Each token takes at least one turn of the loop.
            await asyncio.sleep(0)
        with pytest.raises(ane.Error, match="await it first"):
            decoder.reset()
        assert task.cancel()
        return await decoder.run_async(tokens(2, 4))

    decoder.run(tokens(0, 2))
    actual = asyncio.run(cancel_midway())
    assert decoder.state_length == 4
    decoder.rewind(2)
    assert_same(actual, decoder.run(tokens(2, 4)))
