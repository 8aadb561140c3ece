# SPDX-License-Identifier: MIT
"""Size, DRAM traffic and accuracy of a published classifier under each weight format."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from bench.common import markdown_table
from models.photographs import FILES, imagenet_input
from models.published import CLASSIFIERS, exported
from support.commands import Runner, Tool
from support.reference import relative_l2, run_reference

FORMATS = ["fp16", "int8", "palette4"]


def measure(model: Path, weights: str, scratch: Path) -> dict[str, str]:
    program = scratch / "program.anep"
    Tool("ane-compile", scratch)(model, "--weights", weights, "-o", program)
    errors, agreements = [], []
    for subject in FILES:
        inputs = {"image": imagenet_input(subject)}
        (expected,) = run_reference(model, inputs).values()
        result = Runner(scratch).infer(program, inputs)
        errors.append(relative_l2(result.output, expected))
        agreements.append(result.output.argmax() == expected.argmax())
    report = result.report
    return {
        "File, MB": f"{program.stat().st_size / 1e6:.1f}",
        "`dram_bytes`, MB": f"{report['dram_bytes'] / 1e6:.1f}",
        "Tasks (unattested)": f"{report['tasks']} ({report['unattested_tasks']})",
        "Modelled time, ms": f"{report['modelled_ms']:.2f}",
        "Mean error of the logits": f"{np.mean(errors):.2%}",
        "Same top class": f"{sum(agreements)} of {len(agreements)}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/weights", description=__doc__)
    parser.add_argument("classifier", choices=CLASSIFIERS)
    model = exported(parser.parse_args().classifier).model
    with tempfile.TemporaryDirectory() as folder:
        print(markdown_table({name: measure(model, name, Path(folder)) for name in FORMATS}))


if __name__ == "__main__":
    main()
