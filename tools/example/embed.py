# SPDX-License-Identifier: MIT
"""Rank sentences by likeness to a query, with a model like MiniLM. It needs `tokenizers<1`."""

import argparse

import numpy as np
from tokenizers import Tokenizer

import ane

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("tokenizer", help="the model's tokenizer.json")
parser.add_argument("query")
parser.add_argument("sentences", nargs="+")
arguments = parser.parse_args()

tokenizer = Tokenizer.from_file(arguments.tokenizer)
# Each shape is compiled once, so few lengths mean few compilations.
tokenizer.enable_padding(pad_to_multiple_of=32)
texts = tokenizer.encode_batch([arguments.query, *arguments.sentences])
mask = np.array([text.attention_mask for text in texts])
arrays = {
    "input_ids": np.array([text.ids for text in texts]),
    "attention_mask": mask,
    "token_type_ids": np.zeros_like(mask),
}

model = ane.Model(arguments.model)
states, *_ = model.run({each.name: arrays[each.name] for each in model.inputs}).values()

vectors = (states * mask[..., np.newaxis]).sum(axis=1)
vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
cosines = vectors[1:] @ vectors[0]
for index in cosines.argsort()[::-1]:
    print(f"{cosines[index]:6.3f}  {arguments.sentences[index]}")
