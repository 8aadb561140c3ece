# SPDX-License-Identifier: MIT
"""Export a published timm classifier with PyTorch's own exporter, and list its classes.

This runs in the `export` environment, the only one that holds PyTorch.
"""

import argparse
import os
import sys
from pathlib import Path

import timm
import timm.data
import torch
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the model's name on the Hugging Face Hub")
    parser.add_argument("model", type=Path, help="the ONNX file; its weights go beside it")
    parser.add_argument("labels", type=Path, help="the class names, one a line")
    arguments = parser.parse_args()

    try:
        network = timm.create_model(f"hf-hub:{arguments.name}", pretrained=True).eval()
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        print(error, file=sys.stderr)
        sys.exit(os.EX_UNAVAILABLE)
    torch.onnx.export(
        network, (torch.zeros(1, 3, 224, 224),), arguments.model, input_names=["image"]
    )

    classes = timm.data.ImageNetInfo().label_descriptions()
    arguments.labels.write_text("".join(f"{name}\n" for name in classes))


if __name__ == "__main__":
    main()
