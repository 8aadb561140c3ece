# SPDX-License-Identifier: MIT
"""Puts the engine into the boot chain, and takes it out.

No merged tree is kept. The line in the settings makes one each time update-m1n1 runs, from the
trees that it was about to use, so none can outlive its kernel.
"""

import fcntl
import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import files, settings
from .board import Board, merge, running_tree_has_engine
from .errors import MachineError, UnsuitableError
from .merging import has_engine
from .update_m1n1 import SETTINGS_FILES, USUAL_IMAGES, UpdateM1n1, trees_at

COPIES = Path("/run/ane-dt")


def backup_of(image: Path) -> Path:
    return image.with_name(f"{image.name}.before-ane-dt")


def image_has_engine(board: Board, image: bytes) -> bool:
    tree = board.tree_in(image)
    return tree is not None and has_engine(tree.nodes.values())


@contextmanager
def _exclusively() -> Iterator[None]:
    if os.geteuid() != 0:
        raise MachineError("only root may change the boot chain; use sudo")
    os.umask(0o022)
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _ignore_signals() -> None:
    """So that Ctrl-C or a dropped login stops neither this nor update-m1n1 half way."""
    for number in [signal.SIGHUP, signal.SIGINT, signal.SIGTERM]:
        signal.signal(number, signal.SIG_IGN)


def trees(dtbs: list[Path]) -> list[Path]:
    """What $DTBS should be instead."""
    dtbs = dtbs or UpdateM1n1().choices(b"").dtbs
    stock = Board().stock_file(dtbs)
    copy = merge(stock, COPIES)
    return [copy if file == stock else file for path in dtbs for file in trees_at(path)]


@_exclusively()
def apply() -> None:
    board, updater = Board(), UpdateM1n1()
    file = updater.settings_file
    old = settings.read(file)
    if number := settings.line_with_ane_overlay(old):
        raise UnsuitableError(
            f"line {number} of {file} already adds the engine, with ane-overlay; keep that, or "
            "delete it and run this again"
        )
    choices = updater.choices(settings.without_line(old) or b"")
    if choices.disabled:
        raise UnsuitableError(f"update-m1n1 is turned off by M1N1_UPDATE_DISABLED; see {file}")
    stock = board.stock_file(choices.dtbs)
    copy = merge(stock, COPIES)
    if copy == stock:
        print(f"{stock} has the Neural Engine already, so nothing was changed.")
        return
    new = settings.with_line(old)
    if copy not in updater.choices(new).dtbs:
        raise UnsuitableError(f"a line at the end of {file} would have no effect on DTBS")

    image = choices.image()
    _ignore_signals()
    with _undone_on_failure(updater, image):
        if image:
            current = image.read_bytes()
            if not (backup_of(image).exists() and image_has_engine(board, current)):
                files.replace(backup_of(image), current)
        files.replace(file, new)
        updater.run()
        if image and not _boots_with(board, image, copy):
            raise MachineError(
                f"update-m1n1 did not put the merged tree into {image}; is that partition full?"
            )
    os.sync()

    print(f"Added the Neural Engine to a copy of {stock}. Kernel updates will do so again.")
    way_back = backup_of(image) if image else "m1n1/boot.bin.old in the EFI system partition"
    print(f"If Linux does not boot, put back {way_back}. Read how in `man ane-dt` now.")
    if not running_tree_has_engine():
        print("Reboot to use the engine.")


def _boots_with(board: Board, image: Path, copy: Path) -> bool:
    tree = board.tree_in(image.read_bytes())
    return tree is not None and tree.blob == copy.read_bytes()


@contextmanager
def _undone_on_failure(updater: UpdateM1n1, image: Path | None) -> Iterator[None]:
    file = updater.settings_file
    old = settings.read(file)
    kept = [image, backup_of(image), image.with_name(f"{image.name}.old")] if image else []
    saved = {path: settings.read(path) for path in kept}
    try:
        yield
    except OSError as error:
        if settings.read(file) != old:
            files.replace(file, old)
            # It may have written to a partition that only it mounts.
            try:
                updater.run()
            except OSError:
                if not image:
                    error.add_note("boot.bin may have the engine. Mend that, and run update-m1n1.")
        for path, contents in saved.items():
            files.replace(path, contents)
        error.add_note("The settings are as they were.")
        raise


@_exclusively()
def remove() -> None:
    """Needs no Mac and no dtc, as the package's removal runs it everywhere."""
    applied = [file for file in SETTINGS_FILES if settings.has_line(settings.read(file))]
    _ignore_signals()
    for file in applied:
        files.replace(file, settings.without_line(settings.read(file)))
    shutil.rmtree(COPIES, ignore_errors=True)
    # A backup outlives the line if an earlier removal failed, or the user deleted the line.
    if applied or any(backup_of(image).exists() for image in USUAL_IMAGES):
        try:
            _rebuild_image()
        except (OSError, UnsuitableError) as error:
            error.add_note(
                "The settings are restored, but boot.bin may still have the engine. Mend that, "
                "and run update-m1n1."
            )
            raise
    else:
        print("ane-dt is not applied, so nothing was changed.")
    for file in SETTINGS_FILES:
        if number := settings.line_with_ane_overlay(settings.read(file)):
            print(
                f"Line {number} of {file} adds the engine with ane-overlay. To undo that, "
                "delete it and run update-m1n1."
            )


def _rebuild_image() -> None:
    updater = UpdateM1n1()
    choices = updater.choices(settings.read(updater.settings_file) or b"")
    if choices.disabled:
        raise UnsuitableError("update-m1n1 is turned off by M1N1_UPDATE_DISABLED")
    updater.run()
    os.sync()
    if image := choices.image():
        files.replace(backup_of(image), None)
    print(f"Restored {updater.settings_file}, and made boot.bin again for the next boot.")
