# SPDX-License-Identifier: MIT
"""Measure the networks against ONNX Runtime on the mock, and print the manual's table."""

import argparse
import tempfile
from pathlib import Path

from models.decoder_figures import DECODERS, DecoderFigures, measure_decoder
from models.networks import NETWORKS, Figures, measure_network
from support.commands import Runner, Tool


def print_row(title: str, agreement: str, figures: Figures | DecoderFigures) -> None:
    cost = f"{figures.submits} | {figures.engine_share:.2%} | {figures.modelled_ms:.2f}"
    print(f"| {title} | {agreement[0].upper()}{agreement[1:]} | {cost} |", flush=True)


def main() -> None:
    known = [*NETWORKS, *DECODERS]
    parser = argparse.ArgumentParser(prog="tests/models/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(known)}")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no such network: {', '.join(sorted(unknown))}")

    print("| Model | Against ONNX Runtime, at worst | Submits | On the engine | Modelled ms |")
    print("|---|---|---|---|---|")
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            ane_run = Runner(Path(scratch))
            if name in NETWORKS:
                figures = measure_network(Tool("ane-compile", Path(scratch)), ane_run, name)
                agreement = "; ".join(finding.text for finding in figures.findings)
                print_row(NETWORKS[name].title, agreement, figures)
            else:
                steps = measure_decoder(ane_run, name)
                agreement = (
                    f"same top token at {steps.same_top_token:.1%} of steps; "
                    f"mean KL divergence {steps.mean_kl:.5f}"
                )
                length = f"{steps.tokens} tokens in {steps.buckets_used} buckets"
                title = f"{Path(DECODERS[name]).name}, {length}"
                print_row(title, agreement, steps)


if __name__ == "__main__":
    main()
