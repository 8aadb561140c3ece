# SPDX-License-Identifier: MIT
"""Shapes, caches, threads, options and warnings, on small models."""

import gc
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from ort_sessions import INFO, check, devices, make_dynamic, open_session, placement, run

from support.graph_builder import GraphBuilder
from support.reference import relative_l2, run_reference


def convolution(*dynamic):
    g = GraphBuilder(seed=1)
    x = g.Conv(g.input(1, 16, 8, 8, name="x"), g.weights(16, 16, 3, 3), pads=[1, 1, 1, 1])
    return make_dynamic(g.model(g.Relu(x)), *dynamic)


def picture(size, seed=0):
    return {"x": np.random.default_rng(seed).standard_normal((1, 16, size, 8), np.float32)}


def loads(capfd):
    """Where each program has come from since the last call."""
    return re.findall(r"(compiled|cache) for ", capfd.readouterr().err)


def test_static_shapes_compile_with_the_session_and_then_come_from_the_disk(tmp_path, capfd):
    model = convolution()
    for origin in ("compiled", "cache"):
        session = open_session(model, alone=True, log=INFO, cache_dir=tmp_path)
        assert loads(capfd) == [origin]
        check(session, model, picture(8))
        assert loads(capfd) == []


def test_other_weights_do_not_meet_the_cached_program(tmp_path):
    for seed in (1, 2):
        g = GraphBuilder(seed)
        model = g.model(g.MatMul(g.input(4, 32), g.weights(32, 32)))
        check(open_session(model, alone=True, cache_dir=tmp_path), model, g.inputs)


def test_the_least_recently_used_shape_makes_room(capfd):
    model = convolution(2)
    session = open_session(model, alone=True, log=INFO, cache=False, max_shapes=2)
    compiled = []
    for size in (3, 5, 3, 7, 3, 5):
        check(session, model, picture(size))
        compiled += [size for _ in loads(capfd)]
    assert compiled == [3, 5, 7, 5]


def test_an_input_that_decides_a_shape_compiles_once_for_each_value(capfd):
    g = GraphBuilder(seed=2)
    shape = g.input_of(np.array([2, 8]), "shape")
    model = g.model(g.Softmax(g.Reshape(g.MatMul(g.input(4, 4, name="x"), g.weights(4, 4)), shape)))
    session = open_session(make_dynamic(model), alone=True, log=INFO, cache=False)
    for sizes in ([2, 8], [8, 2], [2, 8], [8, 2]):
        check(session, model, {"x": g.rng.random((4, 4), np.float32), shape: np.array(sizes)})
    assert loads(capfd) == ["compiled"] * 2


def test_a_value_that_made_room_comes_back_from_the_disk(tmp_path, capfd):
    g = GraphBuilder(seed=2)
    shape = g.input_of(np.array([2, 8]), "shape")
    model = make_dynamic(g.model(g.Reshape(g.MatMul(g.input(4, 4), g.weights(4, 4)), shape)))
    session = open_session(model, alone=True, log=INFO, cache_dir=tmp_path, max_shapes=1)
    for sizes in ([2, 8], [8, 2], [2, 8]):
        check(session, model, g.inputs | {shape: np.array(sizes)})
    assert loads(capfd) == ["compiled", "compiled", "cache"]


def test_a_mask_of_dynamic_size_is_not_compiled_in(capfd):
    g = GraphBuilder(seed=2)
    x, mask = g.input(1, 20, 8), g.input_of(np.ones((1, 20), np.int64), "mask")
    length = g.Unsqueeze(g.ReduceSum(mask, keepdims=0), [0])
    model = make_dynamic(g.model(g.Slice(g.MatMul(x, g.weights(8, 8)), [0], length, [1])), 0, 1)
    session = open_session(model, log=INFO, cache=False)
    for kept in (5, 9, 12):
        check(session, model, g.inputs | {mask: np.int64([np.arange(20) < kept])})
    assert loads(capfd) == ["compiled"]


def test_dimensions_that_must_agree_are_not_refused_for_the_guesses():
    g = GraphBuilder(seed=3)
    joined = g.Concat(g.input(1, 3, 8), g.input(1, 2, 8), axis=1)
    model = g.model(g.MatMul(g.Add(joined, g.input(1, 5, 8)), g.weights(8, 8)))
    for value in make_dynamic(model).graph.input:
        value.type.tensor_type.shape.dim[1].dim_param = f"length of {value.name}"
    check(open_session(model, alone=True), model, g.inputs)


def test_a_shape_that_the_model_cannot_take_is_a_clear_error():
    model = convolution(1)
    session = open_session(model, alone=True)
    with pytest.raises(Exception, match=r"cannot take x \[1,5,8,8\]: node 'Conv_0'"):
        run(session, {"x": np.zeros((1, 5, 8, 8), np.float32)})
    check(session, model, picture(8))


def test_an_empty_batch():
    model = convolution(0)
    session = open_session(model, alone=True)
    check(session, model, {"x": np.zeros((0, 16, 8, 8), np.float32)})
    check(session, model, picture(8))


def test_outputs_of_run_time_size_need_no_new_program(capfd):
    g = GraphBuilder(seed=4)
    scores = g.MatMul(g.input(1, 1, 8, name="x"), np.eye(8, dtype=np.float32) * 2)
    corners = np.arange(8, dtype=np.float32)[None, :, None] + np.float32([0, 0, 0.5, 0.5])
    kept = g.NonMaxSuppression(corners, scores, [8], [0.5], [0.0])
    model = make_dynamic(g.model(kept, g.NonZero(g.Relu(scores))))
    session = open_session(model, alone=True, log=INFO, cache=False)
    for positive in (3, 0, 8):
        inputs = {"x": np.float32([[np.arange(8) + positive - 7.5]])}
        outputs = run(session, inputs)
        assert outputs[kept].shape == (positive, 3)
        np.testing.assert_equal(outputs, run_reference(model, inputs))
    assert loads(capfd) == ["compiled"]


@pytest.mark.parametrize("max_shapes", [1, 8])
def test_threads_share_a_session(capfd, max_shapes):
    model = convolution(2)
    session = open_session(model, alone=True, log=INFO, cache=False, max_shapes=max_shapes)
    jobs = [picture(4 + seed % 3, seed) for seed in range(48)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda inputs: run(session, inputs), jobs))
    compiled = len(loads(capfd))

    for inputs, outputs in zip(jobs, results, strict=True):
        (actual,), (expected,) = outputs.values(), run_reference(model, inputs).values()
        assert relative_l2(actual, expected) < 0.01
    assert compiled == 3 if max_shapes > 3 else compiled >= 3


@pytest.mark.parametrize(
    ("settings", "saying"),
    [
        ({"devise": "mock"}, "no option 'devise'; its options are device, threads"),
        ({"weights": "int3"}, "'weights' is 'int3'; it must be fp16, int8 or palette4"),
        ({"cache": "maybe"}, "'cache' is 'maybe'; it must be 0 or 1"),
        ({"max_shapes": 0}, "'max_shapes' is '0'; it must be a whole number from 1"),
        ({"weights": "int8", "attested_only": 1}, "drop the option 'attested_only'"),
        ({"threads": "2x"}, "'threads' is '2x'"),
    ],
)
def test_a_bad_option_is_an_error(settings, saying):
    with pytest.raises(Exception, match=saying):
        open_session(convolution(), **settings)


def test_a_device_that_is_named_must_open(tmp_path):
    with pytest.raises(Exception, match="no-such-node"):
        open_session(convolution(), device=tmp_path / "no-such-node")


def test_the_weights_option_reaches_the_compiler():
    model, inputs = convolution(), picture(8)
    (expected,) = run_reference(model, inputs).values()
    sessions = [open_session(model, weights=each) for each in ("fp16", "int8", "palette4")]
    errors = [relative_l2(session.run(None, inputs)[0], expected) for session in sessions]
    assert errors[0] < errors[1] < errors[2] < 0.2


def test_the_mock_is_used_only_when_it_is_named(tmp_path, capfd, monkeypatch, ane_run):
    if ane_run.json(convolution(), "--device", "auto")["device"] != "mock":
        pytest.skip("this machine has an engine")
    monkeypatch.delenv("ANE_DEVICE", raising=False)
    assert "engine" not in placement(convolution(), picture(8), tmp_path, device=None)
    assert "ONNX Runtime runs the whole model: " in capfd.readouterr().err

    monkeypatch.setenv("ANE_DEVICE", "mock")
    assert placement(convolution(), picture(8), tmp_path, device=None) == ["engine"]


def test_an_overflow_is_logged_once(capfd):
    g = GraphBuilder(seed=5)
    model = g.model(g.MatMul(g.input(4, 64, name="x"), np.ones((64, 4), "f4"), name="sums"))
    session = open_session(model, alone=True)
    check(session, model, g.inputs)
    assert "overflowed" not in capfd.readouterr().err

    for _ in range(2):
        run(session, {"x": np.full((4, 64), 30000, np.float32)})
    assert capfd.readouterr().err.count("node 'sums' overflowed") == 1


@pytest.mark.parametrize("value", [-1e6, np.nan])
def test_an_input_beyond_fp16_and_what_it_gives_are_logged_once(capfd, value):
    g = GraphBuilder()
    y = g.MatMul(g.input(1, 8, name="x"), np.eye(8, dtype="f4") / 1000)
    session = open_session(g.model(y), alone=True)
    x = np.full((1, 8), -1000, np.float32)
    run(session, {"x": x})
    assert "may be wrong" not in capfd.readouterr().err

    x[0, -1] = value
    for _ in range(2):
        run(session, {"x": x})
    log = capfd.readouterr().err
    assert log.count("input 'x' has a NaN or") == log.count(f"output '{y}' has infinite") == 1


def test_a_cache_that_cannot_be_used_is_a_warning(tmp_path, capfd):
    (tmp_path / "file").touch()
    model = convolution()
    check(open_session(model, alone=True, cache_dir=tmp_path / "file/below"), model, picture(8))
    assert "file/below" in capfd.readouterr().err


def test_the_engine_is_listed_as_an_npu():
    assert [device.device.type.name for device in devices()] == ["NPU"]


@pytest.mark.parametrize(("max_idle_mib", "shapes_with_buffers"), [(0, 1), (9, 2), (256, 4)])
def test_buffers_between_runs_are_bounded(max_idle_mib, shapes_with_buffers):
    """Each buffer of the mock is a file in memory. An instance has two, of about 2 MiB each."""

    def large_buffers():
        sizes = []
        for path in Path("/proc/self/fd").iterdir():
            with suppress(FileNotFoundError):
                if "memfd" in str(path.readlink()):
                    sizes.append(path.stat().st_size)
        return sum(size >= 2**21 for size in sizes)

    model = convolution(2)
    gc.collect()
    before = large_buffers()
    session = open_session(model, alone=True, cache=False, max_idle_mib=max_idle_mib)
    for size in range(2049, 2053):
        check(session, model, picture(size))
    assert large_buffers() - before == 2 * shapes_with_buffers
