# SPDX-License-Identifier: MIT
"""Programs that would hold the engine for over 20 ms run as several jobs, in one submit."""

import numpy as np
import pytest
from engine_checks import NETWORK

from support.graph_builder import GraphBuilder
from support.long_models import CHANNELS, job_milliseconds, slow_layer
from support.program_files import edit_manifest
from support.reference import assert_close, run_reference


def declared_input(g, *shape):
    """Too large to be worth filling."""
    return g.input_of(np.broadcast_to(np.float32(0), shape))


def convolutions(g, count, *shape):
    x = declared_input(g, *shape)
    for _ in range(count):
        x = g.Relu(g.Conv(x, g.weights(shape[1], shape[1], 3, 3), pads=[1, 1, 1, 1]))
    return x


def products(g):
    x = declared_input(g, 60000, 512)
    for _ in range(12):
        x = g.Relu(g.MatMul(x, g.weights(512, 512)))
    return x


def attention(g):
    x = declared_input(g, 1, 4096, 512)
    for _ in range(8):
        x = g.MatMul(g.Softmax(g.MatMul(x, g.Transpose(x, perm=[0, 2, 1]))), x)
    return x


LONG = {
    "layers in bands": lambda g: convolutions(g, 16, 1, 64, 360, 640),
    "one layer": lambda g: convolutions(g, 1, 1, 256, 1024, 1024),
    "a batch": lambda g: convolutions(g, 2, 64, 128, 112, 112),
    "products": products,
    "computed kernels": attention,
    "traffic alone": lambda g: g.Add(*(declared_input(g, 1, 64, 2048, 2048) for _ in "ab")),
}


@pytest.fixture
def jobs_of(ane_compile, ane_dump, tmp_path):
    def compiled(model, *options):
        ane_compile(model, "--no-host", "-o", tmp_path / "model.anep", *options)
        return job_milliseconds(ane_dump.json(tmp_path / "model.anep"))

    return compiled


@pytest.mark.parametrize("name", LONG)
def test_no_job_is_modelled_at_over_20_ms_and_few_are_much_shorter(jobs_of, name):
    g = GraphBuilder()
    jobs = jobs_of(g.model(LONG[name](g)))
    assert max(jobs) <= 20 < sum(jobs)
    assert len(jobs) <= sum(jobs) / 10 + 1


def test_a_program_just_under_the_limit_stays_one_job(jobs_of):
    g = GraphBuilder()
    (only,) = jobs_of(g.model(convolutions(g, 11, 1, 64, 360, 640)))
    assert 18 < only <= 20


def residual(g, x, count):
    """Small tensors, which L2 would hold, are alive at every place where a job could end."""
    total, early = x, g.Tanh(g.Slice(x, [0], [8], [1]))
    for _ in range(count):
        total = g.Add(total, g.Tanh(slow_layer(g, total)))
    return g.Concat(early, total, axis=1)


def test_tensors_cross_from_job_to_job(jobs_of, ane_run, tmp_path):
    """The mock lets no job read what another left in L2."""
    g = GraphBuilder(seed=1)
    model = g.model(residual(g, g.input(100, CHANNELS, 1, 1), 20))
    assert len(jobs_of(model)) >= 3
    program = tmp_path / "model.anep"
    result = ane_run.infer(program, g.inputs, "--repeat", 2)
    assert result.report["submits"] == 1
    assert_close(result.outputs, run_reference(model, g.inputs), NETWORK)

    for driver in ("blocking", "original"):
        old = ane_run.infer(program, g.inputs, "--device", f"mock:driver={driver}")
        assert old.output.tobytes() == result.output.tobytes()

    # So an earlier libane, which does not know the key, runs it too.
    edit_manifest(program, lambda manifest: manifest.replace(b"breaks", b"brakes"))
    assert ane_run.infer(program, g.inputs).output.tobytes() == result.output.tobytes()


def test_one_layer_is_cut_and_an_overflow_in_its_last_job_is_found(jobs_of, ane_run, tmp_path):
    g = GraphBuilder(seed=2)
    model = g.model(
        g.Conv(g.input(1200, CHANNELS, 1, 1), np.ones((1, CHANNELS, 7, 7), "f4"), pads=[3] * 4)
    )
    assert len(jobs_of(model)) == 2
    result = ane_run.infer(tmp_path / "model.anep", g.inputs)
    assert_close(result.outputs, run_reference(model, g.inputs), NETWORK)

    g.inputs["x0"][-1] = 60000
    done = ane_run(tmp_path / "model.anep", *ane_run.input_options(g.inputs), status=None)
    assert "of job 1" in done.stderr
