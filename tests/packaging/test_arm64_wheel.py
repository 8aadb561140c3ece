# SPDX-License-Identifier: MIT
"""The self-contained wheel, read with readelf and run under emulation."""

import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from arm64_system import PAGE_BYTES, PYTHONS, Arm64System
from private_system import NAMESPACES, require_debian_12, require_namespaces, run

from support.cache import cached_directory
from support.graph_builder import GraphBuilder
from support.paths import ROOT
from support.reference import assert_close, run_reference

BUILD_WHEEL = ROOT / "tools/packaging/build-wheel"
TAG = "py3-none-manylinux_2_36_aarch64"
# The part of that policy which the wheel may count on.
SYSTEM_LIBRARIES = {
    *["ld-linux-aarch64.so.1", "libc.so.6", "libm.so.6"],
    *["libgcc_s.so.1", "libstdc++.so.6", "libz.so.1"],
}
NEWEST_VERSIONS = {"GLIBC": "2.36", "GLIBCXX": "3.4.30", "CXXABI": "1.3.13", "GCC": "11.0"}
COMMANDS = ["ane-compile", "ane-dump", "ane-run", "ane-selftest"]
SCRIPT = """if True:
    import ctypes, json, os, platform, sys
    import numpy

    def import_others():
        global onnx, onnxruntime
        import onnx, onnxruntime

    if sys.argv[1] == "others first":
        import_others()
    import ane, ane.onnxruntime

    inputs = dict(numpy.load("inputs.npz"))
    model = ane.Model("model.onnx", device="mock")
    numpy.savez("model", **model.run(inputs))
    model.save("model.anep")
    import_others()

    onnx.checker.check_model("model.onnx")
    options = ane.onnxruntime.session_options(device="mock")
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    session = onnxruntime.InferenceSession("model.onnx", options)
    names = [output.name for output in session.get_outputs()]
    numpy.savez("plugin", **dict(zip(names, session.run(names, inputs))))

    taken_over = onnxruntime.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])
    numpy.savez("unmodified", **dict(zip(names, taken_over.run(names, inputs))))

    ctypes.CDLL(ane.shim_path())
    again = ane.Model("model.onnx", device="mock")
    facts = {
        "system": [platform.machine(), os.sysconf("SC_PAGE_SIZE"), "%d.%d" % sys.version_info[:2]],
        "cached": [model.report.from_cache, again.report.from_cache],
    }
    print(json.dumps(facts))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, worker_id):
    """With the flags of the emulated machine's programs, so that each object is compiled once."""
    require_debian_12()

    def build(directory):
        (directory / f"ane-0.0.1-{TAG}.whl").touch()
        done = run(BUILD_WHEEL, "-o", directory, "-Dwerror=true", timeout=None)
        assert done.stdout.splitlines()[-1:] == [str(path) for path in directory.iterdir()]

    own = tmp_path_factory.getbasetemp()
    common = own if worker_id == "master" else own.parent
    (path,) = cached_directory(common / "arm64-wheel", build).iterdir()
    return path


def numbers(version):
    return [int(part) for part in version.split(".")]


def assert_portable(path, others):
    text = run("readelf", "-hldVW", path, env=os.environ | {"LC_ALL": "C"}).stdout
    assert re.search(r"Machine: +AArch64", text), path

    segments = [line.split() for line in text.splitlines() if line.startswith("  LOAD ")]
    assert segments, path
    previous_end = 0
    for segment in segments:
        offset, address, _, _, size, alignment = (int(x, 16) for x in [*segment[1:6], segment[-1]])
        assert alignment % PAGE_BYTES == 0 and (address - offset) % PAGE_BYTES == 0, path
        assert address - address % PAGE_BYTES >= previous_end, f"{path} has a page in two segments"
        previous_end = address + size

    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", text))
    assert needed and needed <= SYSTEM_LIBRARIES | others, path
    for directories in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", text):
        assert all(each.startswith("$ORIGIN") for each in directories.split(":")), path

    versions = re.findall(rf"Name: ({'|'.join(NEWEST_VERSIONS)})_(\S+) +Flags", text)
    assert versions, path
    for family, version in versions:
        assert numbers(version) <= numbers(NEWEST_VERSIONS[family]), path


def test_it_keeps_to_its_tag_and_carries_the_notices(wheel, tmp_path):
    assert wheel.name.endswith(f"-{TAG}.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    (information,) = tmp_path.glob("*.dist-info")
    assert re.findall("^Tag: (.*)", (information / "WHEEL").read_text(), re.MULTILINE) == [TAG]

    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    binaries = {path.name: path for path in files if path.read_bytes().startswith(b"\x7fELF")}
    assert {*COMMANDS, "libane-onnxruntime.so", "libane-shim.so"} <= set(binaries)
    for path in binaries.values():
        assert_portable(path, set(binaries))

    notices = information / "licenses/bundled"
    listed = (notices / "README").read_text()
    bundled = [re.match("lib[a-z]+", path.name)[0] for path in (tmp_path / "ane.libs").iterdir()]
    assert "libprotobuf" in bundled
    for name in [*bundled, "libcli11", "libeigen", "libstb", "nlohmann-json"]:
        assert list(notices.glob(f"{name}*.copyright")) and name in listed, name
    assert "Apache License" in (notices / "common-licenses/Apache-2.0").read_text()


def detector():
    """A detector's kinds of layer, all of which the engine runs."""
    g = GraphBuilder(seed=1)
    x = g.Conv(g.input(1, 3, 32, 32), g.weights(16, 3, 3, 3), g.weights(16), pads=[1] * 4)
    x = g.Mul(x, g.Sigmoid(x))
    pooled = g.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4)
    x = g.Conv(g.Concat(x, pooled, axis=1), g.weights(24, 32, 3, 3), strides=[2, 2])
    return g.model(g.Softmax(x, axis=1)), g.inputs


@pytest.mark.parametrize(
    ("suite", "order"),
    [
        ("bookworm", "others first"),
        pytest.param("bookworm", "ours first", marks=pytest.mark.slow),
        pytest.param("trixie", "others first", marks=pytest.mark.slow),
        pytest.param("trixie", "ours first", marks=pytest.mark.slow),
    ],
)
def test_it_runs_a_network_beside_onnx_and_onnxruntime(wheel, suite, order, ane_run, tmp_path):
    system = Arm64System(tmp_path, suite)
    for name in ["protobuf", "onnx", "tbb", "hwy", "fmt", "uring", "drm"]:
        assert list(system.root.glob(f"usr/lib/*/lib{name}*")) == []
    system.install(wheel)
    model, inputs = detector()
    onnx.save(model, tmp_path / "model.onnx")
    np.savez(tmp_path / "inputs.npz", **inputs)

    done = system.python("-W", "error", "-c", SCRIPT, order, variables="ANE_DEVICE=mock ANE_ORT=1")
    facts = json.loads(done.stdout)

    assert facts == {"system": ["aarch64", PAGE_BYTES, PYTHONS[suite]], "cached": [False, True]}
    native = ane_run.infer(model, inputs)
    assert native.report["host_nodes"] == []
    assert_close(native.outputs, run_reference(model, inputs), 0.01)
    # The mock is specified to the bit, whatever the processor.
    assert_close(dict(np.load(tmp_path / "model.npz")), native.outputs, 0)
    assert_close(ane_run.infer(tmp_path / "model.anep", inputs).outputs, native.outputs, 0)
    assert_close(dict(np.load(tmp_path / "plugin.npz")), native.outputs, 0.001)
    assert_close(dict(np.load(tmp_path / "unmodified.npz")), np.load(tmp_path / "plugin.npz"), 0)


def test_its_commands_run_the_example(wheel, tmp_path):
    system = Arm64System(tmp_path, "bookworm")
    system.install(wheel)
    for name in ["shapes.onnx", "star.jpg", "labels.txt"]:
        shutil.copy(ROOT / "tools/example" / name, tmp_path)
    native = Path("/home", system.packages, "ane/native")

    system(native / "ane-compile", "shapes.onnx", "-o", "shapes.anep")
    options = ["--device", "mock", "-i", "star.jpg", "--labels", "labels.txt", "--top", "1"]
    assert re.search(r"\bstar\b(?!\.)", system(native / "ane-run", "shapes.anep", *options).stdout)
    system(native / "ane-run", "absent.onnx", status=2)
    for command in COMMANDS:
        assert wheel.name.split("-")[1] in system(native / command, "--version").stdout


@pytest.mark.slow
def test_the_headers_come_without_micromamba(tmp_path):
    require_debian_12()
    fresh = os.environ | {"PATH": "/usr/bin:/bin", "XDG_CACHE_HOME": str(tmp_path)}
    found = run(ROOT / "tools/setup/onnxruntime-headers", env=fresh).stdout.strip()
    assert "OrtEpFactory" in Path(found, "onnxruntime_ep_c_api.h").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "phrase"),
    [
        (["--arch"], 2, "Unknown argument: --arch"),
        (["-o"], 1, "-o needs a directory"),
        (["-o", "/dev/null/wheels"], 1, "cannot write to /dev/null/wheels"),
    ],
)
def test_bad_arguments(arguments, status, phrase):
    require_debian_12()
    assert phrase in run(BUILD_WHEEL, *arguments, status=status).stderr


def test_another_distribution_is_sent_to_a_container(tmp_path):
    require_namespaces()
    release = tmp_path / "os-release"
    release.write_text("ID=fedora-asahi-remix\n")
    pretend = ["sh", "-c", 'mount --bind "$0" /etc/os-release && exec "$@"', release]
    done = run(*NAMESPACES, *pretend, BUILD_WHEEL, "-o", tmp_path / "wheels", status=1)
    assert "needs Debian 12" in done.stderr and "podman run" in done.stderr
    assert not (tmp_path / "wheels").exists()
