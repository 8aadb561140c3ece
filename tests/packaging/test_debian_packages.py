# SPDX-License-Identifier: MIT
"""What `meson install` and the Debian packages give, used where nothing else of ours is."""

import json
import os
import re

import numpy as np
import onnx
import pytest
from private_system import System, outside_dependencies, run

from support.paths import BUILD, ROOT
from support.reference import assert_close, run_reference

PACKAGES = ROOT / "tools/packaging"
MODEL = onnx.load(ROOT / "tools/example/shapes.onnx")
INPUT, OUTPUT = MODEL.graph.input[0].name, MODEL.graph.output[0].name
# Compiles a model, and runs it on floats from stdin to stdout.
C_PROGRAM = r"""
#include <ane/compiler.h>

#include <stdio.h>
#include <stdlib.h>

static void check(ane_error* error) {
    if (!error)
        return;
    fprintf(stderr, "%s\n", ane_error_get_message(error));
    exit(1);
}

int main(int argc, char** argv) {
    static float image[3 * 64 * 64];
    static float scores[7];
    ane_model* model = NULL;
    ane_compiler* compiler = NULL;
    ane_blob* blob = NULL;
    ane_device* device = NULL;
    ane_program* program = NULL;
    ane_instance* instance = NULL;

    if (argc != 2 || fread(image, sizeof image, 1, stdin) != 1)
        return 2;
    check(ane_model_open(argv[1], NULL, &model));
    check(ane_compiler_create(model, &compiler));
    check(ane_compiler_compile(compiler, NULL, &blob));
    check(ane_device_open(NULL, NULL, &device));
    check(
        ane_program_load_memory(device, ane_blob_data(blob), ane_blob_size(blob), NULL, &program));
    check(ane_instance_create(program, NULL, &instance));
    check(ane_instance_set_input(instance, 0, ANE_TYPE_FLOAT32, image, sizeof image));
    check(ane_instance_run(instance, NULL));
    check(ane_instance_get_output(instance, 0, ANE_TYPE_FLOAT32, scores, sizeof scores));
    return fwrite(scores, sizeof scores, 1, stdout) == 1 ? 0 : 1;
}
"""


def expected_scores(image):
    return {"scores": run_reference(MODEL, {INPUT: image})[OUTPUT].ravel()}


def assert_commands_classify(system, prefix="/usr"):
    example = f"{prefix}/share/ane/example"
    report = json.loads(
        system(f"""
            ane-compile {example}/shapes.onnx -o shapes.anep >&2
            ane-dump shapes.anep --layers >&2
            ane-selftest --list >&2
            ane-run shapes.anep -i {example}/star.jpg --labels {example}/labels.txt --top 1 --json
        """).stdout
    )
    assert report["top"][0]["label"] == "star"
    assert report["tasks"] > 0


def assert_c_program_classifies(system, module, prefix="/usr"):
    image = np.random.default_rng(1).uniform(-2, 2, (1, 3, 64, 64)).astype(np.float32)
    image.tofile(system.home / "image")
    (system.home / "classify.c").write_text(C_PROGRAM)
    system(f"""
        gcc -std=c11 -Wall -Werror classify.c $(pkg-config --cflags --libs {module}) -o classify
        ./classify {prefix}/share/ane/example/shapes.onnx <image >scores
    """)
    scores = np.fromfile(system.home / "scores", np.float32)
    assert_close({"scores": scores}, expected_scores(image), 0.01)


def test_the_commands_run_a_network(debian, debs):
    debian.install(debs[name] for name in ["libane0", "libane-compiler0", "ane-tools"])
    assert_commands_classify(debian)


def test_a_c_program_built_with_pkg_config_alone_runs_a_network(debian, debs):
    debian.install(debs.values())
    assert_c_program_classifies(debian, "ane-compiler")


def test_debians_python_runs_a_network(debian, debs):
    debian.install(debs[name] for name in ["libane0", "libane-compiler0", "python3-ane"])
    image = np.random.default_rng(2).uniform(-2, 2, (1, 3, 64, 64)).astype(np.float32)
    np.save(debian.home / "image.npy", image)
    debian.add(ROOT / "tools/example/shapes.onnx")
    debian(f"""python3 -c 'if True:
        import ane, numpy
        outputs = ane.Model("shapes.onnx").run({{"{INPUT}": numpy.load("image.npy")}})
        numpy.save("scores.npy", outputs["{OUTPUT}"].ravel())'
    """)
    assert_close({"scores": np.load(debian.home / "scores.npy")}, expected_scores(image), 0.01)


def test_the_manual_pages_example_needs_only_the_runtime(debian, debs):
    debian.install(debs.values())
    page = debian("zcat /usr/share/man/man3/libane.3.gz").stdout
    example = re.search(r"^\.EX\n(.*)^\.EE", page, re.DOTALL | re.MULTILINE)[1]
    source = example.replace(r"\&", "").replace(r"\-", "-").replace(r"\e", "\\")
    (debian.home / "example.c").write_text(source)
    printed = debian("""
        ane-compile /usr/share/ane/example/shapes.onnx -o shapes.anep >&2
        gcc -Wall -Werror example.c $(pkg-config --cflags --libs libane) -o example
        rm /usr/lib/*/libane-compiler.so*
        ./example shapes.anep
    """).stdout
    zeros = np.zeros((1, 3, 64, 64), np.float32)
    assert_close({"scores": np.array(printed.split(), np.float32)}, expected_scores(zeros), 0.01)


def test_every_public_header_is_installed_and_stands_alone(debian, debs):
    debian.install(debs.values())
    for header in sorted((ROOT / "libane/include/ane").iterdir()):
        compiler = "g++ -std=c++17 -x c++" if header.suffix == ".hpp" else "gcc -std=c11 -x c"
        debian(f"""
            echo '#include <ane/{header.name}>' |
                {compiler} -fsyntax-only -Wall -Wextra -Werror $(pkg-config --cflags ane) -
        """)


def test_every_binary_finds_its_libraries_in_the_system(debian, debs):
    debian.install(debs.values())
    listed = debian(f"dpkg --listfiles {' '.join(debs)}").stdout.split()
    files = [debian.changes / path.lstrip("/") for path in listed]
    binaries = [file for file in files if file.is_file() and file.read_bytes()[:4] == b"\x7fELF"]
    assert {"ane-run", "libane.so.0", "libane-shim.so"} <= {file.name for file in binaries}
    for binary in binaries:
        assert not re.search("RPATH|RUNPATH", run("readelf", "--dynamic", binary).stdout), binary
        assert "not found" not in debian(f"ldd /{binary.relative_to(debian.changes)}").stdout


def test_the_packages_keep_to_usr_and_purge_without_a_trace(debian, debs):
    def files():
        found = debian("find / -xdev ! -type d").stdout.splitlines()
        pythons_own = "/usr/lib/python3.11/", "/usr/share/python3/debpython/"
        not_ours = (*pythons_own, "/var/cache/", "/var/lib/dpkg/", "/var/log/")
        return {file for file in found if not file.startswith(not_ours)}

    debian("ldconfig")
    before = files()
    debian.install(debs.values())
    added = {file for file in files() - before if not file.startswith("/var/lib/dkms/ane/")}
    assert "/usr/lib/udev/rules.d/70-ane.rules" in added
    assert [file for file in added if not file.startswith("/usr/")] == []
    debian(f"dpkg --purge {' '.join(debs)}")
    assert files() == before


def test_meson_install_works_outside_the_loaders_path(debian):
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    prefix, libdir = (
        next(option["value"] for option in options if option["name"] == name)
        for name in ["prefix", "libdir"]
    )
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", debian.changes)
    debian(f"""
        mkdir -p /usr/share/pkgconfig
        ln -s {prefix}/{libdir}/pkgconfig/* /usr/share/pkgconfig
        [ {prefix} = /usr ] || ln -s {prefix}/bin/ane-* /usr/bin
    """)
    assert_commands_classify(debian, prefix)
    assert_c_program_classifies(debian, "libane-compiler", prefix)


@pytest.mark.parametrize("arguments", [["--fast"], ["-o"], ["-o", "/dev/null/debs"]])
def test_bad_usage_of_build_debs_builds_nothing(arguments):
    status = 2 if arguments == ["--fast"] else 1
    assert arguments[-1] in run(PACKAGES / "build-debs", *arguments, status=status).stderr


@pytest.mark.slow
def test_with_debians_own_flags_the_packages_are_hardened_and_work(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DEB_")}
    run(PACKAGES / "build-debs", "-o", tmp_path / "debs", env=environment, timeout=None)
    packages = sorted((tmp_path / "debs").iterdir())
    system = System(tmp_path, "bookworm", [*outside_dependencies(packages), "g++", "pkgconf"])
    system.install(packages)
    assert_commands_classify(system)
    assert_c_program_classifies(system, "ane-compiler")
    library = system("readelf --dynamic --dyn-syms --wide /usr/lib/*/libane.so.0").stdout
    assert "BIND_NOW" in library and "__stack_chk_fail" in library
