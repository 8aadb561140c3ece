# SPDX-License-Identifier: MIT
"""How well a language model decodes, token by token, against ONNX Runtime."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from scipy.special import log_softmax

from models.published import REQUIREMENTS, run_exporter
from models.seeded_decoder import STATE
from support.cache import cached_directory, key_of
from support.commands import Argument, Model, Runner
from support.paths import CACHE
from support.reference import run_reference

DECODERS = {
    "distilgpt2": "distilbert/distilgpt2",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
EXPORTER = Path(__file__).with_name("export_decoder.py")
TEXT = Path(__file__).with_name("texts") / "lighthouse.txt"
CALIBRATION_TEXT = TEXT.with_name("bread.txt")
TOKENS = 512


@dataclass(frozen=True)
class DecoderFigures:
    tokens: int
    buckets_used: int
    same_top_token: float
    mean_kl: float
    engine_share: float
    submits: int
    modelled_ms: float
    """For one token in the longest bucket."""
    overflows: int


def exported_decoder(name: str) -> Path:
    """A directory with model.onnx, tokenizer.json, and each text as token ids."""
    texts = [TEXT, CALIBRATION_TEXT]

    def export_into(directory: Path) -> None:
        run_exporter(DECODERS[name], EXPORTER, DECODERS[name], directory, *texts)

    sources = [path.read_bytes() for path in [EXPORTER, REQUIREMENTS, *texts]]
    key = key_of(DECODERS[name].encode(), *sources)
    return cached_directory(CACHE / "models" / f"{name}-{key}", export_into)


def reference_outputs(model: Model, given: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The whole sequence at once, from an empty cache unless one is given."""
    proto = onnx.load(model, load_external_data=False) if isinstance(model, Path) else model
    batch, tokens = given["input_ids"].shape
    inputs = {}
    for port in proto.graph.input:
        if port.name.startswith("past"):
            _, heads, _, width = (axis.dim_value for axis in port.type.tensor_type.shape.dim)
            inputs[port.name] = given.get(port.name, np.zeros((batch, heads, 0, width), "f4"))
    total = next(iter(inputs.values())).shape[2] + tokens
    mask = inputs["attention_mask"] = given.get("attention_mask", np.ones((batch, total), "i8"))
    inputs["position_ids"] = (mask.cumsum(axis=1) - mask)[:, -tokens:]
    return run_reference(model, inputs | given)


def measure_decoder(ane_run: Runner, name: str, *options: Argument) -> DecoderFigures:
    """Feed a text one token at a time, after calibrating on another."""
    directory = exported_decoder(name)
    model = directory / "model.onnx"
    inputs = {"input_ids": np.load(directory / f"{TEXT.stem}.npy")[:, :TOKENS]}
    samples = f"input_ids={directory / CALIBRATION_TEXT.stem}.npy"
    result = ane_run.infer(
        model, inputs, *STATE, "--context", TOKENS, "--calibrate", samples, *options
    )
    got, expected = (
        log_softmax(outputs["logits"][0].astype(np.float64), axis=-1)
        for outputs in (result.outputs, reference_outputs(model, inputs))
    )
    report = result.report
    lengths = [bucket["length"] for bucket in report["cache"]["buckets"]]
    return DecoderFigures(
        tokens=report["runs"],
        buckets_used=1 + sum(length < report["cache"]["length"] for length in lengths),
        same_top_token=float(np.mean(got.argmax(axis=-1) == expected.argmax(axis=-1))),
        mean_kl=float((np.exp(expected) * (expected - got)).sum(axis=-1).mean()),
        engine_share=report["macs"]["engine"] / sum(report["macs"].values()),
        submits=report["submits"],
        modelled_ms=report["modelled_ms"],
        overflows=len(report["overflows"]),
    )
