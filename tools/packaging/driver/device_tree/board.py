# SPDX-License-Identifier: MIT
"""The running Mac, and which of many trees is its own."""

from pathlib import Path

from .errors import MachineError, UnsuitableError
from .flattened import Node, Tree, strings, trees_within
from .merging import OVERLAY_OF_CHIP, has_engine, require_dtc, with_engine
from .update_m1n1 import trees_at

RUNNING_TREE = Path("/sys/firmware/devicetree/base")


def _running_node(directory: Path) -> Node:
    files = (directory / name for name in ["compatible", "model", "reg-names", "status"])
    return {file.name: file.read_bytes() for file in files if file.is_file()}


def running_tree_has_engine() -> bool:
    return has_engine(_running_node(file.parent) for file in RUNNING_TREE.glob("*/*/compatible"))


class Board:
    def __init__(self) -> None:
        root = _running_node(RUNNING_TREE)
        names = strings(root, "compatible")
        if not OVERLAY_OF_CHIP.keys() & names:
            found = f"its device tree says {' '.join(names)}" if names else "it has no device tree"
            raise MachineError(f"this machine is not an M1, M1 Pro, M1 Max or M1 Ultra: {found}")
        self.name = names[0]
        """Such as apple,j274, by which m1n1 chooses a tree."""
        self.model = " ".join(strings(root, "model")) or self.name

    def tree_in(self, data: bytes) -> Tree | None:
        """Of several, m1n1 takes the last."""
        if self.name.encode() + b"\0" not in data:
            return None
        own = [t for t in trees_within(data) if self.name in strings(t.nodes["/"], "compatible")]
        return own[-1] if own else None

    def stock_file(self, dtbs: list[Path]) -> Path:
        if not dtbs:
            raise UnsuitableError("update-m1n1's settings do not set DTBS")
        own = None
        for file in (file for path in dtbs for file in trees_at(path)):
            if not file.is_file():
                raise UnsuitableError(f"update-m1n1's DTBS names {file}, which does not exist")
            if self.tree_in(file.read_bytes()):
                own = file
        if not own:
            places = ", ".join(sorted({str(p if p.is_dir() else p.parent) for p in dtbs}))
            raise UnsuitableError(
                f"update-m1n1's DTBS has no intact tree for {self.name} in {places}"
            )
        return own


def merge(stock: Path, directory: Path) -> Path:
    """As `with_engine`, with errors that name the tree."""
    require_dtc()
    try:
        return with_engine(stock, directory)
    except UnsuitableError as error:
        raise UnsuitableError(f"{stock}: {error}") from None
