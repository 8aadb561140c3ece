# SPDX-License-Identifier: MIT
"""The spec, as far as it can be tried without Fedora: rpmbuild packs what Meson has installed."""

import json
import re

import pytest
from private_system import run

from support.paths import BUILD, ROOT

SPEC = ROOT / "tools/packaging/libane.spec"


def test_it_requires_the_listed_packages():
    rows = map(str.split, (ROOT / "tools/setup/packages.txt").read_text().splitlines())
    listed = {row[2] for row in rows if row[:1] == ["build"]}
    assert listed <= set(run("rpmspec", "--query", "--buildrequires", SPEC).stdout.split())


def test_its_files_are_those_that_are_installed(tmp_path):
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    value = {option["name"]: option["value"] for option in options}
    installed = json.loads((BUILD / "meson-info/intro-installed.json").read_text()).values()
    (package,) = (path for path in installed if path.endswith("/ane/__init__.py"))
    # Fedora's macros are stood in for, with this build's directories moved to /usr.
    stage = tmp_path / "stage"
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage)
    macros = {
        "_topdir": tmp_path,
        "_libdir": f"/usr/{value['libdir']}",
        "python3_sitelib": "/usr" + package.removeprefix(value["prefix"]).rpartition("/ane/")[0],
        "meson": ":",
        "pycached()": "%1",
        "meson_build": ":",
        "meson_install": f"mkdir -p %buildroot; cp -a {stage}{value['prefix']} %buildroot/usr",
        "_binary_payload": "w0.ufdio",
    }
    definitions = [f"--define={name} {text}" for name, text in macros.items()]
    version = json.loads((BUILD / "meson-info/intro-projectinfo.json").read_text())["version"]
    (tmp_path / "SOURCES").mkdir()
    run(
        *["tar", "-czf", tmp_path / f"SOURCES/libane-{version}.tar.gz", "-C", ROOT],
        *[f"--transform=s,^,libane-{version}/,", "LICENSE", "meson.build", "kernel"],
        *["tools/packaging", "tools/setup"],
    )

    # It fails for a file that is listed and absent, or present and not listed.
    done = run("rpmbuild", "-bb", "--nodeps", f"--dbpath={tmp_path}/db", *definitions, SPEC)
    assert "listed twice" not in done.stderr
    (driver,) = tmp_path.glob(f"RPMS/noarch/ane-dkms-{version}-*.rpm")

    def query(*options):
        return run("rpm", f"--dbpath={tmp_path}/db", "-q", *options, "--package", driver).stdout

    assert {f"/usr/src/ane-{version}/dkms.conf", "/usr/bin/ane-dt"} <= set(query("--list").split())
    assert [need for need in query("--requires").split() if "kernel" in need] == [
        "kernel-16k-devel"
    ]


@pytest.mark.parametrize(
    ("scriptlet", "versions_left", "expected"),
    [("posttrans", 1, []), ("preun", 1, []), ("preun", 0, ["ane-dt remove"])],
)
def test_only_erasing_reaches_the_boot_chain(tmp_path, scriptlet, versions_left, expected):
    for name in ["ane-dt", "update-m1n1", "dkms"]:
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@"\nexit 1\n')
        (tmp_path / name).chmod(0o755)
    places = [f"--define=_bindir {tmp_path}", f"--define=_usrsrc {tmp_path}"]
    spec = run("rpmspec", "--parse", *places, SPEC).stdout
    script = re.search(rf"^%{scriptlet} -n ane-dkms$(.*?)^%", spec, re.DOTALL | re.MULTILINE)[1]
    script = re.sub(r".*/check-kernels", "", script)
    done = run("/bin/sh", "-ec", script, "sh", versions_left, env={"PATH": f"{tmp_path}:/usr/bin"})
    assert [line for line in done.stdout.splitlines() if not line.startswith("dkms")] == expected
