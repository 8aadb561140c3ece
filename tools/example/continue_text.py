# SPDX-License-Identifier: MIT
"""Continue a prompt with a compiled language model, through libane's C API.

It needs `numpy` and `tokenizers<1`. Documentation/decoding.md says how to make the program.
"""

import argparse
import ctypes
import os
import sys
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

BUILT_LIBRARY = Path(__file__).resolve().parents[2] / "build/libane/libane.so"
ANE_TYPE_FLOAT32 = 1
ANE_TYPE_INT64 = 7


class TensorInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("type", c_uint32),
        ("flags", c_uint32),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
    )


class DeviceDescription(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("name", c_char_p), ("problem", c_char_p))


class AneError(Exception):
    pass


class LanguageModel:
    """The first input takes a token, and the first output scores the next one."""

    def __init__(self, library: str, path: Path) -> None:
        self.library = ctypes.CDLL(library)
        self.library.ane_error_get_message.restype = c_char_p
        device, program, self.instance = c_void_p(), c_void_p(), c_void_p()
        self.call("ane_device_open", None, None, byref(device))
        self.call("ane_program_load", device, os.fsencode(path), None, byref(program))
        self.call("ane_instance_create", program, None, byref(self.instance))
        # This fails unless the model was compiled with state that grows.
        self.call("ane_instance_rewind_state", self.instance, c_int64(0))

        description = DeviceDescription(ctypes.sizeof(DeviceDescription))
        self.call("ane_device_describe", device, byref(description))
        self.device: str = description.name.decode()
        scores = TensorInfo(ctypes.sizeof(TensorInfo))
        self.call("ane_program_describe_output", program, c_size_t(0), c_size_t(0), byref(scores))
        self.scores = np.empty(scores.shape[scores.rank - 1], np.float32)

    def call(self, name: str, *arguments: object) -> None:
        function = self.library[name]
        function.restype = c_void_p
        if error := function(*arguments):
            message = self.library.ane_error_get_message(c_void_p(error)).decode()
            self.library.ane_error_release(c_void_p(error))
            raise AneError(message)

    def copy(self, name: str, element_type: int, array: NDArray[np.generic]) -> None:
        data, size = c_void_p(array.ctypes.data), c_size_t(array.nbytes)
        self.call(name, self.instance, c_size_t(0), element_type, data, size)

    def feed(self, token: int) -> NDArray[np.float32]:
        """The cache, the mask and the positions are the library's business."""
        self.copy("ane_instance_set_input", ANE_TYPE_INT64, np.array([token], np.int64))
        self.call("ane_instance_run", self.instance, None)
        self.copy("ane_instance_get_output", ANE_TYPE_FLOAT32, self.scores)
        return self.scores


def generate(
    model: LanguageModel, prompt: list[int], temperature: float, seed: int
) -> Iterator[int]:
    random = np.random.default_rng(seed)
    for token in prompt[:-1]:
        model.feed(token)
    token = prompt[-1]
    while True:
        scores = model.feed(token)
        # The best score after adding Gumbel noise is a sample from the softmax.
        token = int(np.argmax(scores + temperature * random.gumbel(size=scores.shape)))
        yield token


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="an .anep file with state that grows")
    parser.add_argument("tokenizer", type=Path, help="the model's tokenizer.json")
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=40, help="the most to add (default: 40)")
    parser.add_argument("--temperature", type=float, default=0, help="0 takes the best token")
    parser.add_argument("--seed", type=int, default=0)
    default_library = str(BUILT_LIBRARY) if BUILT_LIBRARY.exists() else "libane.so.0"
    parser.add_argument("--library", default=default_library, help="the path of libane.so")
    arguments = parser.parse_args()

    try:
        tokenizer = Tokenizer.from_file(str(arguments.tokenizer))
    except Exception as error:  # It raises nothing more specific.
        parser.error(f"{arguments.tokenizer}: {error}")
    prompt = tokenizer.encode(arguments.prompt).ids
    if not prompt:
        parser.error("the prompt is empty")
    ends = {id_ for id_, token in tokenizer.get_added_tokens_decoder().items() if token.special}
    stream = DecodeStream(prompt)
    try:
        model = LanguageModel(arguments.library, arguments.program)
        print(f"device: {model.device}", file=sys.stderr)
        print(arguments.prompt, end="", flush=True)
        tokens = generate(model, prompt, arguments.temperature, arguments.seed)
        for _, token in zip(range(arguments.tokens), tokens, strict=False):
            if token in ends:
                break
            print(stream.step(tokenizer, token) or "", end="", flush=True)
        print()
    except (AneError, OSError) as error:
        parser.exit(2, f"\n{parser.prog}: error: {error}\n")


if __name__ == "__main__":
    main()
