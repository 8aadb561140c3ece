# SPDX-License-Identifier: MIT
"""Export a published language model with past keys and values, under Optimum's port names.

This runs in the `export` environment, the only one that holds PyTorch.
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
import torch
import transformers

PARTS = ("key", "value")


class WithPast(torch.nn.Module):
    """Takes and gives the cache as plain tensors, which is all that ONNX has."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        position_ids: torch.Tensor,
        past: list[torch.Tensor],
    ) -> tuple[torch.Tensor, ...]:
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        result = self.network(
            input_ids=input_ids,
            attention_mask=attention_mask,
            position_ids=position_ids,
            past_key_values=cache,
            use_cache=True,
        )
        present = [part for layer in cache.layers for part in (layer.keys, layer.values)]
        return (result.logits, *present)


def export(network: transformers.PreTrainedModel, path: Path) -> None:
    config = network.config
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    width = config.hidden_size // config.num_attention_heads
    names = [f"{layer}.{part}" for layer in range(config.num_hidden_layers) for part in PARTS]

    # Any size of 1 in the example would be taken as fixed.
    batch, tokens, past = 2, 3, 5
    example = (
        torch.zeros(batch, tokens, dtype=torch.int64),
        torch.ones(batch, past + tokens, dtype=torch.int64),
        torch.arange(past, past + tokens).repeat(batch, 1),
        [torch.zeros(batch, heads, past, width) for _ in names],
    )
    new_axes = {0: "batch_size", 1: "sequence_length"}
    torch.onnx.export(
        WithPast(network).eval(),
        example,
        path,
        input_names=["input_ids", "attention_mask", "position_ids"]
        + [f"past_key_values.{name}" for name in names],
        output_names=["logits"] + [f"present.{name}" for name in names],
        dynamic_shapes=(
            new_axes,
            {0: "batch_size", 1: "total_sequence_length"},
            new_axes,
            [{0: "batch_size", 2: "past_sequence_length"} for _ in names],
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the model's name on the Hugging Face Hub")
    parser.add_argument("directory", type=Path, help="where model.onnx and tokenizer.json go")
    parser.add_argument("texts", type=Path, nargs="*", help="each becomes token ids in NAME.npy")
    arguments = parser.parse_args()

    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.name)
        network = transformers.AutoModelForCausalLM.from_pretrained(
            arguments.name, dtype=torch.float32
        )
    except OSError as error:
        print(error, file=sys.stderr)
        sys.exit(os.EX_UNAVAILABLE)
    arguments.directory.mkdir(parents=True, exist_ok=True)
    export(network, arguments.directory / "model.onnx")
    tokenizer.backend_tokenizer.save(str(arguments.directory / "tokenizer.json"))
    for text in arguments.texts:
        ids = tokenizer(text.read_text())["input_ids"]
        np.save(arguments.directory / f"{text.stem}.npy", np.array([ids], np.int64))


if __name__ == "__main__":
    main()
