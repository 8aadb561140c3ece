# SPDX-License-Identifier: MIT
"""Programs written to the earlier stack's <ane.h>, built against an installed copy."""

import errno
import struct

import numpy as np
import pytest
from legacy_support import Program, halves

from support.graph_builder import GraphBuilder
from support.paths import SHARED

# Without the data, one stand-in case reports why.
CASES = sorted(path.stem for path in SHARED.glob("apple-programs/cases/*.case")) or ["absent"]
TILES, SHAPES, SHAPE_BYTES = 0x28, 0xA8, 48


@pytest.fixture(scope="module")
def program(installed):
    return installed.compile_with_library("old_header", "cc", "-std=c99")


@pytest.fixture
def run(installed, program):
    def run_program(path, *how, ANE_DEVICE="mock", **options):
        return installed.run(program, path, *how, ANE_DEVICE=ANE_DEVICE, **options)

    return run_program


def only_line(done):
    (line,) = done.stderr.splitlines()
    return line


def test_nothing_comes_from_the_checkout(installed, program):
    installed.assert_stands_alone(program, installed.libraries / "libane.so")


@pytest.mark.parametrize("how", ["tiled", "padded", "mapped"])
def test_each_way_of_passing_tensors(run, network, how):
    done = run(network.path, how, given=network.given)
    network.assert_right(done.stdout)
    assert done.stderr == ""


def test_short_header(run, make_network):
    short = make_network("--short-header")
    short.assert_right(run(short.path, given=short.given).stdout)


@pytest.mark.parametrize("driver", ["blocking", "original"])
def test_an_earlier_driver_gives_the_same_bits_and_is_named(run, network, driver):
    done = run(network.path, given=network.given, ANE_DEVICE=f"mock:driver={driver}")
    assert done.stdout == run(network.path, given=network.given).stdout
    assert "driver" in only_line(done)


def test_without_an_engine_it_says_that_it_takes_the_mock(run, network):
    done = run(network.path, "weights", network.path, given=network.given, ANE_DEVICE="")
    network.assert_right(done.stdout)
    assert "using the mock device" in only_line(done)


def test_dev_id_counts_engines(run, network):
    node = {"shim": True, "ANE_SHIM_QUIET": 1, "ANE_DEVICE": "auto", "given": network.given}
    done = run(network.path, "engine", 0, **node)
    network.assert_right(done.stdout)
    assert done.stderr == ""
    for absent in [1, -1]:
        assert f"no engine {absent}" in only_line(
            run(network.path, "engine", absent, status=2, **node)
        )
    network.assert_right(run(network.path, "engine", 1, given=network.given).stdout)
    assert "ANE_DEVICE" in only_line(run(network.path, status=2, ANE_DEVICE="npu"))


def mixing(make_anec, seed):
    g = GraphBuilder(seed)
    x = g.input_of(np.random.default_rng(0).standard_normal((1, 16, 6, 6)).astype("f4"))
    weights = g.weights(16, 16, 1, 1)
    return make_anec(g, g.Conv(x, weights), options=["--no-rescale"]), weights[:, :, 0, 0]


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_loop_feeds_its_output_back(run, make_anec, count):
    once, matrix = mixing(make_anec, 1)
    wanted = np.linalg.matrix_power(matrix, count) @ once.inputs[0].reshape(16, -1)
    looped = Program(once.path, once.inputs, [wanted])
    looped.assert_right(run(once.path, "loop", count, given=once.given).stdout)


def test_weights_can_be_replaced_between_runs(run, make_anec):
    (first, _), (second, _) = mixing(make_anec, 1), mixing(make_anec, 2)
    second.assert_right(run(first.path, "weights", second.path, given=first.given).stdout)


def test_an_input_that_no_task_reads_still_has_its_channel(run, network, tmp_path):
    whole = bytearray(network.path.read_bytes())
    struct.pack_into("<I", whole, 0x20, 3)
    struct.pack_into("<I", whole, TILES + 4 * 8, 1)
    struct.pack_into("<6Q", whole, SHAPES + SHAPE_BYTES * 8, 1, 1, 1, 4, 64, 64)
    (tmp_path / "spare.anec").write_bytes(whole)
    network.assert_right(run(tmp_path / "spare.anec", given=network.given + bytes(8)).stdout)


def test_a_payload_may_have_padding_after_its_weights(run, network, apple_files, tmp_path):
    padded = apple_files.with_padding(network.path.read_bytes())
    assert len(padded) > network.path.stat().st_size
    (tmp_path / "padded.anec").write_bytes(padded)
    network.assert_right(run(tmp_path / "padded.anec", given=network.given).stdout)


@pytest.mark.parametrize("name", CASES)
def test_apples_programs_in_every_container(run, apple, apple_files, name, tmp_path):
    trial = apple(name)

    def output_of(contents, *how):
        (tmp_path / "apple.anec").write_bytes(contents)
        return run(tmp_path / "apple.anec", *how, given=halves(trial.inputs.values())).stdout

    whole = trial.anec()
    first = output_of(whole)
    assert trial.fault(np.frombuffer(first, np.float16)) is None
    rebound = apple_files.with_apples_bars(whole, trial)
    forks = apple_files.described_by_channel(apple_files.with_small_units(rebound, trial), trial)
    assert output_of(apple_files.with_short_header(rebound), "mapped") == first
    assert output_of(forks, "padded") == first


def test_the_unit_can_be_given(run, apple, apple_files, tmp_path):
    trial = apple("binary_add_1x64x8x8")
    path, given = tmp_path / "add.anec", halves(trial.inputs.values())
    path.write_bytes(apple_files.with_small_units(trial.anec(), trial))
    assert trial.fault(np.frombuffer(run(path, "unit", 9, given=given).stdout, "f2")) is None
    path.write_bytes(trial.anec())
    assert "units of 512" in only_line(run(path, "unit", 9, status=2))
    assert "tile shift of 40" in only_line(run(path, "unit", 40, status=2))


def test_bad_files_get_one_line(run, network, ane_compile, tmp_path):
    whole = network.path.read_bytes()
    g = GraphBuilder()
    ane_compile(g.model(g.Relu(g.input(1, 8, 4, 4))), "-o", tmp_path / "other")
    for contents, cause in [
        (b"", "empty"),
        (b"plain text", "not an .anec file"),
        (whole[:100], "truncated"),
        (whole[:-1], "truncated"),
        ((tmp_path / "other").read_bytes(), "--format anec"),
        (whole[:8] + bytes(4) + whole[12:], "tasks are refused"),
        (whole[:0x1000] + b"\xff" * 64 + whole[0x1040:], "tasks are refused"),
        (whole[:TILES] + bytes(4) + whole[TILES + 4 :], "channel 0"),
        (whole[: TILES + 16] + bytes(4) + whole[TILES + 20 :], "channel 4"),
    ]:
        (tmp_path / "bad.anec").write_bytes(contents)
        line = only_line(run(tmp_path / "bad.anec", status=2))
        assert "bad.anec" in line
        assert cause in line
    assert "absent.anec" in only_line(run(tmp_path / "absent.anec", status=2))


@pytest.mark.parametrize(("compiler", "standard"), [("cc", "-std=c99"), ("c++", "-std=c++11")])
def test_layouts_macros_and_refusals(installed, make_anec, compiler, standard):
    g = GraphBuilder()
    widening = make_anec(g, g.Conv(g.input(1, 3, 5, 7), g.weights(64, 3, 1, 1)))
    contract = installed.compile_with_library("old_contract", compiler, standard)
    for device in [{"ANE_DEVICE": "mock"}, {"shim": True, "ANE_SHIM_QUIET": 1}]:
        lines = installed.run(contract, widening.path, **device).stderr.splitlines()
        assert len([line for line in lines if line.startswith("libane: ane_")]) == 17


def test_a_forked_child_is_refused_by_the_mock_and_served_by_the_shim(installed, network):
    script = """
        import ctypes, os, sys
        library = ctypes.CDLL("libane.so")
        library.__ane_init.restype = ctypes.c_void_p
        nn = ctypes.c_void_p(library.__ane_init(sys.argv[1].encode(), 0))
        if os.fork() == 0:
            error = -library.ane_exec(nn)
            library.__ane_free(nn)
            os._exit(error)
        assert library.ane_exec(nn) == 0
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    done = installed.python(script, network.path, status=errno.ENODEV, ANE_DEVICE="mock")
    assert "libane-shim.so" in only_line(done)
    installed.python(script, network.path, shim=True)


def test_halves_round_as_numpy_does(installed):
    every = np.arange(1 << 16).astype(np.uint16).view(np.float16).astype(np.float32)
    finite = np.unique([*every[np.isfinite(every)], -65536, 65536]).astype(np.float32)
    ties = (finite[:-1] + finite[1:]) / 2
    beside = [np.nextafter(ties, np.float32(towards)) for towards in (-np.inf, np.inf)]
    values = np.concatenate([every, ties, *beside, np.float32([1e-40, 1e-10, 1e10])])
    converter = installed.compile_with_library("old_halves", "cc", "-std=c99")
    got = np.frombuffer(installed.run(converter, given=values.tobytes()).stdout, "f2,f4")
    with np.errstate(all="ignore"):
        wanted = values.astype(np.float16)
    numbers = ~np.isnan(values)
    assert np.isnan(got["f0"][~numbers]).all()
    assert np.array_equal(got["f0"][numbers].view("u2"), wanted[numbers].view("u2"))
    assert np.array_equal(got["f1"], wanted.astype(np.float32), equal_nan=True)


# Calls the library as the earlier Python module does.
THROUGH_CTYPES = """
    import ctypes, sys
    library, path, *sizes = sys.argv[1:]
    library = ctypes.CDLL(library)
    library.pyane_init.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(library.pyane_init(path.encode(), 0) or sys.exit(2))
    inputs = [sys.stdin.buffer.read(int(size)) for size in sizes[:2]]
    outputs = [ctypes.create_string_buffer(int(size)) for size in sizes[2:]]
    assert library.pyane_send(handle, *inputs, *[b""] * 30) == 0
    assert library.pyane_exec(handle) == 0
    assert library.pyane_read(handle, *outputs, *[b""] * 30) == 0
    assert library.pyane_free(handle) == 0
    sys.stdout.buffer.write(b"".join(output.raw for output in outputs))
"""


def test_the_library_of_the_earlier_python_module(installed, network):
    sizes = [2 * array.size for array in network.inputs + network.outputs]
    arguments = THROUGH_CTYPES, installed.python_library, network.path, *sizes
    network.assert_right(installed.python(*arguments, given=network.given).stdout)


def test_that_module_is_kept_from_overrunning_its_arrays(installed, apple, apple_files, tmp_path):
    trial = apple("conv_known_k1_c64_n128_s16_st2_g1_bias1_same")
    whole = apple_files.described_by_channel(
        apple_files.with_apples_bars(trial.anec(), trial), trial
    )
    (tmp_path / "m.anec").write_bytes(whole)
    arguments = THROUGH_CTYPES, installed.python_library, tmp_path / "m.anec"
    assert "wrong shapes" in only_line(installed.python(*arguments, status=2, ANE_DEVICE="mock"))
