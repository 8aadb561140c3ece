// SPDX-License-Identifier: MIT
// Scheduling and allocation, judged by the descriptors that come out.
#include "tests/compiler/phases/builder.hpp"

#include "compiler/allocate/arena.hpp"
#include "compiler/schedule/l2_space.hpp"
#include "compiler/target/cost.hpp"

#include "tests/support/unit.hpp"

using namespace ane::test;
using namespace ane;

namespace {

const Shape too_large_for_l2 = {2048, 1024};

std::vector<target::DecodedTask> tasks_of(const program::Program& program) {
    return target::decode(std::get<program::EngineSegment>(program.entries[0].segments[0]).tasks);
}

/// No band of the result can be made before all of the source is there.
ValueId less_its_maximum(Builder& b, ValueId x) {
    return b.add(Binary{Binary::Kind::Sub}, {x, b.add(Reduce{Reduce::Kind::Max, {0, 1}}, {x})});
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
        x = less_its_maximum(b, b.add(Unary{Unary::Kind::Tanh}, {x}));
    const program::Program program = b.compile(x);
    assert_true(program.entries[0].buffers[0].role == program::Buffer::Role::Scratch);
    const int64_t tensor_bytes = element_count(too_large_for_l2) * 2;
    assert_in_range(program.entries[0].buffers[0].bytes, tensor_bytes, 2 * tensor_bytes);
    assert_int_equal(program.weights.size(), ANE_TABLE_BYTES);
}

TEST(a_reader_of_scratch_waits_for_its_writer) {
    Builder b;
    const auto tasks =
        tasks_of(b.compile(less_its_maximum(b, b.add(Unary{}, {b.input(too_large_for_l2)}))));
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

TEST(a_layer_whose_tiles_fill_l2_runs_before_another_result_waits_there) {
    Builder b;
    const ValueId waiting = b.add(Unary{Unary::Kind::Tanh}, {b.input({1, 128, 24, 128})});
    const ValueId wide = b.add(Conv{}, {b.input({1, 6000, 24, 128}), b.weights({1, 6000, 1, 1})});
    int64_t written = 0;
    for (const auto& task : tasks_of(b.compile(b.add(Binary{Binary::Kind::Mul}, {waiting, wide}))))
        written += target::cost(task).result_bytes;
    assert_int_equal(written, 128 * 24 * 128 * 2);
}

TEST(digits_are_the_axes_that_no_view_runs_across) {
    const target::View whole = {0, 0, {1, 1, 4, 6, 9}, {0, 0, 384, 64, 2}};
    const target::View odd_rows = {0, 384 + 64, {1, 1, 3, 3, 9}, {0, 0, 384, 128, 2}};
    const target::View all_rows = {0, 0, {1, 1, 1, 24, 9}, {0, 0, 0, 64, 2}};
    const schedule::Digits apart(std::array{whole, odd_rows});
    assert_int_equal(apart.count(), 3);
    assert_true(apart.box_of(odd_rows) == schedule::Box({{{0, 9}, {1, 6}, {1, 4}}}));
    const schedule::Digits merged(std::array{whole, all_rows});
    assert_int_equal(merged.count(), 2);
    assert_true(merged.box_of(whole) == merged.box_of(all_rows));
}

TEST(l2_is_shared_by_claims_that_do_not_meet) {
    using schedule::Claim;
    constexpr int64_t half = ANE_L2_BYTES / 2;
    schedule::L2Space space(8);
    const auto take = [&](std::vector<Claim> claims) { return space.take(claims).value_or(-1); };
    assert_int_equal(take({{{0, 2}, {0, 64}}, {{2, 4}, {0, half}}}), 0);
    assert_int_equal(take({{{0, 2}, {0, half}}, {{2, 4}, {half - 128, half}}}), 128);
    assert_int_equal(take({{{1, 5}, {0, half}}}), -1);
    assert_int_equal(take({{{4, 8}, {0, 2 * half}}}), 0);
    assert_true(space.widest_gap(0, {0, 0}) == schedule::Range({half + 128, 2 * half}));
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

TEST(the_arena_takes_a_gap_that_fits) {
    allocate::Arena arena;
    const int64_t first = arena.take(100);
    assert_int_equal(arena.take(50), 100);
    arena.release(first);
    assert_int_equal(arena.take(101), 150);
    assert_int_equal(arena.take(100), 0);
    for (const int64_t address : {0, 100})
        arena.release(address);
    assert_int_equal(arena.take(150), 0);
    assert_int_equal(arena.peak(), 251);
}
