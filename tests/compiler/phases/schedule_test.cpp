// SPDX-License-Identifier: MIT
// Scheduling and allocation, judged by the descriptors that come out.
#include "tests/compiler/phases/builder.hpp"

#include "compiler/allocate/arena.hpp"
#include "compiler/target/cost.hpp"

#include "tests/support/unit.hpp"

using namespace ane::test;
using namespace ane;

namespace {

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
    ValueId x = b.input({10, 32});
    for (int layer = 0; layer < 9; ++layer)
        x = b.add(Unary{Unary::Kind::Tanh}, {x});
    const program::Program program = b.compile(x);
    assert_true(program.entries[0].buffers[0].role == program::Buffer::Role::Scratch);
    assert_int_equal(program.entries[0].buffers[0].bytes, 2 * 10 * 64);
    assert_int_equal(program.weights.size(), ANE_TABLE_BYTES);
}

TEST(a_reader_of_scratch_waits_for_its_writer) {
    Builder b;
    const auto tasks =
        tasks_of(b.compile(b.add(Unary{Unary::Kind::Tanh}, {b.add(Unary{}, {b.input({4})})})));
    assert_int_equal(tasks[0].registers.source.dependency_mode[0], 0);
    assert_true(tasks[0].header.switch_ready && tasks[0].header.switch_enable);
    assert_int_equal(tasks[1].registers.source.dependency_mode[0], 1);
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
