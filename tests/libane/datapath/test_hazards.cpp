// SPDX-License-Identifier: MIT
// What one task may assume of another. Each case starts from a job that runs, and breaks one thing.
#include "tests/libane/datapath/layer.hpp"

#include "tests/support/unit.hpp"

using namespace rig;

namespace {

enum Engine { ne, pe };

constexpr Dims dims{1, 2, 2, 8};
constexpr uint32_t scratch = ANE_BAR_SCRATCH;
constexpr uint32_t here = 0, there = 0x1000, elsewhere = 0x2000;
const Bits ones(dims.size(), one);

/// Starts a copy that waits for nothing.
void start(Rig& rig, Engine engine, Dims shape = dims) {
    if (engine == ne)
        rig.start_copy(shape);
    else
        rig.start_planar(shape, ANE_TASK_TYPE_UNARY);
    rig.l2.source_after_ne_result = rig.l2.source_after_pe_result = 0;
}

void copy_within_l2(Rig& rig, Engine engine, uint32_t from, uint32_t to) {
    start(rig, engine);
    rig.source_in_l2(0, dims, from);
    rig.result_in_l2(dims, to);
}

/// Starts a copy from DRAM, through a tile buffer at `buffer`.
void load(Rig& rig, Engine engine, uint32_t buffer, uint32_t to) {
    start(rig, engine);
    rig.give_source(0, dims, ones);
    rig.source_in_l2(0, dims, buffer);
    rig.result_in_l2(dims, to);
}

uint32_t& after_result(Rig& rig, Engine engine) {
    return engine == ne ? rig.l2.source_after_ne_result : rig.l2.source_after_pe_result;
}

/// The task faults with `message`, and runs once `field` is `cure`. A fault leaves no trace.
void assert_needs(Rig& rig, uint32_t& field, uint32_t cure, const std::string& message) {
    unit::assert_contains(rig.fault(), message);
    field = cure;
    assert_string_equal(rig.fault().c_str(), "");
}

/// Starts a copy of `rows` rows to the scratch buffer, `stride` apart.
void write_scratch(Rig& rig, uint32_t base, uint32_t rows = 1, uint32_t stride = 64) {
    const Dims shape{1, 1, rows, 32};
    rig.memory.buffers[scratch].resize(0x1000);
    rig.start_copy(shape);
    rig.give_source(0, shape, Bits(shape.size(), one));
    rig.expect_result(shape);
    rig.header.result_bar = scratch;
    rig.result.base = base;
    rig.result.row_stride = stride;
}

/// Starts an addition whose source `index` is one row of the scratch buffer.
void read_scratch(Rig& rig, uint32_t base, unsigned index = 0) {
    const Dims shape{1, 1, 1, 32};
    rig.start_planar(shape, ANE_TASK_TYPE_BINARY);
    for (const unsigned i : {0, 1})
        rig.give_source(i, shape, Bits(shape.size(), one));
    rig.expect_result(shape);
    rig.header.source_bar[index] = scratch;
    rig.source.base[index] = base;
}

/// Starts a convolution whose kernel is the first row of the scratch buffer, from task `writer`.
void use_computed_kernel(Rig& rig, uint32_t writer) {
    const Layer layer{.in = {1, 32, 1, 1}, .source = Bits(32, one), .weights = Bits(32)};
    layer.set_up(rig);
    rig.header.kernel_bar[0] = scratch;
    rig.header.has_dependency = rig.ne.computed_kernel = 1;
    rig.header.dependency = writer;
}

} // namespace

TEST(a_read_of_dram_that_the_job_wrote_is_declared_beside_the_enable) {
    for (const unsigned index : {0, 1}) {
        Rig rig;
        write_scratch(rig, 0x40);
        rig.run();
        read_scratch(rig, 0x40, index);
        rig.source.dependency_mode[1] = 1;
        assert_needs(rig, rig.source.dependency_mode[0], 1,
                     "source " + std::to_string(index + 1) +
                         " reads DRAM at 0xc000040, which task 0 wrote, but "
                         "source.dependency_mode[0] is 0");
    }
}

TEST(only_the_first_reader_of_each_writer_need_declare_it) {
    Rig rig;
    for (const uint32_t base : {0, 0x40}) {
        write_scratch(rig, base);
        rig.run();
    }
    read_scratch(rig, 0x40);
    rig.source.dependency_mode[0] = 1;
    rig.run();
    read_scratch(rig, 0x40);
    rig.run();
    read_scratch(rig, 0);
    assert_needs(rig, rig.source.dependency_mode[0], 1, "task 0 wrote");
}

TEST(dram_is_tracked_by_address_and_within_one_job) {
    Rig rig;
    write_scratch(rig, 0, 2, 0x80);
    rig.run();
    read_scratch(rig, 0x40); // Between the rows.
    rig.run();
    read_scratch(rig, 0);
    rig.header.source_bar[0] = 9;
    rig.bars[9] = rig.bars[scratch] + 0x80;
    unit::assert_contains(rig.fault(), "task 0 wrote");
    rig.datapath.enter_job();
    rig.run();
}

TEST(a_writer_of_dram_that_is_read_has_the_switch_flags) {
    Rig rig;
    write_scratch(rig, 0);
    rig.header.switch_enable = rig.header.switch_ready = 0;
    rig.run();
    read_scratch(rig, 0);
    rig.source.dependency_mode[0] = 1;
    unit::assert_contains(rig.fault(), "task 0 wrote, but that task's header.switch_enable is 0");
    use_computed_kernel(rig, 0);
    unit::assert_contains(rig.fault(), "task 0 wrote, but that task's header.switch_enable is 0");
}

TEST(a_computed_kernel_waits_for_its_writer) {
    Rig rig;
    for (const uint32_t base : {0x40, 0, 0x80}) {
        write_scratch(rig, base);
        rig.run();
    }
    rig.fill_l2(dims, ones, here);
    use_computed_kernel(rig, 1);
    assert_same(rig.results(), {reference::bits_of(32)});

    rig.header.has_dependency = 0;
    assert_needs(rig, rig.header.has_dependency, 1, "task 1 wrote, but header.has_dependency is 0");
    rig.ne.computed_kernel = 0;
    assert_needs(rig, rig.ne.computed_kernel, 1, "ne.computed_kernel is 0");
    for (const uint32_t wrong : {0, 3}) {
        rig.header.dependency = wrong;
        assert_needs(rig, rig.header.dependency, 2, "header.dependency names neither");
    }
}

TEST(a_read_of_l2_waits_for_the_engine_that_wrote_it) {
    for (const Engine writer : {ne, pe})
        for (const Engine reader : {ne, pe}) {
            Rig rig;
            load(rig, writer, elsewhere, here);
            rig.run();
            copy_within_l2(rig, reader, here, there);
            // None of these is the wait that it needs.
            after_result(rig, writer == ne ? pe : ne) = 1;
            rig.l2.source_after_ne_source = rig.l2.source_after_pe_source = 1;
            rig.l2.result_after_ne_result = rig.l2.result_after_pe_result = 1;
            assert_needs(rig, after_result(rig, writer), 1,
                         std::string("source 1 reads L2 at 0x0 while task 0 may still be using it, "
                                     "as l2.source_after_") +
                             (writer == ne ? "ne" : "pe") + "_result is 0");
        }
}

TEST(a_wait_serves_later_tasks_of_its_engine_and_those_that_wait_for_them) {
    Rig rig;
    load(rig, ne, elsewhere, here);
    rig.run();
    copy_within_l2(rig, pe, here, there);
    after_result(rig, ne) = 1;
    rig.run();
    after_result(rig, ne) = 0;
    rig.run();
    copy_within_l2(rig, ne, here, 0x3000);
    assert_needs(rig, after_result(rig, pe), 1, "l2.source_after_ne_result is 0");
}

TEST(a_kept_source_needs_a_wait_only_on_the_other_engine) {
    Rig rig;
    load(rig, ne, here, elsewhere);
    rig.l2.source_type = ANE_L2_TYPE_KEPT;
    rig.run();
    copy_within_l2(rig, ne, here, elsewhere);
    rig.run();
    copy_within_l2(rig, pe, here, there);
    assert_needs(rig, rig.l2.source_after_ne_source, 1, "l2.source_after_ne_source is 0");
}

TEST(a_write_to_l2_waits_for_earlier_readers_and_writers) {
    const auto assert_waits = [](Engine engine, uint32_t buffer, uint32_t result,
                                 uint32_t ane_l2::*wait, const char* message) {
        Rig rig;
        load(rig, pe, 0x3000, here);
        rig.run();
        copy_within_l2(rig, ne, here, there);
        after_result(rig, pe) = 1;
        rig.run();
        load(rig, engine, buffer, result);
        after_result(rig, pe) = 1;
        assert_needs(rig, rig.l2.*wait, 1, message);
    };
    assert_waits(ne, here, elsewhere, &ane_l2::source_after_ne_source,
                 "source 1 overwrites L2 at 0x0 while task 1");
    assert_waits(pe, there, elsewhere, &ane_l2::source_after_ne_result, "source_after_ne_result");
    assert_waits(ne, elsewhere, here, &ane_l2::result_after_ne_source, "result_after_ne_source");
    assert_waits(pe, elsewhere, there, &ane_l2::result_after_ne_result, "result_after_ne_result");
}

TEST(only_the_planar_engine_refills_its_tile_buffer_without_a_wait) {
    Rig rig;
    load(rig, pe, here, there);
    rig.run();
    rig.run();
    rig.datapath.enter_job();
    load(rig, ne, here, there);
    rig.run();
    assert_needs(rig, rig.l2.source_after_ne_source, 1, "l2.source_after_ne_source is 0");
}

TEST(a_dependent_source_is_the_result_of_the_task_before) {
    Rig rig;
    load(rig, ne, elsewhere, here);
    rig.run();
    copy_within_l2(rig, pe, here, here);
    for (const uint32_t wrong : {uint32_t{ANE_DEPENDENT_ON_PE}, 3U}) {
        rig.l2.source_dependent = wrong;
        unit::assert_contains(rig.fault(), "l2.source_dependent is " + std::to_string(wrong));
    }
    rig.l2.source_dependent = ANE_DEPENDENT_ON_NE;
    rig.l2.result_base = elsewhere; // The producer is still using its tile buffer.
    assert_needs(rig, rig.l2.result_base, here, "l2.result_after_ne_source is 0");
    unit::assert_contains(rig.fault(), "l2.source_dependent is 1");
}

TEST(l2_holds_only_what_this_job_has_written) {
    constexpr Dims row{1, 1, 1, 5};
    Rig rig;
    rig.fill_l2(row, Bits(5, one), there);
    rig.read_l2(row, there);
    rig.l2.source_base[0] = there + 16;
    assert_needs(rig, rig.l2.source_base[0], there,
                 "source 1 reads L2 at 0x1010, where this job has left no data; l2.source_base[0]");

    rig.common.in_width = rig.common.out_width = 6; // Into the row's padding.
    unit::assert_contains(rig.fault(), "reads L2 at 0x100a");
    rig.common.in_width = rig.common.out_width = 5;

    rig.datapath.enter_job();
    unit::assert_contains(rig.fault(), "reads L2 at 0x1000");
    rig.datapath.allow_stale_l2(true);
    assert_same(rig.results(), Bits(5, one));
}

TEST(a_spent_tile_buffer_or_queue_holds_nothing) {
    for (const bool queue : {false, true}) {
        Rig rig;
        rig.fill_l2(dims, ones, here);
        rig.read_l2(dims, here);
        rig.start_copy(dims);
        rig.give_source(0, dims, ones);
        rig.expect_result(dims);
        (queue ? rig.l2.result_base : rig.l2.source_base[0]) = here;
        rig.run();
        unit::assert_contains(unit::thrown_by([&] { rig.read_l2(dims, here); }), "left no data");
    }
}
