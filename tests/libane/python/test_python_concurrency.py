# SPDX-License-Identifier: MIT
"""Threads, event loops, signals and processes."""

import asyncio
import itertools
import linecache
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from python_models import (
    any_size,
    assert_same,
    only,
    picture,
    running_sum,
    with_free_axes,
    with_host_node,
)

import ane
from ane import _compiler, _waiting
from support.commands import HANG_SECONDS

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["one job", "host nodes"])
def model(request, network):
    return ane.Model(
        network if request.param == "one job" else with_host_node().SerializeToString()
    )


def test_threads_have_runs_in_flight_at_once(model, monkeypatch):
    inputs = [picture(seed) for seed in range(40)]
    expected = [model.run(each) for each in inputs]
    all_submitted, block = threading.Barrier(4, timeout=HANG_SECONDS), _waiting.Fence.block
    monkeypatch.setattr(_waiting.Fence, "block", lambda f: (all_submitted.wait(), block(f)))
    with ThreadPoolExecutor(4) as pool:
        for actual, wanted in zip(pool.map(model.run, inputs), expected, strict=True):
            assert_same(actual, wanted)


def test_threads_with_more_shapes_than_are_kept():
    model = ane.Model(any_size().SerializeToString(), max_programs=2)
    inputs = [picture(seed, (1, 3, 4 + seed % 5, 8)) for seed in range(40)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(model.run, inputs))
    for actual, each in zip(results, inputs, strict=True):
        assert_same(actual, model.run(each))


def test_threads_and_loops_take_turns_with_state():
    source, state = running_sum()
    model, x = ane.Model(source.SerializeToString(), state=state), np.ones((1, 4))

    def add(index):
        return -only(asyncio.run(model.run_async(x)) if index % 2 else model.run(x))[0, 0]

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(add, range(100))) == list(range(1, 101))


def test_many_runs_on_one_loop_start_no_thread(model):
    inputs = [picture(seed) for seed in range(100)]

    async def run_all():
        before = threading.active_count()
        results = await asyncio.gather(*map(model.run_async, inputs))
        assert threading.active_count() <= before
        return results

    for actual, each in zip(asyncio.run(run_all()), inputs, strict=True):
        assert_same(actual, model.run(each))


def test_cancelled_runs_leave_the_others_right(model):
    async def cancel_some():
        tasks = [asyncio.create_task(model.run_async(picture(seed))) for seed in range(60)]
        await asyncio.sleep(0)
        assert all(task.cancel() for task in tasks[::2])
        model.close()
        return await asyncio.gather(*tasks, return_exceptions=True)

    expected = [model.run(picture(seed)) for seed in range(1, 60, 2)]
    results = asyncio.run(cancel_some())
    assert all(isinstance(result, asyncio.CancelledError) for result in results[::2])
    for actual, wanted in zip(results[1::2], expected, strict=True):
        assert_same(actual, wanted)


def test_the_loop_serves_one_shape_while_another_compiles(monkeypatch):
    model = ane.Model(any_size().SerializeToString())
    expected = model.run(picture())
    served, compile_now = threading.Event(), _compiler.OnnxModel.compile

    def compile_later(*arguments):
        assert threading.current_thread() is not threading.main_thread()
        assert served.wait(HANG_SECONDS)
        return compile_now(*arguments)

    async def both():
        new = asyncio.create_task(model.run_async(picture(shape=(1, 3, 5, 5))))
        known = await model.run_async(picture())
        served.set()
        return known, await new

    monkeypatch.setattr(_compiler.OnnxModel, "compile", compile_later)
    known, new = asyncio.run(both())
    assert_same(known, expected)
    assert only(new).shape == (1, 4, 3, 3)


def test_ctrl_c_interrupts_a_wait(model, monkeypatch):
    def never_ends(_fence, timeout_ns=0):
        assert 0 <= timeout_ns < 1e9, "Python cannot handle a signal during the call"
        signal.raise_signal(signal.SIGINT)

    expected = model.run(picture())
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_waiting.Fence, "check", never_ends)
        model.run(picture(1))
    signal.signal(signal.SIGINT, handler)
    assert_same(model.run(picture()), expected)


def test_the_gil_is_released(python, network):
    # With this interval, the other thread runs only if this one lets go.
    script = """if True:
        import sys, threading, numpy, ane
        model, x = ane.Model(sys.argv[1]), numpy.zeros((1, 3, 8, 8), "f4")
        check, gate, ran = ane._waiting.Fence.check, threading.Event(), []
        def watched(fence, *timeout):
            gate.set()
            while not ran:
                check(fence)
            return check(fence, *timeout)
        ane._waiting.Fence.check = watched
        sys.setswitchinterval(2000)
        threading.Thread(target=lambda: gate.wait() and ran.append(1)).start()
        print(len(model.run(x)))
    """
    assert python(script, network) == "2"


def test_a_forked_child_must_open_its_own(python, tmp_path):
    onnx.save(with_host_node(), tmp_path / "model.onnx")
    script = """if True:
        import os, sys, warnings, numpy, ane
        warnings.simplefilter("ignore", DeprecationWarning)
        model, x = ane.Model("model.onnx"), numpy.ones((1, 3, 8, 8))
        expected = repr(model.run(x))
        if os.fork() == 0:
            try:
                model.run(x)
            except ane.Error as error:
                print(error)
            model = ane.Model("model.onnx")
            sys.exit(repr(model.run(x)) != expected)
        print(os.wait()[1], repr(model.run(x)) == expected)
    """
    refusal, outcome = python(script).splitlines()
    assert "before a fork" in refusal
    assert outcome == "0 True"


def test_the_interpreter_may_end_during_runs(python, network):
    script = """if True:
        import sys, threading, numpy, ane
        model, started = ane.Model(sys.argv[1]), threading.Semaphore(0)
        def serve():
            while model.run(numpy.ones((1, 3, 8, 8))):
                started.release()
        for _ in range(3):
            threading.Thread(target=serve, daemon=True).start()
        print(all(started.acquire() for _ in range(9)))
    """
    assert python(script, network) == "True"


def test_a_cancelled_compilation_leaves_a_later_runs_state_alone(monkeypatch):
    source, state = running_sum()
    model = ane.Model(with_free_axes(source, 0).SerializeToString(), state=state)
    began, may_end, compile_now = threading.Event(), threading.Event(), _compiler.OnnxModel.compile

    def held_back(*arguments):
        began.set()
        assert may_end.wait(HANG_SECONDS)
        return compile_now(*arguments)

    async def cancel_and_run():
        abandoned = asyncio.create_task(model.run_async({"x0": np.ones((7, 4))}))
        await asyncio.to_thread(began.wait, HANG_SECONDS)
        abandoned.cancel()
        await asyncio.wait([abandoned])
        await model.run_async({"x0": np.ones((1, 4))})
        may_end.set()

    monkeypatch.setattr(_compiler.OnnxModel, "compile", held_back)
    asyncio.run(cancel_and_run())  # It waits for the executor's threads.
    assert only(model.run({"x0": np.ones((1, 4))}))[0, 0] == -2


def test_ctrl_c_at_any_line_of_a_run_leaves_the_state_usable():
    source, state = running_sum()
    model, one = ane.Model(source.SerializeToString(), state=state), np.ones((1, 4))
    model.run(one)

    def interrupt_after(lines):
        def trace(frame, event, _):
            nonlocal lines
            # A signal is not handled between a `with` block and the release of its lock.
            text = linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0).lstrip()
            if event == "line" and not text.startswith("with ") and (lines := lines - 1) < 0:
                raise KeyboardInterrupt
            is_ours = frame.f_globals["__name__"].startswith("ane.")
            return trace if is_ours and frame.f_code.co_name != "__del__" else None

        return trace

    for lines in itertools.count():
        sys.settrace(interrupt_after(lines))
        try:
            model.run(0 * one)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        assert only(model.run(0 * one))[0, 0] == -1
    assert lines > 50
