# SPDX-License-Identifier: MIT
"""Checks that a merge added the overlay's nodes, and changed nothing else."""

from .errors import UnsuitableError
from .flattened import Node, Tree, child, strings

SYMBOLS = "/__symbols__"


def _declared(overlay: Tree, symbols: Node) -> dict[str, Node]:
    """The overlay's nodes, by the paths that they are meant to have."""
    targets = {
        path: target
        for path, node in overlay.nodes.items()
        for target in strings(node, "target-path")
    }
    fixups = overlay.nodes.get("/__fixups__", {})
    for symbol in fixups.keys() & symbols.keys():
        for use in strings(fixups, symbol):
            if use.endswith(":target:0"):
                targets[use.removesuffix(":target:0")] = "".join(strings(symbols, symbol))

    declared: dict[str, Node] = {}
    for path, node in overlay.nodes.items():
        fragment, inside, rest = path.partition("/__overlay__")
        if inside and fragment in targets:
            place = child(targets[fragment], rest[1:]) if rest else targets[fragment]
            declared.setdefault(place, {}).update(node)
    return declared


def _is_longer_range(old: bytes, new: bytes) -> bool:
    # An address and a size, each of two big-endian cells.
    return len(old) == len(new) == 16 and old[:8] == new[:8] and old[8:] < new[8:]


def _differences(before: Tree, after: Tree, overlay: Tree, symbols: dict[str, str]) -> list[str]:
    declared = _declared(overlay, after.nodes.get(SYMBOLS, {}))
    found = []
    if (after.boot_cpu, after.reserved_memory) != (before.boot_cpu, before.reserved_memory):
        found.append("change the reserved memory or the boot processor")
    for path in sorted(before.nodes.keys() | after.nodes.keys() | declared.keys()):
        old, new = before.nodes.get(path), after.nodes.get(path)
        if new is None:
            found.append(f"leave out {path}")
        elif path == SYMBOLS:
            lost = (old or {}).items() - new.items()
            found += [f"change the symbol {name}" for name, _ in sorted(lost)]
        elif old is None:
            if path not in declared or new.keys() != declared[path].keys():
                found.append(f"add a {path} that the overlay does not have")
        else:
            changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
            if "phandle" not in old and (path in declared or path in symbols.values()):
                changed.discard("phandle")
            # On the larger chips, the engine's domains lie past the power manager's stock range.
            wanted = declared.get(path, {}).get("reg", b"")
            if (
                path == symbols["pmgr"]
                and new.get("reg") == wanted
                and _is_longer_range(old.get("reg", b""), wanted)
            ):
                changed.discard("reg")
            found += [f"change {name} of {path}" for name in sorted(changed)]
    return found


def check_merged(before: Tree, after: Tree, overlay: Tree, symbols: dict[str, str]) -> None:
    """`symbols` has the paths of the nodes that the overlay may refer to."""
    for path, node in before.nodes.items():
        phandle = after.nodes.get(path, {}).get("phandle")
        if phandle and node.get("phandle", phandle) != phandle:
            raise UnsuitableError(
                f"this fdtoverlay renumbers {path}, which would break references to it; "
                "install dtc 1.7.1 or later"
            )
    found = _differences(before, after, overlay, symbols)
    phandles = [node["phandle"] for node in after.nodes.values() if "phandle" in node]
    if len(set(phandles)) < len(phandles):
        found.append("give two nodes the same phandle")
    if found:
        more = f", and make {len(found) - 1} more such changes" if found[1:] else ""
        raise UnsuitableError(f"the overlay does not suit it: merging would {found[0]}{more}")
