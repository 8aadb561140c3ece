# SPDX-License-Identifier: MIT
"""Continue a prompt with a decoder exported with past keys and values. It needs `tokenizers<1`."""

import argparse

from tokenizers import Tokenizer

import ane

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("tokenizer", help="the model's tokenizer.json")
parser.add_argument("prompt")
parser.add_argument("--tokens", type=int, default=20, help="how many to add")
parser.add_argument("--context", type=int, default=128, help="the most tokens in all")
arguments = parser.parse_args()

tokenizer = Tokenizer.from_file(arguments.tokenizer)
tokens = tokenizer.encode(arguments.prompt).ids
state = {"past_key_values.*": "present.*"}
model = ane.Model(arguments.model, state=state, context=arguments.context)

# The cache stays on the device, so each run takes only the tokens that it has not seen.
for _ in range(arguments.tokens):
    logits = model.run({"input_ids": [tokens[model.state_length :]]})["logits"]
    tokens.append(int(logits[0, -1].argmax()))
print(tokenizer.decode(tokens))
