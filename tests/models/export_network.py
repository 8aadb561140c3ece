# SPDX-License-Identifier: MIT
"""Export a network with PyTorch's own exporter, and prepare its inputs as its publisher does.

This runs in the `export` environment. It writes model.onnx, and a sample-N.npz for each input.
"""

import argparse
import os
import shutil
import sys
import wave
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
import torchvision
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps
from seeded_networks import Detector, UNet, settled

Sample = Mapping[str, torch.Tensor]

SENTENCES = [
    [
        "The cat sat on the mat.",
        "A home server watches four cameras through the night and wakes nobody.",
        "Rain.",
        "Where did I leave the keys to the shed?",
    ],
    [
        "Two people are riding bicycles along a canal in the early morning fog.",
        "Bread needs flour, water, salt and time.",
        "The meeting has moved to Thursday.",
        "No.",
    ],
]


class Picking(torch.nn.Module):
    """Gives the named results of a model that returns many."""

    def __init__(self, model: torch.nn.Module, inputs: Sequence[str], outputs: Sequence[str]):
        super().__init__()
        self.model, self.inputs, self.outputs = model, inputs, outputs

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        results = self.model(**dict(zip(self.inputs, tensors, strict=True)))
        return tuple(results[name] for name in self.outputs)


def save_samples(folder: Path, samples: Sequence[Sample]) -> None:
    for index, sample in enumerate(samples):
        np.savez(folder / f"sample-{index}.npz", **{k: v.numpy() for k, v in sample.items()})


def export(
    folder: Path, network: torch.nn.Module, samples: Sequence[Sample], outputs: Sequence[str]
) -> None:
    save_samples(folder, samples)
    torch.onnx.export(
        network.eval(),
        tuple(samples[0].values()),
        folder / "model.onnx",
        input_names=list(samples[0]),
        output_names=outputs,
    )


def export_picking(
    folder: Path, model: torch.nn.Module, samples: Sequence[Sample], outputs: Sequence[str]
) -> None:
    export(folder, Picking(model, list(samples[0]), outputs), samples, outputs)


def pictures(files: Sequence[Path], size: tuple[int, int] | None = None) -> list[Image.Image]:
    opened = [Image.open(file).convert("RGB") for file in files]
    return [ImageOps.fit(picture, size) if size else picture for picture in opened]


def minilm(folder: Path, _files: Sequence[Path]) -> None:
    name = "Xenova/all-MiniLM-L6-v2"
    shutil.copy(hf_hub_download(name, "onnx/model.onnx"), folder / "model.onnx")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    options = {"padding": "max_length", "max_length": 32, "return_token_type_ids": True}
    save_samples(folder, [tokenizer(batch, **options, return_tensors="pt") for batch in SENTENCES])


def vision_model(
    name: str, kind: type, outputs: Sequence[str], size: tuple[int, int] | None = None
) -> Callable[[Path, Sequence[Path]], None]:
    def run(folder: Path, files: Sequence[Path]) -> None:
        processor = transformers.AutoImageProcessor.from_pretrained(name)
        options = {"do_resize": False} if size else {}
        samples = [
            processor(each, **options, return_tensors="pt") for each in pictures(files, size)
        ]
        export_picking(folder, kind.from_pretrained(name), samples, outputs)

    return run


def whisper(folder: Path, files: Sequence[Path]) -> None:
    """Also writes the decoder, and the tokens with which it starts and ends."""
    name = "openai/whisper-tiny"
    processor = transformers.WhisperProcessor.from_pretrained(name)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(name).eval()
    samples = []
    for file in files:
        with wave.open(str(file)) as recording:
            sound = np.frombuffer(recording.readframes(recording.getnframes()), np.int16) / 2**15
            rate = recording.getframerate()
        samples.append(processor.feature_extractor(sound, sampling_rate=rate, return_tensors="pt"))
    export_picking(folder, model.model.encoder, samples, ["last_hidden_state"])

    class Decoder(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.decoder, self.projection = model.model.decoder, model.proj_out

        def forward(self, tokens: torch.Tensor, speech: torch.Tensor) -> torch.Tensor:
            states = self.decoder(tokens, encoder_hidden_states=speech, use_cache=False)
            return self.projection(states.last_hidden_state[0, -1])

    marks = ["startoftranscript", "en", "transcribe", "notimestamps", "endoftext"]
    *start, end = processor.tokenizer.convert_tokens_to_ids([f"<|{mark}|>" for mark in marks])
    words = processor.tokenizer.convert_ids_to_tokens(list(range(model.config.vocab_size)))
    np.savez(folder / "tokens.npz", start=start, end=end, words=words)
    torch.onnx.export(
        Decoder().eval(),
        (torch.tensor([start]), torch.zeros(1, 1500, model.config.d_model)),
        folder / "decoder.onnx",
        input_names=["tokens", "speech"],
        dynamic_shapes=({1: "length"}, None),
    )


def clip_text(folder: Path, _files: Sequence[Path]) -> None:
    """The default configuration is ViT-B/32's. Each byte of a sentence stands for a token."""
    config = transformers.CLIPTextConfig()
    samples = []
    for batch in SENTENCES:
        tokens = torch.full((2, config.max_position_embeddings), config.eos_token_id)
        mask = torch.zeros_like(tokens)
        for row, sentence in enumerate(batch[:2]):
            ids = [config.bos_token_id, *sentence.encode()]
            tokens[row, : len(ids)] = torch.tensor(ids)
            mask[row, : len(ids) + 1] = 1
        samples.append({"input_ids": tokens, "attention_mask": mask})
    model = transformers.CLIPTextModelWithProjection(config)
    export_picking(folder, model, samples, ["text_embeds", "last_hidden_state"])


def seeded(
    make: Callable[[], torch.nn.Module], size: int
) -> Callable[[Path, Sequence[Path]], None]:
    def run(folder: Path, files: Sequence[Path]) -> None:
        to_tensor = torchvision.transforms.functional.to_tensor
        images = torch.stack([to_tensor(each) for each in pictures(files, (size, size))])
        samples = [{"image": image[None]} for image in images]
        export(folder, settled(make(), images), samples, ["result"])

    return run


EXPORTS = {
    "minilm": minilm,
    "vit": vision_model(
        "google/vit-base-patch16-224", transformers.ViTForImageClassification, ["logits"]
    ),
    "dinov2": vision_model(
        "facebook/dinov2-small", transformers.Dinov2Model, ["last_hidden_state", "pooler_output"]
    ),
    "whisper": whisper,
    "detr": vision_model(
        "facebook/detr-resnet-50",
        transformers.DetrForObjectDetection,
        ["logits", "pred_boxes"],
        (800, 600),
    ),
    "yolo320": seeded(Detector, 320),
    "yolo640": seeded(Detector, 640),
    "mobilenet": seeded(torchvision.models.mobilenet_v3_large, 224),
    "unet": seeded(UNet, 256),
    "clip": clip_text,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=EXPORTS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("files", type=Path, nargs="*", help="photographs or recordings")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    try:
        EXPORTS[arguments.name](arguments.folder, arguments.files)
    except OSError as error:  # What the hub's client and transformers raise for a failed download.
        print(error, file=sys.stderr)
        sys.exit(os.EX_UNAVAILABLE)


if __name__ == "__main__":
    main()
