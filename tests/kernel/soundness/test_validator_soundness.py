# SPDX-License-Identifier: MIT
"""What the validator accepts stays within what it recorded, as the mock's bus sees it.

ANE_MUTANT_SEED chooses other mutants. Run with -s to see the counts.
"""

import json
import os
import runpy
import shlex
import struct
import subprocess
from pathlib import Path

import pytest

from compiler.networks.random_graphs import Algebraic, Attending, Convolutional, Rearranging
from support.commands import HANG_SECONDS
from support.paths import BUILD, ROOT

SEED = os.environ.get("ANE_MUTANT_SEED", "1")
OPTIONS = [[], ["--attested-only"], ["--weights", "int8"], ["--weights", "palette4"], []]
VALIDATOR = ["ane_program.c", "ane_refusal.c", "ane_settings.c", "ane_task.c"]
VIOLATION = 1

# Each replaces a piece of the validator's source.
FAULTS = {
    "transposed result": ("swap(surface.channels, surface.columns);", ";"),
    "unset register": ("ane_check_registers_set(task, why) ?:", ""),
    "partial unit": ("ALIGN(row_bytes, ANE_DMA_ALIGNMENT)", "row_bytes"),
    "no groups": ("(u64)(surface->groups - 1) * surface->group_stride", "0"),
    "32-bit product": ("(u64)(surface->rows - 1) *", "(surface->rows - 1) *"),
    "no interleave": ("surface->columns * surface->interleave", "surface->columns"),
    "no upsampling": ("common->out_height * common->upsample_y", "common->out_height"),
    "source base": (".base = source->base[i],", ".base = source->base[0],"),
    "transposed source": ("if (common->transpose_source[i] ||", "if (0 ||"),
    "last core": ("!ret && core < ANE_CORE_COUNT", "!ret && core < ANE_CORE_COUNT - 1"),
    "cut extent": ("if (end > ANE_IOVA_END)", "if (0)"),
    "descriptors' BAR": ("if (dma->bar == ANE_BAR_TASKS)", "if (0)"),
    "written weights": ("if (dma->writes)", "if (dma->writes && dma->bar != ANE_BAR_CONSTANTS)"),
    "two formats": ("source->memory_format[i] != format", "0"),
    "any register": ("\tif (index < 0)\n", "\tif (index < 0)\n\t\treturn 0;\n\tif (0)\n"),
    "link's BAR": (" || header->next_bar != ANE_BAR_TASKS", ""),
}
QUICK_FAULTS = ["transposed result", "any register"]


def compile_graphs(ane_compile, folder, seeds):
    paths = []
    for kind in [Convolutional, Rearranging, Algebraic, Attending]:
        for seed in range(seeds):
            paths.append(folder / f"{kind.__name__}-{seed}.anep")
            ane_compile(kind(seed).build(), "-o", paths[-1], *OPTIONS[seed % len(OPTIONS)])
    return paths


@pytest.fixture(scope="module")
def ours(ane_compile, tmp_path_factory):
    return compile_graphs(ane_compile, tmp_path_factory.mktemp("ours"), len(OPTIONS))


@pytest.fixture(scope="module")
def apples(shared, tmp_path_factory):
    source, folder = shared / "apple-programs", tmp_path_factory.mktemp("apples")
    read_case = runpy.run_path(str(source / "cases.py"))["read"]
    for path in source.glob("cases/*.case"):
        case = read_case(path)
        tasks = case.stream()
        sizes = struct.pack("<3I", case.tasks[0].size, len(case.tasks), len(tasks))
        (folder / f"{path.stem}.tasks").write_bytes(sizes + tasks + case.constants())
    return sorted(folder.iterdir()) + sorted(source.glob("hwx/*.hwx"))


def search(programs, mutants, validator="-"):
    command = [BUILD / "tests/kernel/soundness/mutate-programs", validator, SEED, str(mutants)]
    return subprocess.run(
        command + programs, capture_output=True, text=True, timeout=HANG_SECONDS, check=False
    )


def counts_of(programs, mutants):
    done = search(programs, mutants)
    assert done.returncode == 0, done.stderr
    print(done.stdout)
    return json.loads(done.stdout)


def check_mutants(programs, mutants):
    """The shares keep the search from passing because little of it ran."""
    counts = counts_of(programs, mutants)
    assert counts["accepted"] > mutants / 2
    assert counts["whole"] > 0.7 * counts["accepted"]
    assert counts["whole_and_moved"] > 0.2 * counts["accepted"]
    assert counts["skipped"] < 0.02 * counts["accepted"]


@pytest.mark.parametrize("source", ["ours", "apples"])
def test_real_programs_are_accepted_and_stay_in_bounds(request, source):
    programs = request.getfixturevalue(source)
    assert counts_of(programs, 0)["jobs"] >= len(programs) > 0


@pytest.mark.parametrize("source", ["ours", "apples"])
def test_accepted_mutants_stay_in_bounds(request, source):
    check_mutants(request.getfixturevalue(source), 4000)


@pytest.mark.slow
def test_a_long_search(ane_compile, apples, tmp_path):
    check_mutants(compile_graphs(ane_compile, tmp_path, 50) + apples, 400_000)


def validator_with(fault, folder):
    old, new = FAULTS[fault]
    sources = {name: (ROOT / "kernel" / name).read_text() for name in VALIDATOR}
    assert sum(text.count(old) for text in sources.values()) == 1, "the validator has changed"
    for name, text in sources.items():
        (folder / name).write_text(text.replace(old, new))

    commands = json.loads((BUILD / "compile_commands.json").read_text())
    command = next(c["command"] for c in commands if Path(c["file"]).name == "ane_task.c")
    includes = [word for word in shlex.split(command) if word.startswith(("-I", "-isystem"))]
    library = folder / "validator.so"
    options = ["-shared", "-fPIC", "-w", "-Wl,-Bsymbolic", "-o", library, *includes]
    subprocess.run(["cc", *options, *(folder / name for name in VALIDATOR)], cwd=BUILD, check=True)
    return library


@pytest.mark.parametrize(
    "fault",
    [pytest.param(f, marks=[] if f in QUICK_FAULTS else pytest.mark.slow) for f in FAULTS],
)
def test_a_planted_fault_is_found(ours, apples, tmp_path, fault):
    done = search(ours + apples, 100_000, validator_with(fault, tmp_path))
    print(done.stderr)
    assert done.returncode == VIOLATION, done.stdout + done.stderr
