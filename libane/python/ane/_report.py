# SPDX-License-Identifier: MIT
"""What is known of a compiled program."""

from dataclasses import dataclass

from . import _abi
from ._errors import with_keywords
from ._library import Handle, describe, runtime, text


@dataclass(frozen=True)
class HostNode:
    """A node that runs on the CPU, and why the engine does not run it."""

    name: str
    op: str
    reason: str


@dataclass(frozen=True)
class Report:
    """The figures are for one run. `modelled_ms` is the cost model's, and not a measurement."""

    device: str
    from_cache: bool
    tasks: int
    unattested_tasks: int
    dram_bytes: int
    modelled_ms: float
    context: int
    host_nodes: tuple[HostNode, ...]
    warnings: tuple[str, ...]


def report_of(program: Handle, device: str, from_cache: bool) -> Report:
    c = runtime()
    whole = describe(_abi.ProgramInfo, c.ane_program_describe, program)
    entry = describe(_abi.EntryInfo, c.ane_program_describe_entry, program, 0)
    nodes = [
        describe(_abi.HostNodeInfo, c.ane_program_describe_host_node, program, 0, index)
        for index in range(entry.host_node_count)
    ]
    return Report(
        device=device,
        from_cache=from_cache,
        tasks=entry.task_count,
        unattested_tasks=entry.unattested_task_count,
        dram_bytes=entry.dram_bytes,
        modelled_ms=entry.modelled_seconds * 1e3,
        context=whole.context,
        host_nodes=tuple(HostNode(text(n.name), text(n.op), text(n.reason)) for n in nodes),
        warnings=tuple(with_keywords(text(w)) for w in whole.warnings[: whole.warning_count]),
    )
