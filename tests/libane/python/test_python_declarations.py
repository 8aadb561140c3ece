# SPDX-License-Identifier: MIT
"""What the package repeats from elsewhere: the C headers, its own types, and the manual."""

import ctypes
import re
import shutil
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from python_models import picture

import ane
from ane import _abi, _locations
from support.paths import ROOT
from support.reference import assert_close, run_reference

PRELUDE = """
#include <ane/compiler.h>
#include <string>
#include <type_traits>

template <typename T> std::string code() {
    if constexpr (std::is_void_v<T>) return "v";
    else if constexpr (std::is_pointer_v<T>) return "p";
    else return (std::is_floating_point_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u") +
                std::to_string(sizeof(T));
}
template <typename R, typename... A> std::string codes(R (**)(A...)) {
    return (code<R>() + ... + code<A>());
}
int main() {
"""


def code(kind):
    """As the C++ above spells a type."""
    if kind is None:
        return "v"
    if not isinstance(kind._type_, str) or kind._type_ in "zP":
        return "p"
    family = "f" if kind._type_ == "d" else "i" if kind._type_.islower() else "u"
    return f"{family}{ctypes.sizeof(kind)}"


def claims():
    """Each C++ expression, with the value that the package takes it to have."""
    for name, value in vars(_abi).items():
        if name.startswith("ANE_"):
            yield f"std::to_string({name})", value
    for structure in _abi.Sized.__subclasses__():
        name = "ane" + re.sub("[A-Z]", lambda m: "_" + m[0].lower(), structure.__name__)
        yield f"std::to_string(sizeof({name}) >= {ctypes.sizeof(structure)})", 1
        for member, kind in _abi.Sized._fields_ + structure._fields_:
            yield f"std::to_string(offsetof({name}, {member}))", getattr(structure, member).offset
            yield f"code<decltype({name}::{member})>()", code(kind)
    for name, kinds in (_abi.RUNTIME | _abi.COMPILER).items():
        yield f"codes(static_cast<decltype(&{name})*>(nullptr))", "".join(map(code, kinds))


def test_the_binding_matches_the_headers(tmp_path):
    expected = {expression: str(value) for expression, value in claims()}
    lines = "".join(f"puts(({expression}).c_str());\n" for expression in expected)
    (tmp_path / "probe.cpp").write_text(f"#include <cstdio>\n{PRELUDE}{lines}}}")
    build = ["c++", "-std=c++17", "-I", ROOT / "libane" / "include", "probe.cpp", "-o", "probe"]
    subprocess.run(build, cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "probe"], text=True).split()
    assert dict(zip(expected, printed, strict=True)) == expected


def test_the_stub_matches_the_package(tmp_path):
    (tmp_path / "private").write_text(r"ane\._[a-z].*")
    command = [sys.executable, "-m", "mypy.stubtest", "--allowlist", "private", "ane"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_source_is_installed():
    folder = ROOT / "libane" / "python" / "ane"
    listed = re.findall(r"^  '(.+)',$", (folder / "meson.build").read_text(), re.MULTILINE)
    assert {path.name for path in folder.glob("*.py*")} <= set(listed)


def test_the_manuals_first_program(python, tmp_path):
    manual = (ROOT / "Documentation" / "python.md").read_text()
    script, printed = re.search(r"```python\n(.*?)```\n+ {4}(.*?)\n", manual, re.DOTALL).groups()
    shutil.copytree(ROOT / "tools" / "example", tmp_path / "tools" / "example")
    assert python(script) == printed


def test_onnx_runtime_is_imported_only_when_needed(python):
    assert python("import sys, ane.onnxruntime; print('onnxruntime' in sys.modules)") == "False"


def test_one_line_puts_the_engine_behind_onnx_runtime(python, network, tmp_path):
    np.savez(tmp_path / "in", **picture())
    script = """if True:
        import sys, numpy, onnxruntime, ane
        ane.onnxruntime.register()
        options = ane.onnxruntime.session_options(device="mock")
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        session = onnxruntime.InferenceSession(sys.argv[1], options)
        names = [output.name for output in session.get_outputs()]
        numpy.savez("out", **dict(zip(names, session.run(names, dict(numpy.load("in.npz"))))))
        print(session.get_providers()[0])
    """
    assert python(script, network) == ane.onnxruntime.PROVIDER
    assert_close(dict(np.load(tmp_path / "out.npz")), run_reference(network, picture()), 0.01)


def test_a_forked_child_is_refused_its_parents_session_and_can_free_it(python, network):
    script = """if True:
        import os, sys, numpy, onnxruntime, ane
        onnxruntime.set_default_logger_severity(4)
        options = ane.onnxruntime.session_options(device="mock")
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        session = onnxruntime.InferenceSession(sys.argv[1], options, enable_fallback=False)
        inputs = {"x0": numpy.ones((1, 3, 8, 8), "f4")}
        session.run(None, inputs)
        if os.fork() == 0:
            try:
                session.run(None, inputs)
            except Exception as error:
                print(error, flush=True)
            del session
            onnxruntime.InferenceSession(sys.argv[1], options).run(None, inputs)
            os._exit(0)
        assert os.wait()[1] == 0
        session.run(None, inputs)
    """
    assert "created before a fork" in python(script, network)


def test_what_the_plugin_lacks_is_explained(monkeypatch):
    monkeypatch.setitem(_locations._RECORDED, "onnxruntime", "absent")
    with pytest.raises(ane.Error, match="headers"):
        ane.onnxruntime.library_path()
    monkeypatch.setattr(onnxruntime, "__version__", "1.22.0")
    with pytest.raises(ane.Error, match="too old"):
        ane.onnxruntime.register()
