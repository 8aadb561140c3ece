# SPDX-License-Identifier: MIT
"""State that grows, on tiny language models, against ONNX Runtime on the whole sequence."""

from dataclasses import replace

import numpy as np
import onnx
import pytest

from models.decoder_figures import reference_outputs
from models.seeded_decoder import STATE, STYLES, VOCABULARY, seeded_decoder
from support.reference import assert_close

TOLERANCE = 0.01
BUCKETS = ("--buckets", "4,9,40")


@pytest.fixture(scope="module", params=STYLES)
def model(request):
    return seeded_decoder(STYLES[request.param])


@pytest.fixture(scope="module")
def gpt2():
    return seeded_decoder(STYLES["gpt2"])


def tokens(count, batch=1):
    return {"input_ids": np.random.default_rng(count).integers(VOCABULARY, size=(batch, count))}


def assert_every_step_close(result, expected):
    assert_close(result.outputs, expected, TOLERANCE)
    error = np.linalg.norm(result.outputs["logits"] - expected["logits"], axis=-1)
    assert (error < 2 * TOLERANCE * np.linalg.norm(expected["logits"], axis=-1)).all()


def test_a_stored_program_decodes_through_every_bucket(ane_run, ane_compile, model, tmp_path):
    program = tmp_path / "model.anep"
    ane_compile(model, *STATE, *BUCKETS, "-o", program)
    result = ane_run.infer(program, tokens(40))

    assert_every_step_close(result, reference_outputs(model, tokens(40)))
    report = result.report
    assert (report["runs"], report["submits"], report["cache"]["length"]) == (40, 1, 40)
    assert report["macs"]["host"] == 0
    assert report["warnings"] == []
    assert int.from_bytes(program.read_bytes()[16:20], "little") == 2


@pytest.mark.parametrize("longest", [1024, 16384], ids=["keys fit in L2", "keys do not"])
def test_a_token_writes_one_row_and_no_copy_of_the_cache(ane_compile, model, tmp_path, longest):
    buckets = ["--buckets", f"256,{longest}"]
    cache = ane_compile.json(model, *STATE, *buckets, "-o", tmp_path / "m")["cache"]
    short, long = cache["buckets"]
    cache_growth = (long["length"] - short["length"]) * cache["bytes_per_token"]

    # Only the attention weights, one number for each head and token, pass through DRAM.
    assert long["written_bytes"] - short["written_bytes"] < cache_growth / 8
    assert cache_growth <= long["dram_bytes"] - short["dram_bytes"] < 1.25 * cache_growth


@pytest.mark.parametrize("calibrated", [False, True])
def test_buckets_share_weights_and_tables(ane_run, ane_compile, model, tmp_path, calibrated):
    samples = ane_run.input_options(tokens(20), "--calibrate") if calibrated else []

    def sizes(buckets):
        program = tmp_path / "model.anep"
        report = ane_compile.json(model, *STATE, "--buckets", buckets, *samples, "-o", program)
        # The third row of the table of sections is for the host's constants.
        constants = int.from_bytes(program.read_bytes()[120:128], "little")
        return np.array([report["weight_bytes"], constants])

    assert (sizes("8,32,128") < 1.05 * sizes("8")).all()


def test_a_batch_with_a_mask_continues_a_given_cache(ane_run, model):
    prompt = reference_outputs(model, tokens(3, batch=2))
    inputs = tokens(8, batch=2) | {"attention_mask": np.ones((2, 11), np.int64)}
    inputs["attention_mask"][1, [0, 1, 5]] = 0
    for name in list(prompt)[1:]:
        inputs[name.replace("present", "past_key_values")] = prompt[name]

    result = ane_run.infer(model, inputs, *STATE, *BUCKETS)
    assert_every_step_close(result, reference_outputs(model, inputs))


def test_given_positions_are_used(ane_run, model):
    inputs = tokens(6) | {"position_ids": np.array([[3, 9, 4, 60, 61, 100]])}
    result = ane_run.infer(model, inputs, *STATE, *BUCKETS)
    assert_every_step_close(result, reference_outputs(model, inputs))


def test_a_cache_whose_keys_are_multiplied_in_pieces(ane_run, model):
    rng = np.random.default_rng(0)
    inputs = tokens(2) | {"position_ids": np.array([[5, 6]])}
    for port in model.graph.input[3:]:
        _, heads, _, width = (axis.dim_value for axis in port.type.tensor_type.shape.dim)
        # Keys this large make attention single out a few tokens, so that each one's place matters.
        inputs[port.name] = 3 * rng.standard_normal((1, heads, 8990, width), np.float32)

    result = ane_run.infer(model, inputs, *STATE, "--buckets", 9000)
    assert_every_step_close(result, reference_outputs(model, inputs))


def test_more_state_than_bars(ane_run):
    model = seeded_decoder(replace(STYLES["llama"], layers=15))
    result = ane_run.infer(model, tokens(6), *STATE, "--buckets", "4,8")
    assert_close(result.outputs, reference_outputs(model, tokens(6)), 2 * TOLERANCE)


def test_calibrating_on_a_text_cures_scores_that_overflow(ane_run):
    model = seeded_decoder(replace(STYLES["gpt2"], layers=1))
    queries, keys, _, scores, *_ = (node for node in model.graph.node if node.op_type == "MatMul")
    constants = {each.name: each for each in model.graph.initializer}
    for product in queries, keys:
        weights = constants[product.input[1]]
        scaled = 130 * onnx.numpy_helper.to_array(weights)
        weights.CopyFrom(onnx.numpy_helper.from_array(scaled, weights.name))

    inputs = tokens(30)
    plain = ane_run.infer(model, inputs, *STATE, "--context", 32)
    assert scores.name in [each["node"] for each in plain.report["overflows"]]
    samples = ane_run.input_options(inputs, "--calibrate")
    calibrated = ane_run.infer(model, inputs, *STATE, "--context", 32, *samples)
    assert calibrated.report["overflows"] == []
    got, expected = calibrated.outputs["logits"], reference_outputs(model, inputs)["logits"]
    assert np.mean(got.argmax(axis=-1) == expected.argmax(axis=-1)) >= 0.9


def test_compare_follows_the_whole_sequence(ane_run, model):
    result = ane_run.infer(model, tokens(12), *STATE, *BUCKETS, "--compare")
    expected = reference_outputs(model, tokens(12))["logits"]
    error = np.linalg.norm(result.outputs["logits"] - expected) / np.linalg.norm(expected)

    comparison = result.report["compare"]
    assert [each["name"] for each in comparison["outputs"]] == list(result.outputs)
    assert comparison["outputs"][0]["relative_l2"] == pytest.approx(error, rel=0.02)
    assert len(comparison["worst_layers"]) == 5
    assert comparison["worst_layers"][0]["relative_l2"] < 2 * TOLERANCE
    assert result.report["warnings"] == []


def test_default_buckets(ane_compile, gpt2, tmp_path):
    def lengths(*options):
        report = ane_compile.json(gpt2, *STATE, *options, "-o", tmp_path / "m")
        return [bucket["length"] for bucket in report["cache"]["buckets"]]

    assert lengths() == [256, 1024]
    assert lengths("--context", 2048) == [128, 512, 2048]
    assert lengths("--context", 50, "--buckets", 8) == [8, 50]
    assert lengths("--shape", "attention_mask=1x64") == [64]


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_exports_that_padding_would_change_are_refused(ane_run, style):
    counting = seeded_decoder(replace(style, takes_positions=False))
    ane_run.refuses(counting, *STATE, *BUCKETS, saying=["padded on the left", "position_ids"])
    unmasked = seeded_decoder(replace(style, takes_mask=False))
    ane_run.refuses(unmasked, *STATE, *BUCKETS, saying="attention_mask")


def test_bad_requests_are_refused(ane_run, ane_compile, gpt2, tmp_path):
    def refuses(inputs, *options, saying):
        given = ane_run.input_options(inputs)
        ane_run.refuses(gpt2, *given, *options, "-o", tmp_path / "out", saying=saying)

    refuses(tokens(9), *STATE, "--context", 8, saying=["9 tokens", "--context 9"])
    refuses(tokens(3), *STATE, "--context", 8, "--repeat", 3, saying="9 tokens")
    refuses(tokens(3), *STATE, "--context", 8, "--buckets", 9, saying="longer than the context")
    refuses(tokens(3), *STATE, "--buckets", "0,8", saying="not within 4 to")
    refuses(tokens(3), "--context", 8, saying="only to state that grows")
    refuses(tokens(3), "--state", "past_key_values.0.*=present.0.*", saying="past_key_values.1.key")
    refuses(tokens(3) | {"attention_mask": np.ones((1, 5))}, *STATE, saying="mask covers 5")
    refuses(tokens(3) | {"position_ids": np.ones((1, 2))}, *STATE, saying="has 2 tokens")
    refuses({"input_ids": np.array([[1, VOCABULARY]])}, *STATE, saying="Gather")
    crossed = ["--state", "past_key_values.*.key=present.*.value"]
    crossed += ["--state", "past_key_values.*.value=present.*.key"]
    refuses(tokens(3), *crossed, saying="not from a Concat that appends")
    assert not (tmp_path / "out").exists()
    ane_compile.refuses(gpt2, *STATE, "-o", tmp_path / "m.anec", saying="anep")
