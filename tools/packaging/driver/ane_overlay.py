#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Adds the Neural Engine to copies of the device trees of M1 machines, and prints the path of each
tree to boot with: the copy, or the original if it needs no change."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

OVERLAYS = Path(__file__).resolve().parents[1] / "share/ane/overlays"
OVERLAY_OF_CHIP = {
    "apple,t8103": "t8103-ane.dtbo",
    "apple,t6000": "t6000-ane.dtbo",
    "apple,t6001": "t6000-ane.dtbo",
    "apple,t6002": "t6002-ane.dtbo",
}

Nodes = dict[str, dict[str, str]]
"""By path, each node's properties, as dtc prints them."""


class UnsuitableError(Exception):
    """The tree is at fault."""


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise UnsuitableError(f"{command[0]} says: {' '.join(done.stderr.split())}")
    return done.stdout


def read_nodes(tree: Path) -> Nodes:
    nodes: Nodes = {}
    paths: list[str] = []
    for line in map(str.strip, run("dtc", "-q", "-I", "dtb", "-O", "dts", "--", tree).splitlines()):
        if line.endswith("{"):
            paths.append(f"{paths[-1].rstrip('/')}/{line.split()[-2]}" if paths else "/")
            nodes[paths[-1]] = {}
        elif line == "};":
            paths.pop()
        elif paths and line:
            name, _, value = line.removesuffix(";").partition(" = ")
            nodes[paths[-1]][name] = value
    return nodes


def strings(properties: dict[str, str], name: str) -> list[str]:
    # dtc parts a list with \0 or, in later versions, with commas.
    return re.split(r'\\0|", "', properties.get(name, "").strip('"'))


def engines(nodes: Nodes) -> list[dict[str, str]]:
    wanted = {"apple,t8103-ane", "apple,t6000-ane"}
    return [node for node in nodes.values() if wanted.intersection(strings(node, "compatible"))]


def only_node(nodes: Nodes, name: str, *values: str) -> str:
    paths = [path for path, node in nodes.items() if set(values).intersection(strings(node, name))]
    if len(paths) != 1:
        raise UnsuitableError(f'it has {len(paths)} nodes with {name} "{values[0]}", not one')
    return paths[0]


def add_symbols(tree: Path, nodes: Nodes) -> None:
    """Names what the overlays refer to, which a distribution's tree seldom does."""
    domain = only_node(nodes, "label", "ane_sys")
    power_manager = domain.rpartition("/")[0]
    symbols = {
        "aic": only_node(nodes, "compatible", "apple,aic", "apple,aic2"),
        "die0": power_manager.rpartition("/")[0] or "/",
        "pmgr": power_manager,
        "ps_ane_sys": domain,
        "ps_ane_sys_cpu": only_node(nodes, "label", "ane_sys_cpu"),
    }
    taken = [int(node.get("phandle", "0").strip("<>"), 0) for node in nodes.values()]
    for phandle, (symbol, path) in enumerate(symbols.items(), max(taken) + 1):
        run("fdtput", "-p", "-t", "s", tree, "/__symbols__", symbol, path)
        if "phandle" not in nodes[path]:
            run("fdtput", "-t", "u", tree, path, "phandle", str(phandle))


def check_merged(before: Nodes, after: Nodes) -> None:
    for path, node in before.items():
        if "phandle" in node and after[path]["phandle"] != node["phandle"]:
            raise UnsuitableError(
                f"this fdtoverlay renumbers {path}, which would break references to it; "
                "install dtc 1.7.1 or later"
            )


def with_engine(tree: Path, directory: Path, overlays: Path) -> Path:
    nodes = read_nodes(tree)
    chips = OVERLAY_OF_CHIP.keys() & strings(nodes["/"], "compatible")
    if not chips:
        return tree
    if present := engines(nodes):
        if all(strings(engine, "status") == ["disabled"] for engine in present):
            raise UnsuitableError("its engine is disabled; enable that node and those it refers to")
        if any("dart0" in strings(engine, "reg-names") for engine in present):
            raise UnsuitableError("it has the earliest driver's node; use a tree without that")
        return tree

    overlay = (overlays / OVERLAY_OF_CHIP[chips.pop()]).resolve(strict=True)
    result = directory / tree.name
    if result.exists() and result.samefile(tree):
        raise UnsuitableError("its copy would replace it; choose another directory for -o")
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory) as scratch:
        copy = Path(shutil.copyfile(tree, Path(scratch).resolve() / tree.name))
        add_symbols(copy, nodes)
        run("fdtoverlay", "-i", copy, "-o", copy, overlay)
        check_merged(nodes, read_nodes(copy))
        copy.replace(result)
    return result


def trees_at(path: Path) -> list[Path]:
    """A directory stands for the same trees as it does in update-m1n1."""
    if not path.is_dir():
        return [path]
    return [*sorted(path.glob("apple/t6*.dtb")), *sorted(path.glob("apple/t81*.dtb"))]


def main() -> int:
    parser = argparse.ArgumentParser(prog="ane-overlay", description=__doc__)
    parser.add_argument(
        "paths", metavar="TREE", type=Path, nargs="+", help="a .dtb, or the directory above apple/"
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, required=True, help="where to put the copies"
    )
    parser.add_argument(
        "--overlays", metavar="DIR", type=Path, default=OVERLAYS, help="default: %(default)s"
    )
    arguments = parser.parse_args()

    if not shutil.which("fdtoverlay"):
        parser.exit(1, "ane-overlay: install dtc (on Debian, device-tree-compiler)\n")
    trees = []
    for path in arguments.paths:
        trees += trees_at(path) or parser.error(f"{path}/apple holds no device trees")
    if len({tree.name for tree in trees}) < len(trees):
        parser.error("two trees have the same name; give those of one kernel only")

    results = []
    for tree in trees:
        try:
            results.append(with_engine(tree, arguments.output, arguments.overlays))
        except (UnsuitableError, OSError) as error:
            print(f"ane-overlay: {tree}: {error}", file=sys.stderr)
            return 2 if isinstance(error, UnsuitableError) else 1
    print(*results, sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
