# SPDX-License-Identifier: MIT
"""A running QEMU: the guest's shell, the device's properties, and the device's trace."""

import json
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qemu.harness import images

# Only turns a hang into a failure; no test is judged by its speed.
HANG_SECONDS = 600
DEVICE = "/machine/ane"
KERNEL_ARGUMENTS = "console=ttyAMA0 loglevel=5 panic=-1 oops=panic"
# Setting up tracefs and recording each allocation's stack are slow, and find nothing by themselves.
QUICK_BOOT = "initcall_blacklist=tracer_init_tracefs stack_depot_disable=on"


@dataclass(frozen=True)
class Setup:
    soc: str = "t8103"
    # Properties of the emulated device, such as {"interrupt": "never"}.
    device: Mapping[str, str] = field(default_factory=dict)
    tree_edits: str = ""
    files: Mapping[str, Path] = field(default_factory=dict)
    kernel_arguments: str = QUICK_BOOT
    guest: str = images.GUEST
    # A second finds more races, and costs time.
    cpus: int = 1
    # Every instruction takes a nanosecond.
    virtual_time: bool = False


@dataclass(frozen=True)
class Event:
    name: str
    time_ns: int
    values: list[str]


class Machine:
    def __init__(self, folder: Path, setup: Setup) -> None:
        self.folder = folder
        shell, shell_peer = socket.socketpair()
        monitor, monitor_peer = socket.socketpair()
        with shell, shell_peer, monitor, monitor_peer, (folder / "qemu.log").open("w") as log:
            self._process = subprocess.Popen(
                self._command(setup, shell_peer.fileno(), monitor_peer.fileno()),
                pass_fds=[shell_peer.fileno(), monitor_peer.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
            shell.settimeout(HANG_SECONDS)
            monitor.settimeout(HANG_SECONDS)
            self._shell = shell.makefile("rw", errors="backslashreplace", newline="\n")
            self._monitor = monitor.makefile("rw")

    def _command(self, setup: Setup, shell: int, monitor: int) -> list[str]:
        tree = images.device_tree(self.folder, setup.guest, setup.soc, setup.cpus, setup.tree_edits)
        options = [
            ("-smp", setup.cpus),
            ("-kernel", images.kernel_build(setup.guest) / "arch/arm64/boot/Image"),
            ("-dtb", tree),
            ("-initrd", images.initramfs(self.folder, setup.guest, setup.files)),
            ("-append", f"{KERNEL_ARGUMENTS} {setup.kernel_arguments}"),
            ("-serial", f"file:{self.folder / 'console.log'}"),
            ("-chardev", f"socket,id=shell,fd={shell}"),
            ("-serial", "chardev:shell"),
            ("-chardev", f"socket,id=monitor,fd={monitor}"),
            ("-mon", "monitor,mode=control"),
            ("-D", self.folder / "trace.log"),
        ]
        for name, value in {"soc": setup.soc, **setup.device}.items():
            options.append(("-global", f"apple-ane.{name}={value}"))
        if setup.virtual_time:
            options.append(("-icount", "shift=0,sleep=off"))
        words = [str(word) for option in options for word in option]
        return [str(images.QEMU), *images.MACHINE, *images.HEADLESS, *words]

    def wait_for_boot(self) -> None:
        self._answer()
        self._monitor.readline()
        self._ask("qmp_capabilities")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        (self.folder / "initramfs.cpio").unlink()

    def logs(self) -> str:
        paths = [self.folder / "console.log", self.folder / "qemu.log"]
        return "".join(path.read_text(errors="replace") for path in paths if path.exists())

    def _answer(self) -> tuple[int, str]:
        output = ""
        try:
            for line in self._shell:
                text, marker, status = line.rpartition("@@ ")
                if marker:
                    return int(status), output + text
                output += line
        except OSError as error:
            output += f"{error!r}\n"
        raise AssertionError(f"the machine stopped answering:\n{output}{self.logs()}")

    def attempt(self, command: str) -> tuple[int, str]:
        """Run one line in the guest's shell; return its status and all that it printed."""
        print(command, file=self._shell, flush=True)
        return self._answer()

    def run(self, command: str) -> str:
        status, output = self.attempt(command)
        assert status == 0, f"{command}\nexit status {status}\n{output}{self.logs()}"
        return output

    def _ask(self, command: str, **arguments: object) -> Any:
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._monitor)
        self._monitor.flush()
        reply = next(reply for reply in map(json.loads, self._monitor) if "event" not in reply)
        assert "return" in reply, reply
        return reply["return"]

    def set_device(self, name: str, value: int | str) -> None:
        self._ask("qom-set", path=DEVICE, property=name, value=value)

    @contextmanager
    def device_set(self, numbers: Mapping[str, int]) -> Iterator[None]:
        """Change properties of the device for a while."""
        former = {name: self._ask("qom-get", path=DEVICE, property=name) for name in numbers}
        for name, value in numbers.items():
            self.set_device(name, value)
        yield
        for name, value in former.items():
            self.set_device(name, value)

    @contextmanager
    def tracing(self, *names: str) -> Iterator[list[Event]]:
        """Afterwards, the list has the device's events of these names, less their "ane_"."""
        log = self.folder / "trace.log"
        start = log.stat().st_size if log.exists() else 0
        for name in names:
            self._ask("trace-event-set-state", name=f"ane_{name}", enable=True)
        events: list[Event] = []
        yield events
        self._ask("trace-event-set-state", name="ane_*", enable=False)
        for line in log.read_bytes()[start:].decode().splitlines():
            name, time, *rest = line.split()
            events.append(Event(name.removeprefix("ane_"), int(time), rest))

    def trace(self, command: str, *names: str) -> list[Event]:
        with self.tracing(*names) as events:
            self.run(command)
        return events
