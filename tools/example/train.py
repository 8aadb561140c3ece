# SPDX-License-Identifier: MIT
"""Train the example classifier, and write shapes.onnx, labels.txt and star.jpg.

Run it with PyTorch:  "$(tests/environment export)/bin/python" tools/example/train.py
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from drawing import LABELS, draw

SIZE = 64
TRAINING_PICTURES = 14_000
HELD_OUT_PICTURES = 2_100
EPOCHS = 7
BATCH = 50
LEARNING_RATE = 0.01

# ImageNet's, which ane-run applies to a picture by default.
MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
STD = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


def classifier() -> nn.Sequential:
    return nn.Sequential(
        convolution(3, 16, stride=2),
        convolution(16, 32, stride=2),
        convolution(32, 32),
        nn.MaxPool2d(2),
        convolution(32, 64),
        convolution(64, 64),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(64, len(LABELS)),
    )


def examples(count: int, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """Normalised pictures and their classes, equally many of each."""
    classes = np.arange(count) % len(LABELS)
    pictures = np.stack([np.asarray(draw(LABELS[index], SIZE, rng)) for index in classes])
    pixels = torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255
    return (pixels - MEAN) / STD, torch.from_numpy(classes)


def train(network: nn.Module, pictures: torch.Tensor, classes: torch.Tensor) -> None:
    optimiser = torch.optim.AdamW(network.parameters())
    steps = EPOCHS * len(pictures) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps)
    for epoch in range(EPOCHS):
        losses = []
        for batch in torch.randperm(len(pictures)).split(BATCH):
            loss = nn.functional.cross_entropy(network(pictures[batch]), classes[batch])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"epoch {epoch + 1} of {EPOCHS}: loss {np.mean(losses):.3f}", flush=True)


def accuracy(network: nn.Module, pictures: torch.Tensor, classes: torch.Tensor) -> float:
    with torch.no_grad():
        return float((network(pictures).argmax(1) == classes).float().mean())


def export(network: nn.Module, path: Path) -> None:
    with_softmax = nn.Sequential(network, nn.Softmax(dim=1)).eval()
    program = torch.onnx.export(
        with_softmax,
        (torch.zeros(1, 3, SIZE, SIZE),),
        input_names=["image"],
        output_names=["probabilities"],
    )
    assert program is not None
    model = program.model_proto
    # The exporter's notes hold stack traces, and so the paths of the machine that ran it.
    graph = model.graph
    tensors = [*graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in [model, graph, *graph.node, *tensors]:
        part.ClearField("metadata_props")
    onnx.save(model, path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the example classifier.")
    parser.add_argument("directory", type=Path, nargs="?", default=Path(__file__).parent)
    directory = parser.parse_args().directory
    directory.mkdir(parents=True, exist_ok=True)

    torch.set_num_threads(1)
    torch.manual_seed(0)
    training_rng, held_out_rng, picture_rng = np.random.default_rng(0).spawn(3)
    network = classifier()
    train(network, *examples(TRAINING_PICTURES, training_rng))
    score = accuracy(network.eval(), *examples(HELD_OUT_PICTURES, held_out_rng))
    print(f"accuracy on {HELD_OUT_PICTURES} held-out pictures: {score:.2%}")

    export(network, directory / "shapes.onnx")
    (directory / "labels.txt").write_text("".join(f"{label}\n" for label in LABELS))
    draw("star", 4 * SIZE, picture_rng).save(directory / "star.jpg", quality=85)


if __name__ == "__main__":
    main()
