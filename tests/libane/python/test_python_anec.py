# SPDX-License-Identifier: MIT
"""Each variation of an .anec file means the same to ane-run and to ane.model()."""

import importlib
import struct

import numpy as np
import pytest

import ane
from support.graph_builder import GraphBuilder
from support.paths import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:.*calls an input")


@pytest.fixture(scope="module")
def modules(shared):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(shared / "apple-programs")
        patch.syspath_prepend(ROOT / "tests/compiler/program")
        return importlib.import_module("check"), importlib.import_module("apple_files")


@pytest.mark.parametrize("variation", ["outputs first", "padded", "by channel", "all at once"])
@pytest.mark.parametrize(
    "name",
    [
        "conv_known_k1_c64_n128_s16_st2_g1_bias1_same",
        "layout_concat_ax2_1x375x512x2",
        "reduce_probe_mean_ax1_1x512x1x1",
    ],
)
def test_apples_programs(ane_run, shared, modules, tmp_path, name, variation):
    check, files = modules
    trial = check.Trial(shared / f"apple-programs/cases/{name}.case")
    plain = files.with_apples_bars(trial.anec(), trial)
    small = files.with_small_units(files.with_padding(plain), trial)
    contents = {
        "outputs first": plain,
        "padded": files.with_padding(plain),
        "by channel": files.described_by_channel(plain, trial),
        "all at once": files.with_short_header(files.described_by_channel(small, trial)),
    }[variation]
    assert (contents == plain) == (variation == "outputs first")
    path = tmp_path / "m.anec"
    path.write_bytes(contents)

    output, *inputs = map(tuple, trial.surfaces())
    arrays = [x.reshape(row[:4]) for x, row in zip(trial.inputs.values(), inputs, strict=True)]
    model = ane.model(str(path))
    assert (model.src_nchw, model.dst_nchw) == (tuple(inputs), (output,))
    (got,) = model.predict(arrays)
    assert got.shape == output[:4]
    assert trial.fault(got) is None
    assert np.array_equal(ane_run.infer(path, dict(enumerate(arrays))).output, got)


def test_tensors_of_one_shape_keep_their_own_strides(tmp_path):
    """The task is made to write channel 5, with rows of 64 bytes."""
    g = GraphBuilder()
    path = tmp_path / "m.anec"
    ane.Model(g.model(g.Relu(g.input(1, 1, 4, 8))).SerializeToString()).save(path)
    whole = bytearray(path.read_bytes())
    (bars,) = struct.unpack_from("<I", whole, 0x1020)
    assert (bars & 31, bars >> 12 & 31) == (5, 4)
    struct.pack_into("<I", whole, 0x1020, bars ^ 1 ^ 1 << 12)
    spread, close = (1, 1, 4, 8, 512, 128), (1, 1, 4, 8, 256, 64)
    for rows in [spread + close, close + spread]:
        struct.pack_into("<12Q", whole, 0xA8 + 4 * 48, *rows)
        model = ane.Model(bytes(whole))
        assert (model.src_nchw, model.dst_nchw) == ((spread,), (close,))
