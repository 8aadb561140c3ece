// SPDX-License-Identifier: MIT
#include "tests/compiler/phases/builder.hpp"

#include "compiler/target/cycles.hpp"
#include "compiler/target/task.hpp"

#include "tests/support/unit.hpp"

using namespace ane::test;
using namespace ane;
using target::Descriptor;

namespace {

constexpr uint32_t odd_stride = 0x110;

void assert_near(double actual, double expected) {
    if (std::abs(actual - expected) > 1e-9 * expected)
        fail_msg("%.12g is not %.12g", actual, expected);
}

void set_streams(Descriptor& task, int cores, uint32_t bytes) {
    ane_kernel_dma& dma = task.registers.kernel_dma = {.enable = 1};
    std::fill_n(dma.stream_enable, cores, 1);
    std::fill_n(dma.stream_bytes, cores, bytes);
}

/// A 1x1 convolution from L2 to L2, in work units of 16 rows and 8 columns.
Descriptor pointwise(uint32_t inputs, uint32_t outputs, uint32_t rows, uint32_t columns) {
    Descriptor task;
    ane_common& common = task.registers.common;
    common.in_channels = inputs;
    common.out_channels = outputs;
    common.in_height = common.out_height = common.tile_height = rows;
    common.in_width = common.out_width = columns;
    common.groups = common.kernel_height = common.kernel_width = 1;
    common.stride_x = common.stride_y = common.upsample_x = common.upsample_y = 1;
    common.cores_log2 = common.ocg_log2 = common.shape_max = 4;
    common.source_format[0] = common.result_format = ANE_FORMAT_FP16;
    task.registers.ne.kernel_format = ANE_FORMAT_FP16;
    task.registers.l2.source_row_stride[0] = task.registers.l2.result_row_stride = odd_stride;
    return task;
}

} // namespace

TEST(a_full_shape_runs_at_the_peak) {
    const target::Cost cost = target::cost(pointwise(256, 256, 32, 32));
    assert_near(cost.fill, 1);
    assert_near(cost.seconds,
                256.0 * 256 * 1024 / target::multiply_adds_per_second + target::seconds_per_task);
}

TEST(idle_cores_lanes_and_pixels_lower_the_fill) {
    assert_near(target::cost(pointwise(256, 33, 32, 32)).fill, 33.0 / 64);
    assert_near(target::cost(pointwise(256, 256, 17, 32)).fill, 17.0 / 32);
    Descriptor task = pointwise(256, 256, 32, 32);
    task.registers.common.cores_log2 = 2;
    assert_near(target::cost(task).fill, 0.25);
    task = pointwise(256, 256, 7, 7);
    task.registers.common.small_source = 1;
    assert_near(target::cost(task).fill, 49.0 / 64);
}

TEST(the_dma_engines_take_turns_and_overlap_the_arithmetic) {
    Descriptor task = pointwise(64, 64, 32, 32);
    set_streams(task, 16, 512);
    task.registers.source.enable = task.registers.result.enable = 1;
    task.registers.l2.source_type = ANE_L2_TYPE_STREAMED;
    const target::Cost cost = target::cost(task, 1e9);
    assert_int_equal(cost.dram_bytes(), 16 * 512 + 2 * 64 * 32 * 64);
    assert_near(cost.seconds, double(cost.dram_bytes()) / 1e9 + target::seconds_per_task);
    assert_near(target::cost(task, 1e15).seconds, cost.compute_seconds + target::seconds_per_task);
}

TEST(one_cores_stream_takes_as_long_as_sixteen) {
    Descriptor task = pointwise(64, 64, 32, 32);
    set_streams(task, 16, 4096);
    const target::Cost all = target::cost(task);
    set_streams(task, 1, 4096);
    assert_near(target::cost(task).dma_seconds, all.dma_seconds);
    assert_int_equal(16 * target::cost(task).kernel_bytes, all.kernel_bytes);
}

TEST(weights_beyond_kernel_memory_are_loaded_for_each_work_unit) {
    Descriptor task = pointwise(2048, 256, 32, 32);
    set_streams(task, 16, ANE_KERNEL_MEMORY_BYTES);
    assert_int_equal(target::cost(task).kernel_bytes, 1 << 20);
    set_streams(task, 16, 2 * ANE_KERNEL_MEMORY_BYTES);
    assert_int_equal(target::cost(task).kernel_bytes, 8 * (2 << 20));
    task.registers.common.groups = 2;
    assert_int_equal(target::cost(task).kernel_bytes, 2 << 20);
}

TEST(zeros_that_a_sparse_stream_leaves_out_take_no_cycles) {
    Descriptor task = pointwise(256, 256, 32, 32);
    constexpr uint32_t weights = 16 * 256;
    set_streams(task, 16, weights / 8 + 2 * weights / 4);
    const target::Cost dense = target::cost(task);
    task.registers.ne.sparse = 1;
    assert_near(target::cost(task).cycles.mac, dense.cycles.mac / 4);
    assert_int_equal(target::cost(task).multiply_adds, dense.multiply_adds);
}

TEST(rows_in_one_bank_are_read_in_turn) {
    assert_int_equal(target::bank_requests(16, 64), 1);
    assert_int_equal(target::bank_requests(16, 128), 2);
    assert_int_equal(target::bank_requests(1, 1024), 1);
    Descriptor task = pointwise(64, 64, 32, 32);
    const target::Cost spread = target::cost(task);
    task.registers.l2.source_row_stride[0] = 4096;
    const target::Cost colliding = target::cost(task);
    assert_near(spread.cycles.conflicts, 0);
    assert_near(colliding.cycles.l2, 16 * spread.cycles.l2);
    assert_true(colliding.seconds > spread.seconds);
}

TEST(a_transposed_result_collides_by_its_channel_stride) {
    Descriptor task = pointwise(64, 64, 1, 128);
    task.registers.common.ne_transpose_result = 1;
    task.registers.l2.result_channel_stride = 128 + 16;
    assert_near(target::cost(task).cycles.conflicts, 0);
    task.registers.l2.result_channel_stride = 128;
    assert_near(target::cost(task).cycles.conflicts, 64);
}

TEST(each_round_of_output_channels_reads_the_source_again) {
    assert_near(target::cost(pointwise(1024, 768, 32, 32)).cycles.l2,
                3 * target::cost(pointwise(1024, 256, 32, 32)).cycles.l2);
}

TEST(the_planar_engine_pads_narrow_rows) {
    const auto cycles = [](uint32_t columns) {
        Descriptor task = pointwise(64, 64, 4, columns);
        task.registers.common.task_type = ANE_TASK_TYPE_GAIN_OFFSET;
        return target::cost(task).cycles;
    };
    assert_near(cycles(1).planar, cycles(16).planar);
    assert_near(cycles(17).planar, 2 * cycles(16).planar);
    assert_near(cycles(16).mac, 0);
}

TEST(a_task_of_the_ir_costs_what_its_descriptor_will) {
    for (const int64_t side : {7, 14, 32}) {
        Builder b;
        const Shape kernel = {48, 40, 3, 3};
        const program::Program program =
            b.compile(b.add(Conv{}, {b.input({1, 40, side + 2, side + 2}), b.weights(kernel)}));
        const auto& job = std::get<program::EngineSegment>(program.entries[0].segments[0]);
        const target::Task task = {.work = target::Convolution{.rows = {3}, .columns = {3}},
                                   .sources = {{.sizes = {1, 1, 40, side + 2, side + 2}}},
                                   .result = {.sizes = {1, 1, 48, side, side}}};
        assert_near(target::compute_seconds(task),
                    target::cost(target::decode(job.tasks).at(0)).compute_seconds);
    }
}
