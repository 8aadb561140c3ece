# SPDX-License-Identifier: MIT
"""Export PyTorch's transformer encoder layer, with seeded weights, by both of its exporters.

This runs in the `export` environment, the only one that holds PyTorch.
"""

import argparse
from pathlib import Path

import torch

TOKENS = 50
WIDTH = 256
HEADS = 4


def encoder_layer(activation: str, norm_first: bool) -> torch.nn.Module:
    layer = torch.nn.TransformerEncoderLayer(
        WIDTH, HEADS, 4 * WIDTH, activation=activation, norm_first=norm_first, batch_first=True
    )
    # Gains start at one and most biases at zero, where losing them would go unnoticed.
    with torch.no_grad():
        for parameter in layer.parameters():
            if parameter.dim() == 1:
                parameter.add_(0.1 * torch.randn_like(parameter))
    # The tracing exporter would turn the layer's own boolean argument into a tensor.
    return torch.nn.Sequential(layer).eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where the ONNX files go")
    directory = parser.parse_args().directory

    torch.manual_seed(0)
    example = (torch.zeros(1, TOKENS, WIDTH),)
    torch.onnx.export(
        encoder_layer("gelu", norm_first=True),
        example,
        directory / "dynamo.onnx",
        input_names=["tokens"],
    )
    # Before opset 17, a layer norm is written out in steps.
    torch.onnx.export(
        encoder_layer("relu", norm_first=False),
        example,
        directory / "opset14.onnx",
        input_names=["tokens"],
        dynamo=False,
        opset_version=14,
    )


if __name__ == "__main__":
    main()
