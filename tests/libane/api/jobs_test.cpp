// SPDX-License-Identifier: MIT
// Engine segments that run as several jobs.
#include "compiler/target/jobs.hpp"
#include "tests/libane/api/on_device.hpp"

#include <numeric>

#include "tests/support/unit.hpp"

using namespace ane;
using on_device::Floats;

namespace {

using Tasks = std::vector<target::Descriptor>;
using Breaks = std::vector<uint32_t>;

program::EngineSegment& segment_of(program::Parsed& parsed) {
    return std::get<program::EngineSegment>(parsed.program.entries[0].segments[0]);
}

/// Each reads the input and writes the output.
Tasks relus(size_t count) {
    const programs::File file = programs::relu();
    program::Parsed parsed = program::read(file);
    return Tasks(count, target::decode(segment_of(parsed).tasks).at(0));
}

Program load(const Tasks& tasks, const Breaks& breaks) {
    const programs::File file = programs::relu();
    program::Parsed parsed = program::read(file);
    segment_of(parsed).tasks = target::encode(tasks);
    segment_of(parsed).notes.clear();
    segment_of(parsed).breaks = breaks;
    return on_device::load(on_device::open(), program::write_anep(parsed.program));
}

Breaks before_each_but_the_first(size_t count) {
    Breaks breaks(count - 1);
    std::iota(breaks.begin(), breaks.end(), 1);
    return breaks;
}

std::string failure_with_a_hang_in(size_t job, size_t count) {
    Tasks tasks = relus(count);
    tasks[job].registers.common.tile_height = 0;
    Instance instance(load(tasks, before_each_but_the_first(count)));
    return unit::thrown_by([&] { instance.run(); });
}

} // namespace

TEST(jobs_the_most_jobs_take_one_submit) {
    const Program program =
        load(relus(target::most_jobs), before_each_but_the_first(target::most_jobs));
    assert_int_equal(program.tasks().back().job, target::most_jobs - 1);
    Instance instance(program);
    instance.set_input(0, Floats{1, -2, 3, -4, 5, -6});
    instance.run();
    assert_true((on_device::output_of(instance) == Floats{1, 0, 3, 0, 5, 0}));
    assert_int_equal(instance.counters().submits, 1);
}

TEST(jobs_the_job_that_hung_is_named_and_not_those_cancelled_behind_it) {
    unit::assert_contains(failure_with_a_hang_in(1, 4), "job 1 of 4 hung the engine");
    unit::assert_contains(failure_with_a_hang_in(3, 4), "job 3 of 4 hung the engine");
}

TEST(jobs_a_hang_fails_the_run_even_if_the_driver_has_forgotten_it) {
    unit::assert_contains(failure_with_a_hang_in(0, 300), "of 300 failed");
}

TEST(jobs_breaks_that_make_no_sense_are_refused) {
    const auto refusal = [](const Tasks& tasks, const Breaks& breaks) {
        return unit::thrown_by<Error>([&] { load(tasks, breaks); });
    };
    for (const Breaks& breaks : {Breaks{0}, Breaks{3}, Breaks{1, 1}, Breaks{2, 1}})
        unit::assert_contains(refusal(relus(3), breaks), "a job has no task");
    const size_t too_many = target::most_jobs + 1;
    unit::assert_contains(refusal(relus(too_many), before_each_but_the_first(too_many)),
                          "too many jobs");
    Tasks waiting = relus(3);
    waiting[2].header.has_dependency = 1;
    unit::assert_contains(refusal(waiting, {1}), "waits for one of an earlier job");
}
