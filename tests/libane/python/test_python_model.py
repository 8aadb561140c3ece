# SPDX-License-Identifier: MIT
"""Opening a model and running it."""

import os
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from python_models import any_size, assert_same, only, picture, with_free_axes, with_host_node

import ane
from support.graph_builder import GraphBuilder
from support.reference import assert_close, run_reference

pytestmark = pytest.mark.filterwarnings("error")


def opened(model, **options):
    return ane.Model(model.SerializeToString(), **options)


def test_it_gives_what_ane_run_gives(ane_run, network):
    model, expected = ane.Model(network), ane_run.infer(network, picture())
    assert_same(model.run(picture()), expected.outputs)
    assert_close(model.run(picture(1)), run_reference(network, picture(1)), 0.01)
    for key in ["device", "tasks", "unattested_tasks", "dram_bytes"]:
        assert getattr(model.report, key) == expected.report[key]
    assert model.report.modelled_ms == pytest.approx(expected.report["modelled_ms"], rel=0.01)
    assert model.inputs == [ane.Tensor("x0", np.dtype("f4"), (1, 3, 8, 8))]
    assert model.outputs == [ane.Tensor(n, a.dtype, a.shape) for n, a in expected.outputs.items()]


def test_results_belong_to_the_caller(network):
    with ane.Model(network) as model:
        first = model.run(picture())
        kept = {name: array.copy() for name, array in first.items()}
        model.run(picture(1))
    assert_same(first, kept)
    with pytest.raises(ValueError, match="closed"):
        model.run(picture())


def test_outputs_can_be_chosen(network):
    model = ane.Model(network)
    name, array = list(model.run(picture()).items())[1]
    assert_same(model.run(picture()["x0"], [name]), {name: array})
    with pytest.raises(ane.InputError, match=f"no output 'z'.*{name}"):
        model.run(picture(), ["z"])


@pytest.mark.parametrize("form", [str, Path.read_bytes, lambda p: memoryview(p.read_bytes())])
@pytest.mark.parametrize("suffix", [".onnx", ".anep", ".anec"])
def test_formats_are_told_apart_by_content(network, tmp_path, suffix, form):
    original, path = ane.Model(network), network
    if suffix != ".onnx":
        original.save(path := tmp_path / f"saved{suffix}")
    model = ane.Model(form(path.rename(tmp_path / "model.bin")))
    actual = model.run(picture()["x0"]).values()
    for array, expected in zip(actual, original.run(picture()).values(), strict=True):
        assert array.dtype == ("f2" if suffix == ".anec" else "f4")
        np.testing.assert_array_equal(array, expected)


def test_a_program_from_apples_compiler(ane_run, shared):
    path = min((shared / "apple-programs").rglob("*conv*.hwx"))
    model, generator = ane.Model(path), np.random.default_rng(0)
    inputs = {t.name: generator.random(t.shape).astype(t.dtype) for t in model.inputs}
    outputs = model.run(inputs)
    assert_same(outputs, ane_run.infer(path, inputs).outputs)
    assert only(outputs).any()


@pytest.mark.parametrize(
    "recast",
    [
        *(lambda x, t=t: x.astype(t) for t in [">f4", "f2", ">f2", "f8", "g", "u1", ">i2", "i8"]),
        lambda x: x.astype(onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)),
        np.asfortranarray,
        lambda x: x[..., ::-1].copy()[..., ::-1],
        lambda x: np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
        lambda x: x[0],
        lambda x: x[None],
        np.ndarray.tolist,
    ],
)
def test_any_form_of_the_same_numbers(network, recast):
    model, x = ane.Model(network), np.floor(abs(picture()["x0"]) * 4)
    assert_same(model.run({"x0": recast(x)}), model.run({"x0": x}))


@pytest.mark.parametrize(
    ("inputs", "saying"),
    [
        ({}, "no array was given for input 'x0'"),
        ({"y": 1}, "no input 'y'; the inputs are 'x0'"),
        (picture(shape=(1, 8, 8, 3)), r"\[1, 8, 8, 3\], but input 'x0' takes \[1, 3, 8, 8\]"),
        ({"x0": np.zeros((1, 3, 8, 8), complex)}, "real numbers"),
        ({"x0": "cat.jpg"}, "real numbers"),
        ({"x0": None}, "real numbers"),
        ({"x0": [[1], [2, 3]]}, "not an array"),
        ({"x0": np.full((1, 3, 8, 8), 1e300)}, "beyond float32"),
    ],
)
def test_bad_inputs_are_refused(network, inputs, saying):
    with pytest.raises(ValueError, match=saying) as caught:
        ane.Model(network).run(inputs)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), ane.InputError)


@pytest.mark.parametrize("value", [0.5, -1, 256, np.nan])
def test_an_integer_input_gets_exactly_what_was_meant(value):
    g = GraphBuilder()
    model = opened(g.model(g.Cast(g.input_of(np.zeros(2, "u1")), to=onnx.TensorProto.FLOAT)))
    assert only(model.run({"x0": [7.0, 255.0]})).tolist() == [7, 255]
    with pytest.raises(ane.InputError, match="uint8, which cannot hold"):
        model.run({"x0": [7, value]})


def test_bad_files_are_refused(network, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.onnx"):
        ane.Model(tmp_path / "absent.onnx")
    with pytest.raises(IsADirectoryError):
        ane.Model(tmp_path)
    with pytest.raises(TypeError, match="ModelProto"):
        ane.Model(onnx.load(network))
    ane.Model(network).save(tmp_path / "whole.anep")
    for contents in [b"", network.read_bytes()[:99], (tmp_path / "whole.anep").read_bytes()[:999]]:
        (tmp_path / "bad").write_bytes(contents)
        with pytest.raises(ane.InputError, match="/bad: "):
            ane.Model(tmp_path / "bad")


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"weights": "int3"}, "one of 'fp16'"),
        ({"threads": -1}, "threads cannot be -1"),
        ({"priority": 1 << 64}, "priority cannot be"),
        ({"priority": -9}, "priority"),
        ({"device": "gpu"}, "no device 'gpu'"),
        ({"shapes": {"y": (1,)}}, "no input 'y'"),
        ({"shapes": {"x0": (1, 3, 9, 9)}}, "was given"),
        ({"state": {"x0": "y"}}, "no output 'y'"),
        ({"context": 64}, "--state is state="),
        ({"max_programs": 0}, "cannot be 0"),
    ],
)
def test_bad_options_are_refused(network, options, saying):
    with pytest.raises(ane.InputError, match=saying):
        ane.Model(network, **options)


def test_a_device_that_fails_is_an_os_error(network, tmp_path):
    with pytest.raises(OSError, match="accel9") as caught:
        ane.Model(network, device=tmp_path / "accel9")
    assert isinstance(caught.value, ane.DeviceError)


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"weights": "int8"}, ["--weights", "int8"]),
        ({"weights": "palette4"}, ["--weights", "palette4"]),
        ({"rescale": False}, ["--no-rescale"]),
        ({"attested_only": True}, ["--attested-only"]),
        ({"shapes": {"image": (2, 3, 64, 64)}}, ["--shape", "image=2x3x64x64"]),
        ({"calibration": {"image": np.full((2, 3, 64, 64), 6e4)}}, []),
    ],
)
@pytest.mark.filterwarnings("ignore::ane.ModelWarning")
def test_options_give_the_program_of_ane_compile(ane_run, ane_compile, tmp_path, options, flags):
    g = GraphBuilder()
    y = g.Conv(g.input(1, 3, 64, 64, name="image"), g.weights(16, 3, 3, 3), pads=[1] * 4)
    y = g.MaxPool(g.Relu(y), kernel_shape=[2, 2], strides=[2, 2])
    y = g.Conv(y, 1e-5 * g.weights(64, 16, 3, 3), pads=[1] * 4, strides=[2, 2])
    source = with_free_axes(g.model(g.Conv(g.Relu(y), 9e4 * g.weights(64, 64, 1, 1))), 0)
    samples = ane_run.input_options(options.get("calibration", {}), "--calibrate")
    ane_compile(source, *flags, *samples, "-o", tmp_path / "theirs.anep")
    opened(source, **options).save(tmp_path / "ours.anep")
    opened(source).save(tmp_path / "plain.anep")
    theirs, ours, plain = (tmp_path / f"{name}.anep" for name in ["theirs", "ours", "plain"])
    assert theirs.read_bytes() == ours.read_bytes() != plain.read_bytes()


def test_host_nodes_are_reported_or_refused(tmp_path):
    source = with_host_node()
    model = opened(source)
    assert_close(model.run(picture()), run_reference(source, picture()), 0.01)
    assert "NonZero" in [node.op for node in model.report.host_nodes]
    assert model.outputs[0].shape == (4, None)
    model.save(tmp_path / "model.anep")
    for each in [source.SerializeToString(), tmp_path / "model.anep"]:
        with pytest.raises(ane.InputError, match="host"):
            ane.Model(each, no_host=True)
    with pytest.warns(ane.ModelWarning, match="weights has no effect"):
        ane.Model(tmp_path / "model.anep", weights="int8")


def test_each_shape_is_compiled_once_and_the_latest_are_kept():
    source = any_size()
    model = opened(source, max_programs=2)
    assert model.inputs[0].shape == (None, 3, None, None)
    assert model.outputs[0].shape is None
    with pytest.raises(ane.InputError, match="shapes="):
        _ = model.report

    def report_for(size):
        inputs = picture(size, (2, 3, size, 7))
        assert_close(model.run(inputs), run_reference(source, inputs), 0.01)
        return model.report

    four, five = report_for(4), report_for(5)
    assert report_for(4) is four
    report_for(6)
    assert report_for(4) is four
    assert not five.from_cache
    assert report_for(5).from_cache


def test_an_input_that_decides_a_shape():
    g = GraphBuilder()
    source = g.model(g.Reshape(g.Relu(g.input(4, 6)), g.input_of(np.array([3, 8]), "shape")))
    model, shape = opened(source), np.zeros(2, int)
    for seed, shape[:] in enumerate([(3, 8), (2, 12), (3, 8)]):
        inputs = {**picture(seed, (4, 6)), "shape": shape}
        assert_close(model.run(inputs), run_reference(source, inputs), 0.01)
    later = opened(source)
    later.run({**picture(9, (4, 6)), "shape": shape})
    assert later.report.from_cache
    fixed = opened(source, constants={"shape": [12, 2]})
    assert only(fixed.run(g.inputs["x0"])).shape == (12, 2)


def test_overflows_are_warnings_from_the_callers_line():
    g = GraphBuilder()
    y = g.Conv(g.input(1, 3, 8, 8), np.ones((2, 3, 3, 3), "f4"), name="sum")
    model = opened(g.model(y))
    with pytest.warns(ane.PrecisionWarning) as caught:
        model.run(np.full((1, 3, 8, 8), 6e4))
    assert "overflowed in node 'sum'" in str(caught[0].message)
    assert "infinite or NaN" in str(caught[-1].message)
    assert {warning.filename for warning in caught} == {__file__}
    with pytest.warns(ane.PrecisionWarning) as caught:
        model.run(np.full((1, 3, 8, 8), np.nan, "f2"))
    assert "input 'x0' has a NaN" in str(caught[0].message)


def test_the_run_that_compiles_shows_the_warnings_of_compiling(network):
    model = opened(any_size(), cache=network / "not a directory")
    with pytest.warns(ane.ModelWarning, match="cache"):
        model.run(picture())
    assert only(model.run(picture())).shape == (1, 4, 6, 6)


def test_an_earlier_driver_is_a_warning(network):
    with pytest.warns(ane.ModelWarning, match="earlier"):
        model = ane.Model(network, device="mock:driver=blocking")
    assert_same(model.run(picture()), ane.Model(network).run(picture()))


def test_falling_back_to_the_mock_is_a_warning(network):
    *engines, mock = ane.devices()
    assert mock == ane.Device("mock", None)
    if usable := [engine.name for engine in engines if not engine.problem]:
        assert ane.Model(network, device="auto").device == usable[0]
        return
    with pytest.warns(ane.MockWarning, match="using the mock"):
        assert ane.Model(network, device="auto").device == "mock"


def test_saving_loses_nothing(network, tmp_path):
    model, before = ane.Model(network, cache=False), network.read_bytes()
    with pytest.raises(ane.InputError, match="the model itself"):
        model.save(network)
    with pytest.raises(FileNotFoundError, match=r"model\.anep"):
        model.save(tmp_path / "absent" / "model.anep")
    with pytest.raises(ane.InputError, match="host"):
        opened(with_host_node(), cache=False).save(tmp_path / "model.anec")
    assert list(tmp_path.iterdir()) == [network]
    assert network.read_bytes() == before


def test_closing_frees_threads_and_descriptors():
    def held():
        return [len(list(Path("/proc", str(os.getpid()), k).iterdir())) for k in ["task", "fd"]]

    models = [opened(with_host_node(), threads=1) for _ in range(4)]
    for model in models:
        model.run(picture())
    before = held()
    for model in models:
        model.close()
    assert all(now <= then - len(models) for now, then in zip(held(), before, strict=True))


def test_loading_a_program_interrupts_no_later_system_call(python, network, tmp_path):
    ane.Model(network).save(tmp_path / "model.anep")
    script = """if True:
        import ctypes, ane
        libc, model = ctypes.CDLL(None), ane.Model("model.anep")
        print(libc.epoll_wait(libc.epoll_create1(0), ctypes.create_string_buffer(64), 1, 200))
    """
    assert python(script) == "0"


def test_the_earlier_stacks_interface(network, tmp_path):
    path = tmp_path / "model.anec"
    ane.Model(network).save(path)
    model = ane.model(str(path), dev_id=0, lib_path="/usr/lib/libane_python.so")
    assert (model.src_count, model.dst_count) == (1, 2)
    assert model.src_nchw == ((1, 3, 8, 8, 8 * 64, 64),)
    assert model.dst_nchw == ((1, 5, 6, 6, 6 * 64, 64),) * 2
    x = picture()["x0"].astype("f2")
    expected = run_reference(network, {"x0": x.astype("f4")})
    actual = dict(zip(expected, ane.Model(path).predict([x]), strict=True))
    assert_close(actual, {name: array.astype("f2") for name, array in expected.items()}, 0.01)
    with pytest.raises(RuntimeError, match="list of 1 arrays, not 2"):
        model.predict([x, x])
    assert ane.model(path, 1).device == "mock"
    with pytest.raises(RuntimeError, match="no engine 63"):
        ane.model(path, 63)
