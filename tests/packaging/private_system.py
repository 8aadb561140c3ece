# SPDX-License-Identifier: MIT
"""A Debian system to install into, from which neither the checkout nor a build can be seen."""

import functools
import platform
import shutil
import subprocess
from pathlib import Path

from support.availability import unavailable
from support.cache import cached_directory, key_of
from support.commands import HANG_SECONDS, describe
from support.paths import CACHE, ROOT

UNPACK = Path(__file__).with_name("system.sh")
NAMESPACES = ["unshare", "--map-root-user", "--mount", "--net"]
ENTER = """
    set -e
    cd "$1"
    mount -t overlay -o userxattr,lowerdir=base,upperdir=changes,workdir=work overlay root
    mount --rbind /proc root/proc
    for device in null urandom; do mount --bind /dev/$device root/dev/$device; done
    mount --bind ccache root/ccache
    exec $3 env -i -C /home HOME=/home CCACHE_DIR=/ccache ANE_DEVICE=mock \
        PATH=/usr/lib/ccache:/usr/local/bin:/usr/sbin:/usr/bin bash -e -o pipefail -c "$2"
"""


def run(*command, status=0, **options):
    done = subprocess.run(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
        **{"timeout": HANG_SECONDS, **options},
    )
    assert done.returncode == status, describe(done)
    return done


def field(package, name):
    return run("dpkg-deb", "--field", package, name).stdout.strip()


def outside_dependencies(packages):
    """What the packages declare that they need, other than each other."""
    own = {field(package, "Package") for package in packages}
    declared = {need for package in packages for need in field(package, "Depends").split(", ")}
    return sorted(need for need in declared if need and need.split()[0] not in own)


@functools.cache
def require_debian_12():
    if platform.freedesktop_os_release().get("VERSION_CODENAME") != "bookworm":
        unavailable("the packages are tested on Debian 12")


def require_namespaces():
    done = subprocess.run([*NAMESPACES, "true"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        unavailable(f"a private system needs user namespaces: {done.stderr}")


class System:
    """Has Debian's essential packages and `dependencies`. Changes go to `scratch` alone."""

    def __init__(self, scratch, suite, dependencies):
        require_debian_12()
        require_namespaces()
        key = key_of(UNPACK.read_bytes(), *(need.encode() for need in dependencies))
        base = cached_directory(
            CACHE / "packaging" / f"{suite}-{key}",
            lambda directory: run(UNPACK, suite, *dependencies, cwd=directory),
        )
        self.scratch = scratch
        self.changes = scratch / "changes"
        self.home = self.changes / "home"
        for directory in [self.home, self.changes / "ccache", scratch / "work", scratch / "root"]:
            directory.mkdir(parents=True)
        (CACHE / "packaging/ccache").mkdir(exist_ok=True)
        (scratch / "ccache").symlink_to(CACHE / "packaging/ccache")
        (scratch / "base").symlink_to(base / "root")
        self(f"test ! -e '{ROOT}/meson.build'")

    def __call__(self, script, status=0, as_root=True):
        """Run a shell script in the system's /home."""
        # In a user namespace without a map, nobody is root.
        chroot = "/usr/sbin/chroot root" if as_root else "unshare --user --root=root"
        arguments = [self.scratch, script, chroot]
        return run(*NAMESPACES, "sh", "-c", ENTER, "sh", *arguments, status=status)

    def add(self, *files):
        for file in files:
            shutil.copy(file, self.home)

    def install(self, packages):
        self.add(*packages)
        return self("dpkg --force-unsafe-io --install *.deb && rm *.deb")
