# SPDX-License-Identifier: MIT
"""Whole tensors against silicon, from an ONNX file through the compiler and the mock.

S. Bryngelson's ANEForge (github.com/sbryngelson/ANEForge, bench/results) publishes the relative
error of each experiment on an M1 or M1 Max. Wrong bits in the output move it, so it is a checksum.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from silicon.experiments import Experiment, convolutions, diffusion, fourier_transform, linear


@dataclass(frozen=True)
class Checksum:
    experiment: Callable[[], Experiment]
    published: float
    # The rest depend on how the publisher's reference and norms were rounded.
    digits: int
    slow: bool = False

    def matches(self, error: float) -> bool:
        """Whether it is less than one away in the last of those significant digits."""
        last_digit = 10.0 ** (math.floor(math.log10(self.published)) + 1 - self.digits)
        return abs(error - self.published) < last_digit


def one_convolution(batch, channels):
    return partial(convolutions, (batch, channels, 64, 64), [channels], relu=False)


SHALLOW = partial(convolutions, (1, 16, 32, 32), [64], relu=True)
DEEP = partial(convolutions, (1, 64, 32, 32), [256] * 16, relu=True)
CHECKSUMS = {
    "F1": Checksum(partial(linear, 64, 256), 0.0012522854527169441, 15),
    "F2": Checksum(partial(linear, 128, 1024), 0.005521493491066958, 14),
    "F3": Checksum(partial(linear, 256, 4096), 0.027275490149715163, 15, slow=True),
    "F4": Checksum(partial(linear, 512, 512), 0.0025780039702379166, 14),
    "F5": Checksum(partial(linear, 1024, 1024), 0.005528352999597531, 13, slow=True),
    "F6": Checksum(partial(linear, 2048, 2048), 0.012131920427695623, 13, slow=True),
    "F7": Checksum(partial(linear, 4096, 4096), 0.027237621125542195, 15, slow=True),
    "F8": Checksum(SHALLOW, 0.00036636558584241826, 14),
    # The published reference was computed in fp32.
    "F9": Checksum(DEEP, 0.0014396985212474691, 6, slow=True),
    "F10": Checksum(one_convolution(8, 64), 0.0003671660721200675, 14),
    "F11": Checksum(one_convolution(8, 128), 0.00037520404231831836, 14),
    "F12": Checksum(one_convolution(4, 256), 0.0003900783744201331, 14, slow=True),
    "F13": Checksum(one_convolution(2, 512), 0.0004190581983637061, 14, slow=True),
    "F14": Checksum(partial(fourier_transform, 1024), 0.0003501405909518638, 13),
    "F15": Checksum(partial(diffusion, 256, 32), 0.0014647346688676309, 13),
}


def run(ane_run, experiment, *options):
    return ane_run.infer(experiment.model, experiment.inputs, "--no-host", *options).outputs


def tiered(name):
    return pytest.param(name, marks=[pytest.mark.slow] if CHECKSUMS[name].slow else [])


@pytest.mark.parametrize("name", [*map(tiered, CHECKSUMS)])
def test_the_published_error_comes_out(ane_run, name):
    checksum = CHECKSUMS[name]
    experiment = checksum.experiment()

    error = experiment.error(run(ane_run, experiment, "--no-rescale"))

    assert checksum.matches(error), f"{error!r}, but silicon gave {checksum.published!r}"


@pytest.mark.slow
def test_the_long_product_needs_no_samples_to_come_out_right(ane_run):
    experiment = CHECKSUMS["F3"].experiment()
    assert experiment.error(run(ane_run, experiment)) < 0.002


def test_rescaling_departs_from_the_checksum_towards_the_truth(ane_run):
    checksum = CHECKSUMS["F1"]
    experiment = checksum.experiment()
    # These weights keep their input's size, so only samples can show that the sums are small.
    _, samples = ane_run.input_options(experiment.inputs)

    rescaled = experiment.error(run(ane_run, experiment, "--calibrate", samples))
    as_given = experiment.error(run(ane_run, experiment, "--calibrate", samples, "--no-rescale"))

    assert rescaled < checksum.published / 2
    assert checksum.matches(as_given)


@pytest.mark.parametrize("name", ["F1", "F8", "F14", "F15"])
def test_one_wrong_bit_breaks_the_checksum(ane_run, name):
    checksum = CHECKSUMS[name]
    experiment = checksum.experiment()
    outputs = run(ane_run, experiment, "--no-rescale")

    values = next(iter(outputs.values()))
    halves = values.astype(np.float16)
    halves.view(np.uint16).flat[halves.argmax()] ^= 1
    values[...] = halves

    assert not checksum.matches(experiment.error(outputs))
