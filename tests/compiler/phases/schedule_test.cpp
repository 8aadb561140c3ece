// SPDX-License-Identifier: MIT
// Scheduling and allocation, judged by the descriptors that come out.
#include "tests/compiler/phases/builder.hpp"

#include "compiler/allocate/arena.hpp"
#include "compiler/target/cost.hpp"

#include "tests/support/unit.hpp"

using namespace ane::test;
using namespace ane;

namespace {

const Shape too_large_for_l2 = {1024, 1024};

std::vector<target::DecodedTask> tasks_of(const program::Program& program) {
    return target::decode(std::get<program::EngineSegment>(program.entries[0].segments[0]).tasks);
}

} // namespace

TEST(output_channels_are_split_to_fit_kernel_memory) {
    Builder b;
    const auto tasks =
        tasks_of(b.compile(b.add(Conv{}, {b.input({1, 512, 3, 3}), b.weights({150, 512, 3, 3})})));
    uint32_t channels = 0;
    for (const target::DecodedTask& task : tasks) {
        assert_int_equal(task.registers.result.base, channels * ANE_DMA_ALIGNMENT);
        channels += task.registers.common.out_channels;
        for (const uint32_t bytes : task.registers.kernel_dma.stream_bytes)
            assert_in_range(bytes, 1, ANE_KERNEL_MEMORY_BYTES);
    }
    assert_int_equal(tasks.size(), 3);
    assert_int_equal(channels, 150);
}

// The shape of one of Apple's programs, whose tile height is 240.
TEST(rows_are_tiled_to_fit_l2) {
    Builder b;
    const auto tasks = tasks_of(
        b.compile(b.add(Conv{}, {b.input({1, 256, 375, 16}), b.weights({256, 256, 1, 1})})));
    assert_int_equal(tasks.size(), 1);
    assert_in_range(tasks[0].registers.common.tile_height, 232, 240);
    assert_int_equal(tasks[0].registers.common.tile_height % 8, 0);
    assert_in_range(target::cost(tasks[0]).l2_bytes, 1, ANE_L2_BYTES);
}

TEST(a_batch_shares_one_copy_of_its_weights) {
    const auto compile = [](int64_t batch) {
        Builder b;
        return b.compile(b.add(Conv{}, {b.input({batch, 8, 4, 4}), b.weights({32, 8, 3, 3})}));
    };
    assert_int_equal(tasks_of(compile(3)).size(), 3);
    assert_true(compile(3).weights == compile(1).weights);
}

TEST(a_broadcast_source_is_copied_to_l2_first) {
    Builder b;
    const ValueId y = b.add(Binary{Binary::Kind::Mul}, {b.input({8, 1, 4}), b.input({8, 5, 4})});
    assert_text(
        b.after("schedule", y, "l2|="),
        "b3: l2 128 bytes\n"
        "b3+0[1 1 8:16 1 4:2] = copy b0+0[1 1 8:64 1 4:2] tile=1\n"
        "b2+0[1 1 8:320 5:64 4:2] = mul b1+0[1 1 8:320 5:64 4:2] b3+0[1 1 8:16 1 4:2] tile=5\n");
}

TEST(scratch_is_reused_along_a_chain) {
    Builder b;
    ValueId x = b.input(too_large_for_l2);
    for (int layer = 0; layer < 9; ++layer)
        x = b.add(Unary{Unary::Kind::Tanh}, {x});
    const program::Program program = b.compile(x);
    assert_true(program.entries[0].buffers[0].role == program::Buffer::Role::Scratch);
    assert_int_equal(program.entries[0].buffers[0].bytes, 2 * element_count(too_large_for_l2) * 2);
    assert_int_equal(program.weights.size(), ANE_TABLE_BYTES);
}

TEST(a_reader_of_scratch_waits_for_its_writer) {
    Builder b;
    const auto tasks = tasks_of(
        b.compile(b.add(Unary{Unary::Kind::Tanh}, {b.add(Unary{}, {b.input(too_large_for_l2)})})));
    assert_int_equal(tasks[0].registers.source.dependency_mode[0], 0);
    assert_true(tasks[0].header.switch_ready && tasks[0].header.switch_enable);
    assert_int_equal(tasks[1].registers.source.dependency_mode[0], 1);
}

TEST(a_temporary_that_fits_never_reaches_dram) {
    Builder b;
    const auto tasks = tasks_of(
        b.compile(b.add(Unary{Unary::Kind::Tanh}, {b.add(Unary{}, {b.input({4, 6, 9})})})));
    assert_int_equal(target::cost(tasks[0]).result_bytes, 0);
    assert_int_equal(target::cost(tasks[1]).source_bytes, 0);
    const ane_l2& reader = tasks[1].registers.l2;
    assert_int_equal(reader.source_base[0], tasks[0].registers.l2.result_base);
    assert_true(reader.source_row_stride[0] >= 4 * reader.source_channel_stride[0]);
}

TEST(passes_over_output_channels_load_their_source_once) {
    Builder b;
    const auto tasks =
        tasks_of(b.compile(b.add(Conv{}, {b.input({1, 512, 3, 3}), b.weights({150, 512, 3, 3})})));
    assert_int_equal(tasks[0].registers.l2.source_type, ANE_L2_TYPE_KEPT);
    assert_int_equal(target::cost(tasks[1]).source_bytes + target::cost(tasks[2]).source_bytes, 0);
}

TEST(a_temporary_stays_in_dram_if_it_would_crowd_out_a_tile) {
    const auto writes_dram = [](int64_t channels) {
        Builder b;
        const ValueId waiting = b.add(Unary{Unary::Kind::Tanh}, {b.input({1, 128, 24, 128})});
        const ValueId wide =
            b.add(Conv{}, {b.input({1, channels, 24, 128}), b.weights({1, channels, 1, 1})});
        const auto tasks = tasks_of(b.compile(b.add(Binary{Binary::Kind::Mul}, {waiting, wide})));
        return tasks[0].registers.result.enable != 0;
    };
    assert_false(writes_dram(100));
    assert_true(writes_dram(6000));
}

TEST(weights_for_one_work_unit_may_exceed_kernel_memory) {
    const auto passes = [](int64_t pixels) {
        Builder b;
        return tasks_of(b.compile(b.add(
                            Conv{}, {b.input({1, 768, 1, pixels}), b.weights({768, 768, 1, 1})})))
            .size();
    };
    assert_int_equal(passes(1), 1);
    assert_int_equal(passes(200), 2);
}

TEST(a_computed_kernel_waits_for_its_copy) {
    Builder b;
    const auto tasks = tasks_of(b.compile(b.add(MatMul{}, {b.input({128, 8}), b.input({8, 40})})));
    assert_int_equal(tasks.size(), 3);
    assert_int_equal(tasks[0].registers.result.interleave, 4);
    for (const size_t pass : {1, 2}) {
        assert_true(tasks[pass].header.has_dependency && tasks[pass].header.dependency == 0);
        assert_int_equal(tasks[pass].registers.kernel_dma.stream_base[1], (pass - 1) * 1024 + 64);
    }
}

TEST(the_arena_takes_the_first_gap_that_fits) {
    allocate::Arena arena;
    const int64_t first = arena.take(100);
    assert_int_equal(arena.take(50), 100);
    arena.release(first);
    assert_int_equal(arena.take(101), 150);
    assert_int_equal(arena.take(100), 0);
    assert_int_equal(arena.peak(), 251);
}
