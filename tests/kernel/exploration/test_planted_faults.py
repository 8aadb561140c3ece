# SPDX-License-Identifier: MIT
"""The explorer finds each of these faults, when it is planted in a copy of the state machine."""

import subprocess

import pytest

from support.paths import BUILD, ROOT

# The scenario, the source, its text before and after, and what the explorer must then say.
FAULTS = {
    "no ageing": (
        "priorities",
        "ane_queue.c",
        "queues[i].age + 1",
        "0",
        "a job can starve",
    ),
    "an endless slice": (
        "equals",
        "ane_engine.c",
        "now < engine->slice_end",
        "true",
        "a job can starve",
    ),
    "a started job stays queued": (
        "equals",
        "ane_engine.c",
        "\tane_engine_dequeue(engine, job);\n\tif (job->client)",
        "\tengine->chosen = NULL;\n\tif (job->client)",
        "handed back twice",
    ),
    "no restart after a reset": (
        "equals",
        "ane_engine.c",
        "-ETIMEDOUT, now);\n\tane_engine_advance(engine, now);",
        "-ETIMEDOUT, now);",
        "a job was lost",
    ),
    "a watchdog that never expires": (
        "equals",
        "ane_watch.c",
        "return now >= watch->hang_time &&",
        "return !now &&",
        "a job was lost",
    ),
    "no wait for the idle bit": (
        "equals",
        "ane_engine.c",
        "if (!ane_tm_is_idle(&engine->config.mmio))",
        "if (false)",
        "a running job",
    ),
    "slots that outlast a reset": (
        "one-client",
        "ane_slot.c",
        "job = job->next)\n\t\t\tjob->slot = ANE_NO_SLOT;",
        "job = job->next)\n\t\t\t;",
        "not loaded",
    ),
    "a watchdog that cuts the grace short": (
        "equals",
        "ane_watch.c",
        "\t\tane_watch_looked(watch, true, now);\n",
        "",
        "an innocent job failed",
    ),
    "no scrub": (
        "equals",
        "ane_engine.c",
        "engine->dirty = true",
        "engine->dirty = false",
        "what another client left",
    ),
}


def explore(scenario, source, directory):
    """The copy's object takes the place of the original's in the library."""
    includes = [ROOT / "kernel", ROOT / "kernel/userspace", BUILD / "kernel", ROOT, BUILD]
    explorer = directory / "explore-queues"
    command = ["c++", "-O1", *(f"-I{path}" for path in includes), "-x", "c", source, "-x", "none"]
    command += [BUILD / "tests/kernel/exploration/libqueue-explorer.a"]
    command += [BUILD / "kernel/libane-core.a", "-lxxhash", "-o", explorer]
    subprocess.run(command, check=True)
    return subprocess.run([explorer, scenario], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found(fault, tmp_path):
    scenario, name, before, after, complaint = FAULTS[fault]
    text = (ROOT / "kernel" / name).read_text()
    assert text.count(before) == 1, "the state machine has changed; plant this fault anew"
    (tmp_path / name).write_text(text.replace(before, after))
    result = explore(scenario, tmp_path / name, tmp_path)
    assert result.returncode == 1
    assert complaint in result.stderr
