# SPDX-License-Identifier: MIT
"""Dresses a private Debian 13, which has the real update-m1n1, as an M1 Mac mini. Nothing boots."""

import shutil
from typing import ClassVar

from private_system import run

MINI = "t8103-j274.dtb"
ENGINE = "/soc/npu@26bc04000"
# With a tree's magic number, as code that looks for trees has.
M1N1 = b"m1n1\xd0\x0d\xfe\xed" + bytes(100)
# No package's script has compiled Python's library, so it is compiled once, into the cache.
PYTHON_CACHE = "export PYTHONPYCACHEPREFIX=/ccache/python"


class FakeMac:
    """With Debian's own hooks for kernels."""

    SETTINGS = "etc/default/update-m1n1"
    compiled: ClassVar[set] = set()

    def __init__(self, system):
        self.system = system
        self.root = system.changes
        self.settings = self.root / self.SETTINGS
        self.image = self.root / "boot/efi/m1n1/boot.bin"
        self.backup = self.image.with_name("boot.bin.before-ane-dt")
        self.settings.parent.mkdir(parents=True, exist_ok=True)
        self.write("boot/efi/m1n1/boot.bin", M1N1)
        self.write("usr/lib/m1n1/m1n1.bin", M1N1)
        self.write("usr/lib/u-boot/apple_m1/u-boot-nodtb.bin", b"U-Boot")
        self.running("compatible", "apple,j274", "apple,t8103", "apple,arm-platform")
        self.running("model", "Apple Mac mini (M1, 2020)")
        # Debian's hooks need it, and a package's script would have made it.
        (self.root / "usr/bin").mkdir(exist_ok=True)
        (self.root / "usr/bin/which").symlink_to("which.debianutils")
        if (base := (system.scratch / "base").resolve()) not in self.compiled:
            self("python3 -c 'import argparse, dataclasses, locale, pathlib, subprocess, tempfile'")
            self.compiled.add(base)

    def __call__(self, script, status=0, **options):
        return self.system(f"{PYTHON_CACHE}\n{script}", status, **options)

    def write(self, path, contents):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(contents)

    def running(self, path, *strings):
        """Sets a property of the tree that the machine booted with."""
        self.write(f"sys/firmware/devicetree/base/{path}", "\0".join([*strings, ""]).encode())

    def unpack(self, directory, trees):
        for tree in trees:
            self.write(f"{directory}/apple/{tree.name}", tree.read_bytes())

    def install_kernel(self, version, *trees):
        self.unpack(f"usr/lib/linux-image-{version}-asahi", trees)
        return self("DEB_MAINT_PARAMS=configure /etc/kernel/postinst.d/zz-update-m1n1")

    def remove_kernel(self, version):
        shutil.rmtree(self.root / f"usr/lib/linux-image-{version}-asahi")
        return self("DEB_MAINT_PARAMS=remove /etc/kernel/postrm.d/zz-update-m1n1")

    def boot_chain(self):
        files = [*self.image.parent.iterdir(), *self.settings.parent.glob("*update-m1n1*")]
        return {file.name: file.read_bytes() for file in files}

    def trees(self):
        """Those in boot.bin, found as m1n1 finds them: one after another."""
        rest, trees = self.image.read_bytes().removeprefix(M1N1), []
        while rest.startswith(b"\xd0\x0d\xfe\xed"):
            size = int.from_bytes(rest[4:8])
            trees.append(rest[:size])
            rest = rest[size:]
        assert rest.startswith(b"\x1f\x8b"), "U-Boot does not follow"
        return trees

    def next_boot(self, node, name):
        """A property of the Mac mini's tree in boot.bin."""
        (tree,) = (tree for tree in self.trees() if b"apple,j274\0" in tree)
        file = self.system.scratch / "next.dtb"
        file.write_bytes(tree)
        return run("fdtget", "--default=", file, node, name).stdout.strip()

    def has_engine(self):
        return self.next_boot(ENGINE, "compatible") == "apple,t8103-ane"


class FakeFedoraMac(FakeMac):
    """Debian's script, edited to take its settings and its trees as Fedora's does."""

    SETTINGS = "etc/sysconfig/update-m1n1"
    FIND_TREES = """
        [ -e "$DTBS" ] || [ ! -L "$DTBS" ] ||
            DTBS=/usr/lib/modules/$(readlink "$DTBS" | cut -d- -f2-)/dtb
        [ ! -d "$DTBS" ] || DTBS=$(ls "$DTBS"/apple/t6*.dtb "$DTBS"/apple/t81*.dtb)
    """

    def __init__(self, system):
        super().__init__(system)
        script = (system.scratch / "base/usr/bin/update-m1n1").read_text()
        (default,) = (line for line in script.splitlines() if line.startswith(": ${DTBS:="))
        script = script.replace(default, self.FIND_TREES).replace("/etc/default", "/etc/sysconfig")
        self.write("usr/bin/update-m1n1", script.replace("#!/bin/bash", "#!/bin/sh").encode())
        (self.root / "usr/bin/update-m1n1").chmod(0o755)
        self.settings.write_text('# The trees of the newest kernel.\nDTBS="/boot/dtb"\n')

    def install_kernel(self, version, *trees):
        """The link comes first, then update-m1n1, and only then what the link points at."""
        self.unpack(f"usr/lib/modules/{version}+16k/dtb", trees)
        return self(f"""
            ln -sfn dtb-{version}+16k /boot/dtb
            update-m1n1
            cp -r /usr/lib/modules/{version}+16k/dtb /boot/dtb-{version}+16k
        """)

    def remove_kernel(self, version):
        return self(f"""
            rm -r /boot/dtb-{version}+16k /usr/lib/modules/{version}+16k
            ln -sfn "$(cd /boot && ls -dv dtb-* | tail -n 1)" /boot/dtb
            update-m1n1
        """)
