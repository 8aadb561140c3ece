# SPDX-License-Identifier: MIT
"""Compiled programs on disk."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from python_models import any_size, assert_same, picture

import ane
from support.reference import assert_close, run_reference

pytestmark = pytest.mark.filterwarnings("error")


def test_a_second_opening_compiles_nothing(network):
    first, second = ane.Model(network), ane.Model(network)
    assert (first.report.from_cache, second.report.from_cache) == (False, True)
    assert_same(second.run(picture()), first.run(picture()))
    assert not ane.Model(network, rescale=False).report.from_cache


@pytest.mark.parametrize("external", [False, True])
def test_changed_weights_are_compiled_again(network, external):
    def save(model):
        network.with_name("weights").unlink(missing_ok=True)
        options = {"location": "weights", "size_threshold": 0}
        onnx.save(model, network, save_as_external_data=external, **options)
        return network.read_bytes()

    before = save(onnx.load(network))
    ane.Model(network)
    changed = onnx.load(network)
    weights = changed.graph.initializer[0]
    weights.raw_data = (-np.frombuffer(weights.raw_data, "f4")).tobytes()
    assert (save(changed) == before) == external
    model = ane.Model(network)
    assert not model.report.from_cache
    assert_close(model.run(picture()), run_reference(network, picture()), 0.01)


def test_it_can_be_moved_or_turned_off(network, tmp_path):
    for cache, hits in [(False, [False, False]), (tmp_path / "elsewhere", [False, True])]:
        assert [ane.Model(network, cache=cache).report.from_cache for _ in hits] == hits
    assert not (tmp_path / "cache").exists()


def test_one_that_cannot_be_used_is_a_warning(network):
    with pytest.warns(ane.ModelWarning, match="cache"):
        model = ane.Model(network, cache=network / "cache")
    assert_close(model.run(picture()), run_reference(network, picture()), 0.01)


def test_several_processes_at_once(python, network):
    script = """if True:
        import sys, numpy, ane
        print([a.tolist() for a in ane.Model(sys.argv[1]).run(numpy.ones((3, 8, 8))).values()])
    """
    with ThreadPoolExecutor(4) as pool:
        printed = set(pool.map(python, [script] * 4, [network] * 4))
    model = ane.Model(network)
    assert model.report.from_cache
    assert printed == {str([a.tolist() for a in model.run(np.ones((3, 8, 8))).values()])}


def save_apart(model, path):
    path.with_name("weights").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)


def test_an_entry_does_not_admit_a_model_whose_data_cannot_be_found(network, monkeypatch):
    save_apart(onnx.load(network), network)
    ane.Model(network)
    monkeypatch.chdir(network.parent)
    with pytest.raises(ane.InputError, match="no folder to look in"):
        ane.Model(network.read_bytes())


def test_one_model_never_runs_two_sets_of_weights(tmp_path):
    path = tmp_path / "model.onnx"
    save_apart(any_size(), path)
    model = ane.Model(path)
    before = model.run(picture())
    with path.with_name("weights").open("ab") as weights:
        weights.write(b"changed")
    with pytest.raises(ane.InputError, match="weights has changed since"):
        model.run(picture(shape=(2, 3, 8, 8)))
    assert_same(model.run(picture()), before)


def test_a_stopped_holder_of_the_lock_delays_no_hit_and_lets_a_signal_in(python, network):
    script = """if True:
        import fcntl, os, signal, sys, ane
        ane.Model(sys.argv[1])
        with open(os.environ["ANE_CACHE_DIR"] + "/.lock", "r+") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            print(ane.Model(sys.argv[1]).report.from_cache)
            signal.signal(signal.SIGALRM, lambda *_: None)
            signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
            print(ane.Model(sys.argv[1], rescale=False).report.from_cache)
            signal.setitimer(signal.ITIMER_REAL, 0)
    """
    assert python(script, network).split() == ["True", "False"]
