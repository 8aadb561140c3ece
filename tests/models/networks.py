# SPDX-License-Identifier: MIT
"""The networks that people run, how each is judged against ONNX Runtime, and how it fares."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from scipy.special import softmax

from models.photographs import FILES, photograph_file
from models.published import REQUIREMENTS, DownloadError, run_exporter
from support.cache import cached_directory, key_of
from support.commands import Argument, Runner, Tool
from support.paths import CACHE
from support.reference import relative_l2, run_reference

EXPORTER = Path(__file__).with_name("export_network.py")
SOURCES = [EXPORTER, EXPORTER.with_name("seeded_networks.py"), REQUIREMENTS]
# Sentences of a novel, read by a LibriVox volunteer, from Debian's pocketsphinx-testdata.
RECORDINGS = Path("/usr/share/pocketsphinx/test/data/librivox")

Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Trial:
    folder: Path
    inputs: Arrays
    actual: Arrays
    expected: Arrays


@dataclass(frozen=True)
class Finding:
    text: str
    holds: bool


Judge = Callable[[Sequence[Trial]], list[Finding]]


def cosines(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    a, b = actual.astype(np.float64), expected.astype(np.float64)
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def worst_cosine(subject: str, values: Sequence[np.ndarray]) -> Finding:
    worst = min(float(each.min()) for each in values)
    return Finding(f"cosine of {subject} {worst:.5f}", worst > 0.999)


def worst_error(subject: str, pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> Finding:
    worst = max(relative_l2(*pair) for pair in pairs)
    return Finding(f"error of {subject} {worst:.2%}", worst < 0.02)


def all_the_same(subject: str, pairs: Sequence[Sequence[object]]) -> Finding:
    same = sum(actual == expected for actual, expected in pairs)
    return Finding(f"same {subject} on {same} of {len(pairs)}", same == len(pairs))


def pairs_of(trials: Sequence[Trial], output: str) -> list[tuple[np.ndarray, np.ndarray]]:
    return [(trial.actual[output], trial.expected[output]) for trial in trials]


def judge_sentences(trials: Sequence[Trial]) -> list[Finding]:
    tokens, sentences = [], []
    for trial, pair in zip(trials, pairs_of(trials, "last_hidden_state"), strict=True):
        mask = trial.inputs["attention_mask"]
        tokens.append(cosines(*pair)[mask == 1])
        sentences.append(cosines(*((states * mask[..., None]).sum(1) for states in pair)))
    return [worst_cosine("sentences", sentences), worst_cosine("tokens", tokens)]


def judge_classes(trials: Sequence[Trial]) -> list[Finding]:
    pairs = pairs_of(trials, "logits")
    return [
        all_the_same("top class", [(a.argmax(), b.argmax()) for a, b in pairs]),
        worst_cosine("logits", [cosines(*pair) for pair in pairs]),
    ]


def judge_features(trials: Sequence[Trial]) -> list[Finding]:
    states = pairs_of(trials, "last_hidden_state")
    return [
        worst_cosine("the class token", [cosines(*p) for p in pairs_of(trials, "pooler_output")]),
        worst_cosine("all tokens", [cosines(a.ravel(), b.ravel()) for a, b in states]),
    ]


def transcript(folder: Path, speech: np.ndarray) -> str:
    """Greedy decoding, by ONNX Runtime."""
    decoder = onnxruntime.InferenceSession(folder / "decoder.onnx")
    marks = np.load(folder / "tokens.npz")
    tokens = list(marks["start"])
    while tokens[-1] != marks["end"] and len(tokens) < 100:
        (logits,) = decoder.run(None, {"tokens": np.array([tokens]), "speech": speech})
        tokens.append(logits.argmax())
    return "".join(marks["words"][tokens[len(marks["start"]) : -1]])


def judge_speech(trials: Sequence[Trial]) -> list[Finding]:
    pairs = pairs_of(trials, "last_hidden_state")
    texts = [[transcript(trials[0].folder, speech) for speech in pair] for pair in pairs]
    assert all(len(expected) > 20 for _, expected in texts), texts
    return [all_the_same("transcript", texts)]


def objects_in(outputs: Arrays) -> dict[int, int]:
    """The class of each query that is 90% sure of one, the publisher's threshold."""
    shares = softmax(outputs["logits"][0], axis=-1)[:, :-1]
    return {
        int(query): int(shares[query].argmax()) for query in np.flatnonzero(shares.max(-1) > 0.9)
    }


def judge_objects(trials: Sequence[Trial]) -> list[Finding]:
    found = [(objects_in(trial.actual), objects_in(trial.expected)) for trial in trials]
    errors = np.concatenate(
        [
            np.abs(actual - expected)[0, list(objects)]
            for (actual, expected), (_, objects) in zip(
                pairs_of(trials, "pred_boxes"), found, strict=True
            )
        ]
    )
    return [
        all_the_same("objects", found),
        Finding(
            f"{len(errors)} boxes within {errors.max():.2%} of the picture", errors.max() < 0.01
        ),
    ]


def judge_detections(trials: Sequence[Trial]) -> list[Finding]:
    pairs = pairs_of(trials, "result")
    return [
        worst_error("boxes", [(a[:, :4], b[:, :4]) for a, b in pairs]),
        worst_error("scores", [(a[:, 4:], b[:, 4:]) for a, b in pairs]),
    ]


def judge_outputs(trials: Sequence[Trial]) -> list[Finding]:
    pairs = [pair for name in trials[0].expected for pair in pairs_of(trials, name)]
    return [worst_error("outputs", pairs)]


@dataclass(frozen=True)
class Network:
    title: str
    judge: Judge


NETWORKS = {
    "minilm": Network("all-MiniLM-L6-v2, 4 x 32 tokens", judge_sentences),
    "vit": Network("vit-base-patch16-224", judge_classes),
    "dinov2": Network("dinov2-small", judge_features),
    "whisper": Network("whisper-tiny's encoder", judge_speech),
    "detr": Network("detr-resnet-50, 800 x 600", judge_objects),
    "yolo320": Network("YOLOv8n's architecture at 320, seeded", judge_detections),
    "yolo640": Network("YOLOv8n's architecture at 640, seeded", judge_detections),
    "mobilenet": Network("MobileNetV3-Large, seeded", judge_outputs),
    "unet": Network("A U-Net at 256, seeded", judge_outputs),
    "clip": Network("CLIP's text tower, 2 x 77 tokens, seeded", judge_outputs),
}


@dataclass(frozen=True)
class Figures:
    findings: list[Finding]
    submits: int
    engine_share: float
    modelled_ms: float
    warnings: list[str]


def exported_network(name: str) -> Path:
    """A folder with model.onnx and its samples."""

    def export_into(folder: Path) -> None:
        files = (
            sorted(RECORDINGS.glob("*.wav"))
            if name == "whisper"
            else [*map(photograph_file, FILES)]
        )
        if not files:
            raise DownloadError(f"{RECORDINGS} is missing: install pocketsphinx-testdata")
        run_exporter(name, EXPORTER, name, folder, *files)

    key = key_of(*(path.read_bytes() for path in SOURCES))
    return cached_directory(CACHE / "models" / f"{name}-{key}", export_into)


def measure_network(ane_compile: Tool, ane_run: Runner, name: str, *options: Argument) -> Figures:
    """Compile once, with no calibration, and run every sample."""
    folder = exported_network(name)
    model = folder / "model.onnx"
    samples = [dict(np.load(file)) for file in sorted(folder.glob("sample-*.npz"))]
    shapes = [f"--shape={k}={'x'.join(map(str, v.shape))}" for k, v in samples[0].items()]
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "program.anep"
        ane_compile(model, *shapes, *options, "-o", program)
        results = [ane_run.infer(program, sample) for sample in samples]
    trials = [
        Trial(folder, sample, result.outputs, run_reference(model, sample))
        for sample, result in zip(samples, results, strict=True)
    ]
    report = results[0].report
    return Figures(
        findings=NETWORKS[name].judge(trials),
        submits=report["submits"],
        engine_share=report["macs"]["engine"] / sum(report["macs"].values()),
        modelled_ms=report["modelled_ms"],
        warnings=[warning for result in results for warning in result.report["warnings"]],
    )
