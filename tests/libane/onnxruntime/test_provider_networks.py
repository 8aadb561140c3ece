# SPDX-License-Identifier: MIT
"""Published networks through the plugin, also as it is installed."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ort_sessions import INFO, PLUGIN, kernels_run, open_session, require_plugin, run

from models.networks import NETWORKS, Trial, exported_network, judge_sentences
from models.photographs import imagenet_input
from models.published import DownloadError, exported
from support.availability import unavailable
from support.paths import BUILD, ROOT
from support.reference import relative_l2, run_reference

# Python's onnx and onnxruntime each carry a protobuf and ONNX's schema, as the plugin does.
PROGRAM = """
import gc, json, sys
import numpy as np
plugin, model, onnx_first = sys.argv[1], sys.argv[2], sys.argv[3] == "True"
if onnx_first:
    import onnx
import onnxruntime as ort

def classify():
    ort.register_execution_provider_library("ane", plugin)
    options = ort.SessionOptions()
    options.log_severity_level = 1
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    devices = [d for d in ort.get_ep_devices() if d.ep_name == "AneExecutionProvider"]
    options.add_provider_for_devices(devices, {"device": "mock"})
    session = ort.InferenceSession(model, options)
    np.save("scores.npy", session.run(None, {"image": np.load("image.npy")})[0])

classify()
gc.collect()
ort.unregister_execution_provider_library("ane")
import onnx
onnx.checker.check_model(model)
classify()
print(json.dumps([line.split(None, 5)[-1].strip() for line in open("/proc/self/maps")]))
"""


def downloaded(export, name):
    try:
        return export(name)
    except DownloadError as error:
        unavailable(str(error))


def samples_in(folder):
    return [dict(np.load(file)) for file in sorted(folder.glob("sample-*.npz"))]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    require_plugin()
    destination = tmp_path_factory.mktemp("installed")
    command = ["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", destination]
    subprocess.run(command, check=True, capture_output=True)
    (plugin,) = destination.rglob(PLUGIN.name)
    return plugin


@pytest.mark.parametrize("onnx_first", [True, False])
def test_resnet18_runs_wholly_on_the_installed_plugin(installed, tmp_path, onnx_first):
    model = downloaded(exported, "resnet18").model
    image = imagenet_input("cat")
    np.save(tmp_path / "image.npy", image)
    environment = {
        "ANE_CACHE_DIR": str(tmp_path / "cache"),
        "LD_LIBRARY_PATH": str(installed.parents[1]),
    }

    done = subprocess.run(
        [sys.executable, "-I", "-c", PROGRAM, installed, model, str(onnx_first)],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )

    assert done.returncode == 0, done.stderr
    assert re.findall(r"(compiled|cache) for image", done.stderr) == ["compiled", "cache"]
    (expected,) = run_reference(model, {"image": image}).values()
    scores = np.load(tmp_path / "scores.npy")
    assert scores.argmax() == expected.argmax()
    assert relative_l2(scores, expected) < 0.01
    mapped = {Path(path) for path in json.loads(done.stdout)}
    ours = [path for path in mapped if path.name.startswith("libane")]
    assert len(ours) == 3
    assert all(path.is_relative_to(installed.parents[1]) for path in ours)
    assert not [path for path in mapped if path.is_relative_to(BUILD) or path.is_relative_to(ROOT)]


def test_the_plugin_exports_its_two_functions_and_links_no_runtime():
    require_plugin()

    def output_of(*command):
        return subprocess.run([*command, PLUGIN], capture_output=True, text=True, check=True).stdout

    listing = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols")
    assert listing.split() == ["CreateEpFactories", "ReleaseEpFactory"]
    assert "libonnxruntime" not in output_of("ldd")


def test_minilm_is_one_subgraph_and_compiles_once_for_each_shape(tmp_path, capfd):
    folder = downloaded(exported_network, "minilm")
    model, sample = folder / "model.onnx", samples_in(folder)[0]
    session = open_session(model, log=INFO, profile=tmp_path, cache=False)
    shapes = [(1, 8), (2, 12), (1, 8), (1, 12), (2, 12)]
    trials = []
    for batch, length in shapes:
        inputs = {name: array[:batch, :length].copy() for name, array in sample.items()}
        trials.append(Trial(folder, inputs, run(session, inputs), run_reference(model, inputs)))

    assert [finding.text for finding in judge_sentences(trials) if not finding.holds] == []
    assert kernels_run(session) == ["engine"] * len(shapes)
    compiled = re.findall(r"was compiled for .*input_ids \[(.*?)\]", capfd.readouterr().err)
    assert compiled == ["1,8", "2,12", "1,12"]


@pytest.mark.slow
@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_is_one_subgraph(tmp_path, name):
    folder = downloaded(exported_network, name)
    model, samples = folder / "model.onnx", samples_in(folder)
    session = open_session(model, profile=tmp_path, cache=False)
    trials = [Trial(folder, x, run(session, x), run_reference(model, x)) for x in samples]

    assert [finding.text for finding in NETWORKS[name].judge(trials) if not finding.holds] == []
    assert kernels_run(session) == ["engine"] * len(samples)
