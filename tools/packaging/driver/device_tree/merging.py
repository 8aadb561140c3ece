# SPDX-License-Identifier: MIT
"""Adds the Neural Engine to a copy of a tree."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .checking import SYMBOLS, check_merged
from .errors import MachineError, UnsuitableError
from .flattened import Node, Tree, parse, read, strings, trees_within

OVERLAYS = Path(__file__).resolve().parents[2] / "overlays"
OVERLAY_OF_CHIP = {
    "apple,t8103": "t8103-ane.dtbo",
    "apple,t6000": "t6000-ane.dtbo",
    "apple,t6001": "t6000-ane.dtbo",
    "apple,t6002": "t6002-ane.dtbo",
}


def require_dtc() -> None:
    if not (shutil.which("fdtoverlay") and shutil.which("fdtput")):
        raise MachineError("install dtc (on Debian, device-tree-compiler)")


def is_engine(node: Node) -> bool:
    return not {"apple,t8103-ane", "apple,t6000-ane"}.isdisjoint(strings(node, "compatible"))


def has_engine(nodes: Iterable[Node]) -> bool:
    """Whether one is an enabled engine that the driver takes."""
    return any(
        is_engine(node)
        and strings(node, "status") in ([], ["ok"], ["okay"])
        and "dart0" not in strings(node, "reg-names")
        for node in nodes
    )


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise UnsuitableError(f"{command[0]} says: {' '.join(done.stderr.split())}")


def _only_node(tree: Tree, name: str, *values: str) -> str:
    paths = [path for path, node in tree.nodes.items() if set(values) & set(strings(node, name))]
    if len(paths) != 1:
        raise UnsuitableError(f'it has {len(paths)} nodes with {name} "{values[0]}", not one')
    return paths[0]


def _find_symbols(tree: Tree) -> dict[str, str]:
    """What the overlays refer to, which a distribution's tree seldom names."""
    domain = _only_node(tree, "label", "ane_sys")
    power_manager = domain.rpartition("/")[0]
    return {
        "aic": _only_node(tree, "compatible", "apple,aic", "apple,aic2"),
        "die0": power_manager.rpartition("/")[0] or "/",
        "pmgr": power_manager,
        "ps_ane_sys": domain,
        "ps_ane_sys_cpu": _only_node(tree, "label", "ane_sys_cpu"),
    }


def _add_symbols(file: Path, tree: Tree, symbols: dict[str, str]) -> None:
    highest = max(int.from_bytes(node.get("phandle", b"")) for node in tree.nodes.values())
    for phandle, (symbol, path) in enumerate(symbols.items(), highest + 1):
        _run("fdtput", "-p", "-t", "s", file, SYMBOLS, symbol, path)
        if "phandle" not in tree.nodes[path]:
            _run("fdtput", "-t", "u", file, path, "phandle", str(phandle))


def with_engine(file: Path, directory: Path, overlays: Path = OVERLAYS) -> Path:
    """The tree to boot with: a copy in `directory`, or `file` if that needs no change."""
    tree = read(file)
    if len(list(trees_within(file.read_bytes()))) > 1:
        raise UnsuitableError("it holds several trees; give each as a file of its own")
    chips = OVERLAY_OF_CHIP.keys() & strings(tree.nodes["/"], "compatible")
    if not chips:
        return file
    if engines := list(filter(is_engine, tree.nodes.values())):
        if any("dart0" in strings(engine, "reg-names") for engine in engines):
            raise UnsuitableError("it has the earliest driver's node; use a tree without that")
        if not has_engine(engines):
            raise UnsuitableError("its engine is disabled; enable that node and those it refers to")
        return file

    overlay = (overlays / OVERLAY_OF_CHIP[chips.pop()]).resolve(strict=True)
    result = directory / file.name
    if result.exists() and result.samefile(file):
        raise UnsuitableError("its copy would replace it; choose another directory for -o")
    symbols = _find_symbols(tree)
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory) as scratch:
        copy = Path(scratch).resolve() / file.name
        copy.write_bytes(tree.blob)
        _add_symbols(copy, tree, symbols)
        _run("fdtoverlay", "-i", copy, "-o", copy, overlay)
        merged = read(copy)
        check_merged(tree, merged, parse(overlay.read_bytes()), symbols)
        if not has_engine(merged.nodes.values()):
            raise UnsuitableError(f"{overlay} adds no engine to it")
        copy.replace(result)
    return result
