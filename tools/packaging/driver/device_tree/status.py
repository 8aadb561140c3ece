# SPDX-License-Identifier: MIT
"""Says how far the engine has got: into the settings, into boot.bin, into the running kernel."""

import tempfile
from pathlib import Path

from . import settings
from .board import Board, merge, running_tree_has_engine
from .boot_chain import backup_of
from .errors import UnsuitableError
from .merging import has_engine
from .update_m1n1 import Choices, UpdateM1n1

APPLY = "Run `sudo ane-dt apply`."


def _show(label: str, text: str) -> None:
    print(f"{label + ':':<14}{text}")


def _show_stock(board: Board, choices: Choices) -> tuple[bytes | None, bool]:
    """Returns the tree with the engine, if there can be one, and whether that takes a merge."""
    try:
        stock = board.stock_file(choices.dtbs)
        with tempfile.TemporaryDirectory() as scratch:
            merged = merge(stock, Path(scratch))
            wanted = merged.read_bytes()
    except (OSError, UnsuitableError) as error:
        _show("Kernel tree", f"unusable: {error}")
        return None, True
    _show(
        "Kernel tree", f"{stock} {'has the engine' if merged == stock else 'can take the engine'}"
    )
    return wanted, merged != stock


def _show_image(board: Board, choices: Choices, wanted: bytes | None) -> bool | None:
    """Returns whether boot.bin has the wanted tree, or None if it cannot be seen."""
    try:
        image = choices.image()
        tree = board.tree_in(image.read_bytes()) if image else None
    except PermissionError:
        _show("Next boot", "unknown: only root can read boot.bin")
        return None
    if not image:
        _show("Next boot", "unknown: the partition with m1n1/boot.bin is not mounted")
        return None
    current = tree is not None and tree.blob == wanted
    if not tree:
        state = f"has no tree for {board.name}"
    elif not has_engine(tree.nodes.values()):
        state = "lacks the engine"
    else:
        state = "has the engine" + ("" if current else ", but not in the kernel's current tree")
    _show("Next boot", f"{image} {state}")
    if backup_of(image).exists():
        _show("Way back", str(backup_of(image)))
    return current


def show() -> None:
    board = Board()
    running = running_tree_has_engine()
    _show("Machine", board.model)
    _show("This boot", "has the engine" if running else "lacks the engine")

    updater = UpdateM1n1()
    file = updater.settings_file
    text = settings.read(file)
    applied, by_hand = settings.has_line(text), settings.line_with_ane_overlay(text)
    if by_hand:
        _show("Settings", f"line {by_hand} of {file} adds the engine with ane-overlay")
    elif settings.is_overridden(text):
        applied = False
        _show("Settings", f"applied in {file}, but a later line sets DTBS again")
    else:
        _show("Settings", f"{'applied' if applied else 'not applied'} in {file}")
    choices = updater.choices(settings.without_line(text) or b"")
    wanted, needs_merge = _show_stock(board, choices)
    current = _show_image(board, choices, wanted)

    if choices.disabled:
        print("M1N1_UPDATE_DISABLED is set, so nothing changes boot.bin.")
    elif wanted is None:
        print("The engine cannot be added until that is mended; update-m1n1 uses the stock trees.")
    elif needs_merge and current and not (settings.has_line(text) or by_hand):
        print("To finish removing the engine, run `sudo ane-dt remove`; to keep it, `apply`.")
    elif needs_merge and not (applied or by_hand):
        print(APPLY)
    elif current is False:
        again = f"{APPLY} If you went back on purpose, run `sudo ane-dt remove` instead."
        print(again if needs_merge and not by_hand else "Run `sudo update-m1n1`.")
    elif not running:
        print("Reboot to use the engine." if current else "If boot.bin is current, reboot.")
