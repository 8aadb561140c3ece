# SPDX-License-Identifier: MIT
"""ANE_ORT=1, on programs that know nothing of the engine and call ONNX Runtime as Immich does."""

import json
import os
import re
import subprocess
import sys
import textwrap

import numpy as np
import onnx
import pytest
from ort_sessions import PROVIDER, make_dynamic, require_plugin

from support.graph_builder import GraphBuilder
from support.paths import BUILD
from support.reference import relative_l2, run_reference

OPENING = """
import json, numpy as np, onnxruntime as ort

def open_session(path="model.onnx", options=None):
    names = [name for name in ["CUDAExecutionProvider", "CPUExecutionProvider"]
             if name in ort.get_available_providers()]
    settings = [{"arena_extend_strategy": "kSameAsRequested"}]
    return ort.InferenceSession(
        path, providers=names, provider_options=settings, sess_options=options)

def picture(rows, columns):
    return np.random.default_rng([rows, columns]).random((1, 3, rows, columns), np.float32)
"""
ONE_RUN = """
ort.set_default_logger_severity(3)
session = open_session(options=ort.SessionOptions())
np.save("y", session.run(None, {"x": np.load("x.npy")})[0])
print(json.dumps(session.get_providers()))
"""
CPU = "CPUExecutionProvider"


def recognizer(width=16):
    """Any picture becomes a vector."""
    g = GraphBuilder(seed=1)
    x = g.Relu(g.Conv(g.input(1, 3, 12, 20, name="x"), g.weights(16, 3, 3, 3), pads=[1, 1, 1, 1]))
    x = g.Relu(g.Conv(g.GlobalAveragePool(x), g.weights(width, 16, 1, 1)))
    return make_dynamic(g.model(g.Conv(x, g.weights(width, width, 1, 1))), 2, 3), g.inputs


@pytest.fixture
def python(tmp_path):
    """Runs a program in a Python that has the build tree among its site directories."""
    require_plugin()
    site = f"import site; site.addsitedir({str(BUILD / 'libane/python')!r})"
    (tmp_path / "sitecustomize.py").write_text(site)
    model, inputs = recognizer()
    onnx.save(model, tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", inputs["x"])

    def run(program, opening=OPENING, **variables):
        usual = {"ANE_ORT": "1", "ANE_DEVICE": "mock", "ANE_CACHE_DIR": str(tmp_path / "cache")}
        environment = os.environ | usual | {"PYTHONPATH": str(tmp_path)} | variables
        command = [sys.executable, "-W", "error", "-c", opening + textwrap.dedent(program)]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), done.stderr

    return run


def error_of_the_run(folder):
    (expected,) = run_reference(folder / "model.onnx", {"x": np.load(folder / "x.npy")}).values()
    return relative_l2(np.load(folder / "y.npy"), expected)


def test_the_provider_is_used_and_one_line_says_so(python, tmp_path):
    providers, log = python(ONE_RUN)
    assert providers == [PROVIDER, CPU]
    assert re.fullmatch(
        r"ane: model.onnx: (\d) of \1 nodes run on mock, in 1 subgraph; ONNX Runtime runs none\n",
        log,
    )
    assert 1e-5 < error_of_the_run(tmp_path) < 0.01  # fp16 shows.


@pytest.mark.parametrize(("value", "modules"), [("0", []), ("False", []), ("1", ["_ane_ort"])])
def test_python_starts_without_numpy_or_the_package(python, value, modules):
    listing = "print(json.dumps(sorted({'numpy', 'ane', '_ane_ort'} & set(sys.modules))))"
    assert python(listing, opening="import json, sys\n", ANE_ORT=value) == (modules, "")


@pytest.mark.parametrize(
    "by_name", [True, False], ids=["by name", "through the options, as 1.24 needs"]
)
def test_which_sessions_get_it(python, by_name):
    providers, _ = python(f"""
        if not {by_name}:
            ort.get_available_providers = lambda: ["CPUExecutionProvider"]
        class Derived(ort.InferenceSession):
            pass
        shared, saving = ort.SessionOptions(), ort.SessionOptions()
        saving.optimized_model_filepath = "optimized.onnx"
        sessions = [
            open_session(options=shared),
            open_session(open("model.onnx", "rb").read(), shared),
            ort.InferenceSession("model.onnx"),
            Derived("model.onnx", None, ort.get_available_providers()),
            open_session(options=saving),
        ]
        try:
            open_session("absent.onnx")
        except ort.capi.onnxruntime_pybind11_state.NoSuchFile:
            print(json.dumps([session.get_providers()[0] for session in sessions]))
    """)
    assert providers == [PROVIDER] * 4 + [CPU]


@pytest.mark.parametrize(
    ("variables", "saying"),
    [
        ({"ANE_DEVICE": "/dev/null"}, "warning: model.onnx stays on the CPU: /dev/null"),
        ({"ANE_ORT_OPTIONS": "max_shapes"}, "stays on the CPU: .*write NAME=VALUE"),
        ({"ANE_DEVICE": ""}, "ane: warning: ONNX Runtime runs the whole model: "),
        ({"ANE_ORT_EXCLUDE": "ocr,model.o"}, "stays on the CPU: ANE_ORT_EXCLUDE"),
    ],
    ids=["a bad device", "a bad option", "the mock is not named", "excluded"],
)
def test_the_cpu_takes_over_with_a_warning(python, tmp_path, ane_run, variables, saying):
    if (
        ane_run.json(tmp_path / "model.onnx", "-i", tmp_path / "x.npy", "--device", "auto")[
            "device"
        ]
        != "mock"
    ):
        pytest.skip("this machine has an engine")
    assert re.search(saying, python(ONE_RUN, **variables)[1])
    assert error_of_the_run(tmp_path) < 1e-5


def test_a_shape_that_does_not_fit_runs_on_the_cpu_and_the_next_on_the_engine(python, tmp_path):
    """Each member of a batch is a task, and a job has at most 65,535."""
    g = GraphBuilder(seed=1)
    model = g.model(g.Conv(g.input(1, 2, 3, 3, name="x"), g.weights(2, 2, 3, 3)))
    onnx.save(make_dynamic(model, 0), tmp_path / "model.onnx")
    exact, log = python("""
        session, plain = open_session(), open_session()
        plain.set_providers(["CPUExecutionProvider"])
        exact = []
        for batch in (2, 70000, 70000, 3):
            feed = {"x": np.random.default_rng(0).random((batch, 2, 3, 3), np.float32)}
            (ours,), (theirs,) = session.run(None, feed), plain.run(None, feed)
            assert np.allclose(ours, theirs, atol=0.01)
            exact.append(np.array_equal(ours, theirs))
        print(json.dumps(exact))
    """)
    assert exact == [False, True, True, False]
    assert len(re.findall(r"warning: \S*model.onnx runs on the CPU .*x \[70000,2,3,3\]", log)) == 1


def test_a_model_that_was_saved_for_the_cpu_runs_wholly_on_the_engine(python, tmp_path):
    """Later versions of Immich prepare each model in this way."""
    _, log = python("""
        saving = ort.SessionOptions()
        saving.optimized_model_filepath = "prepared.onnx"
        for key, value in {
            "optimized_model_external_initializers_file_name": "prepared.data",
            "optimized_model_external_initializers_min_size_in_bytes": "1024",
            "save_external_prepacked_constant_initializers": "1",
        }.items():
            saving.add_session_config_entry(f"session.{key}", value)
        open_session(options=saving)
        assert saving.graph_optimization_level == ort.GraphOptimizationLevel.ORT_ENABLE_ALL
        np.save("y", open_session("prepared.onnx").run(None, {"x": np.load("x.npy")})[0])
        print("null")
    """)
    assert re.search(r"prepared.onnx: (\d) of \1 nodes run on mock", log)
    assert 1e-5 < error_of_the_run(tmp_path) < 0.01


def test_a_run_that_overflows_is_repeated_on_the_cpu(python, tmp_path):
    g = GraphBuilder()
    onnx.save(
        g.model(g.MatMul(g.input(1, 64, name="x"), np.ones((64, 2), "f4"))), tmp_path / "model.onnx"
    )
    sums, log = python("""
        session = open_session()
        feeds = [{"x": np.full((1, 64), value, np.float32)} for value in (3000, 1.0001)]
        print(json.dumps([float(session.run(None, feed)[0][0, 0]) for feed in feeds]))
    """)
    assert sums == [192000, 64]
    assert "runs on the CPU whenever the engine cannot, as now: an output is not finite" in log


def test_a_passing_failure_costs_one_run_and_a_changed_file_is_not_used(python):
    outcomes, _ = python("""
        import os, resource
        session, late, plain = open_session(), open_session(), open_session()
        plain.set_providers(["CPUExecutionProvider"])
        def where(session, feed, descriptors):
            limits = resource.getrlimit(resource.RLIMIT_NOFILE)
            spare = os.dup(0)
            os.close(spare)
            resource.setrlimit(resource.RLIMIT_NOFILE, (spare + descriptors, limits[1]))
            try:
                ours = session.run(None, feed)[0]
            except Exception as error:
                return error.__notes__[0].split()[-1]
            finally:
                resource.setrlimit(resource.RLIMIT_NOFILE, limits)
            return "cpu" if np.array_equal(ours, plain.run(None, feed)[0]) else "engine"
        feed = {"x": picture(10, 10)}
        os.chdir("/")
        outcomes = [where(session, feed, 1), where(session, feed, 100)]
        os.utime(os.path.join(os.environ["PYTHONPATH"], "model.onnx"), (0, 0))
        print(json.dumps([*outcomes, where(late, feed, 1)]))
    """)
    assert outcomes == ["cpu", "engine", "changed."]


SHAPES = [(rows, columns) for rows in range(9, 29) for columns in range(9, 34)]
MANY_SHAPES = """
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ort.set_default_logger_severity(1)
session, plain = open_session(), open_session()
plain.set_providers(["CPUExecutionProvider"])

def check(shape):
    feed = {"x": picture(*shape)}
    (ours,), (theirs,) = session.run(None, feed), plain.run(None, feed)
    assert 0 < np.linalg.norm(ours - theirs) < 0.01 * np.linalg.norm(theirs)

def footprint():
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return [int(status["VmRSS"].split()[0]) / 1024, len(list(Path("/proc/self/fd").iterdir()))]

shapes, footprints = json.loads(Path("shapes.json").read_text()), []
with ThreadPoolExecutor(8) as pool:
    for start in range(0, len(shapes), 100):
        list(pool.map(check, shapes[start : start + 100]))
        footprints.append(footprint())
print(json.dumps(footprints))
"""


def test_500_shapes_from_eight_threads_and_a_restart(python, tmp_path):
    weights_mib, cache_mib = 0.5, 64
    onnx.save(recognizer(width=512)[0], tmp_path / "model.onnx")

    def serve(shapes):
        (tmp_path / "shapes.json").write_text(json.dumps(shapes))
        footprints, log = python(MANY_SHAPES, ANE_ORT_OPTIONS=f"cache_mib={cache_mib}")
        loads = re.findall(
            r"(compiled|cache) for x \[1,3,(\d+),(\d+)\].* (\d+) KiB of weights", log
        )
        return footprints, [(origin, (int(r), int(c)), int(kib)) for origin, r, c, kib in loads]

    footprints, loads = serve(SHAPES)
    print("MiB and descriptors after each 100 shapes:", footprints)
    assert sorted(shape for _, shape, _ in loads) == SHAPES and len(SHAPES) == 500
    assert sum(kib > 32 for _, _, kib in loads) == 1
    (mib, descriptors), (last_mib, last_descriptors) = footprints[0], footprints[-1]
    # A twentieth of what the weights of the later shapes would take.
    assert last_mib - mib < 400 * weights_mib / 20
    assert last_descriptors <= descriptors + 8

    files = list((tmp_path / "cache").glob("*.anep"))
    assert 0.9 * cache_mib < sum(file.stat().st_size for file in files) / 2**20 <= cache_mib
    # Files that were written within one tick of the clock may have left in either order.
    kept = [shape for _, shape, _ in loads[-len(files) + 8 :]]
    assert {origin for origin, _, _ in serve(kept)[1]} == {"cache"}
    assert [origin for origin, _, _ in serve(SHAPES[:1])[1]] == ["compiled"]
