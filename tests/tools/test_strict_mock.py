# SPDX-License-Identifier: MIT
"""What the mock refuses or reports reaches the user of ane-run, with the task and the field."""

import json
import subprocess
import sys

import numpy as np
import pytest

from support.graph_builder import GraphBuilder

CHAIN = "chain_pair_mm_bias_relu_d256_s64"  # Cores to cores, through L2.
DEPENDENT = "encoder_conv_idx_c1024_n1024_k1x9_s1_g1024_bias1_same_wmaj"
PAD = "encoder_conv_pad_c8_n8_k1x1_s1_g8_bias0_p0010_f4"  # Through DRAM.
PRODUCT = "rrmm_r3rr_m32_k64_n32_tx0_ty1_b1"  # Task 0 writes the kernel of task 2.
SOFTMAX = "norm_softmax_a1_1x512x1x1"
SPLIT = "conv_probe_k3_c256_n256_s32_st2_g1_bias1_valid"

# The header's word or the register's address, the lowest bit and the width.
FIELDS = {
    "header.skip": (6, 9, 1),
    "header.switch_enable": (6, 12, 4),  # With switch_ready.
    "header.dependency": (10, 0, 16),
    "common.in_width": (0x0, 0, 15),
    "common.in_depth": (0x4, 0, 15),
    "common.source_format[1]": (0x8, 2, 2),
    "ne.kernel_format": (0xC800, 0, 2),
    "common.tile_height": (0x28, 0, 15),
    "common.power_category": (0x3C, 0, 4),
    "source.dependency_mode[0]": (0x13800, 18, 2),
    "l2.source_dependent": (0x4804, 2, 2),
    "l2.source_after_ne_source": (0x4804, 4, 2),  # With source_after_ne_result.
    "l2.source_after_ne_result": (0x4804, 5, 1),
    "l2.source_after_pe_result": (0x4804, 22, 1),
    "l2.source_base[0]": (0x4808, 0, 21),
    "l2.source_channel_stride[0]": (0x480C, 0, 21),
    "l2.result_base": (0x4834, 0, 21),
    "result.base": (0x17804, 0, 32),
    "result.bypass_end_of_write": (0x17800, 27, 1),
    "kernel_dma.stream_bytes[0]": (0x1F888, 0, 32),
}
ANEC_HEADER_BYTES = 0x1000


@pytest.fixture(scope="module")
def programs(shared, tmp_path_factory):
    folder, apple = tmp_path_factory.mktemp("apple"), shared / "apple-programs"
    names = (CHAIN, DEPENDENT, PAD, PRODUCT, SOFTMAX, SPLIT)
    cases = [apple / f"cases/{name}.case" for name in names]
    subprocess.run([sys.executable, apple / "check.py", "--export", folder, *cases], check=True)
    return folder


@pytest.fixture
def changed(programs, ane_dump, tmp_path):
    """Makes a copy of one of Apple's programs in which one task has another value in one field."""

    def change(name, task, field, value):
        original = programs / f"{name}.anec"
        place = ane_dump.json(original)["entries"][0]["segments"][0]["tasks"][task]
        contents = bytearray(original.read_bytes())
        words = np.frombuffer(
            contents, "<u4", place["bytes"] // 4, ANEC_HEADER_BYTES + place["offset"]
        )
        where, low, width = FIELDS[field]
        index = where if field.startswith("header.") else index_of_register(words, where)
        word = int(words[index]) & ~((1 << width) - 1 << low) | value << low
        assert word != words[index]
        words[index] = word
        (tmp_path / "changed.anec").write_bytes(contents)
        return tmp_path / "changed.anec"

    return change


def index_of_register(words, address):
    at = 10 + (int(words[6]) >> 24 & 1)
    while True:
        last, first = divmod(int(words[at]), 1 << 26)
        if first <= address <= first + 4 * last:
            return at + 1 + (address - first) // 4
        at += last + 2


@pytest.mark.parametrize(
    ("name", "task", "field", "value", "message"),
    [
        (PAD, 1, "source.dependency_mode[0]", 0, "task 1: source 1 reads DRAM"),
        (PAD, 0, "header.switch_enable", 0, "task 1: source 1 reads DRAM"),
        (PAD, 1, "l2.source_after_ne_source", 0, "task 1: source 1 overwrites L2"),
        (PRODUCT, 2, "header.dependency", 1, "task 2: a coefficient stream reads DRAM"),
        (CHAIN, 1, "l2.source_after_ne_result", 0, "task 1: source 1 reads L2"),
        (SOFTMAX, 2, "l2.source_after_pe_result", 0, "task 2: source 1 reads L2"),
        (DEPENDENT, 1, "l2.source_dependent", 2, "task 1: l2.source_dependent is 2"),
        (CHAIN, 1, "l2.source_base[0]", 0x100000, "task 1: source 1 reads L2 at 0x100000"),
        (PAD, 0, "l2.source_channel_stride[0]", 0x100, "task 0: l2.source_channel_stride[0] is"),
        (PAD, 0, "l2.result_base", 0, "task 0: the tile buffer of source 1"),
        (PAD, 1, "l2.source_base[0]", 0x1F0000, "task 1: the tile buffer of source 1"),
        (SPLIT, 0, "kernel_dma.stream_bytes[0]", 0x10040, "task 0: kernel_dma.stream_bytes[0] is"),
        (SOFTMAX, 3, "common.tile_height", 0, "task 3: common.tile_height is 0"),
        (CHAIN, 0, "common.source_format[1]", 1, "task 0: common.source_format[1] is 1"),
        (CHAIN, 0, "ne.kernel_format", 3, "task 0: ne.kernel_format is 3"),
        (SOFTMAX, 4, "common.power_category", 9, "task 4: common.power_category is 9"),
    ],
)
def test_the_mock_names_the_task_and_the_field(ane_run, changed, name, task, field, value, message):
    ane_run.refuses(changed(name, task, field, value), saying=[message, field], status=1)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("common.in_width", 0),
        ("common.in_depth", 0),
        ("header.skip", 1),
        ("result.bypass_end_of_write", 1),
    ],
)
def test_so_does_the_validator_where_it_comes_first(ane_run, changed, field, value):
    ane_run.refuses(changed(PAD, 1, field, value), saying=["driver refused", "task 1: ", field])


def test_a_transfer_past_its_buffer_is_refused(ane_run, changed):
    program = changed(PAD, 1, "result.base", 0x10000)
    ane_run.refuses(program, saying=["task 1: ", "result addresses reach", "BAR 4"])


def test_a_consumer_without_its_dependent_bits_is_refused(ane_run, changed):
    program = changed(DEPENDENT, 1, "l2.source_dependent", 0)
    ane_run.refuses(program, saying=["task 1: ", "l2.source_after_ne_result is 0"], status=1)


def overflow_warnings(report):
    return [text for text in report["warnings"] if "accumulator overflowed" in text]


@pytest.mark.parametrize("jobs", [1, 2])
def test_every_overflow_is_reported_though_the_output_is_finite(
    ane_run, ane_compile, ane_dump, tmp_path, jobs
):
    g = GraphBuilder()
    ones = np.ones((8, 8, 1, 1), np.float32)
    x = g.Relu(g.Conv(g.input(1, 8, 4, 4, name="x"), ones, name="small"))
    if jobs == 2:
        x = g.Gather(x, g.input_of(np.array([3, 0, 2]), "columns"), axis=3)
    large = g.Relu(g.Conv(x, -ones, name="large"))
    later = g.Relu(g.Conv(g.Add(large, x), -ones, name="later"))
    program = tmp_path / "model.anep"
    ane_compile(g.model(later), "-o", program, "--no-rescale")

    def run(value):
        inputs = g.inputs | {"x": np.full((1, 8, 4, 4), value, np.float32)}
        done = ane_run(program, *ane_run.input_options(inputs), "-o", tmp_path / "out", "--json")
        return json.loads(done.stdout), done.stderr

    assert overflow_warnings(run(500)[0]) == []
    report, stderr = run(600)
    assert np.isfinite(np.load(report["outputs"][0]["file"])).all()
    segment = ane_dump.json(program)["entries"][0]["segments"][-1]
    layers = [task["layer"] for task in segment["tasks"]]
    for warning, node in zip(overflow_warnings(report), ["large", "later"], strict=True):
        job = " of job 1" if jobs == 2 else ""
        assert f"task {layers.index(node)}{job} (node '{node}')" in warning
        assert warning in stderr
    assert [each["node"] for each in report["overflows"]] == ["large", "later"]


def test_an_overflow_in_a_foreign_program_names_its_task(ane_run, shared):
    inputs = {"image": np.full((1, 3, 1, 1), 6000)}
    result = ane_run.infer(shared / "apple-programs/hwx/conv.hwx", inputs)
    assert np.isposinf(result.output).all()
    (warning,) = overflow_warnings(result.report)
    assert "in task 0: " in warning
