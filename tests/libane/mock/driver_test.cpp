// SPDX-License-Identifier: MIT
// The driver's state machine against the mock, under every switch.
#include "tests/kernel/sample_tasks.hpp"
#include "tests/libane/mock/machine.hpp"

#include "tests/support/unit.hpp"

using namespace machine;
using namespace sample;

namespace {

using S = Switches;

/// The defaults, each other setting alone, and all that go together at once.
constexpr S settings[] = {
    {},
    {.interrupt = S::Interrupt::Never},
    {.interrupt = S::Interrupt::Stuck},
    {.second_slot = S::SecondSlot::Broken},
    {.busy_doorbell = S::BusyDoorbell::Lost},
    {.busy_doorbell = S::BusyDoorbell::Wedges},
    {.arbitration = S::Arbitration::HighestFirst},
    {.arbitration = S::Arbitration::BetweenTasks},
    {.events = S::Events::SmallFifo},
    {.events = S::Events::Early},
    {.idle_bit = S::IdleBit::AtOnce},
    {.read_after_fault = S::ReadAfterFault::Fatal},
    {.power_cycle = S::PowerCycle::NeedsParent},
    {.memory = S::Memory::Marker},
    {S::Interrupt::Never, S::SecondSlot::Broken, S::BusyDoorbell::Wedges,
     S::Arbitration::BetweenTasks, S::Events::SmallFifo, S::IdleBit::AtOnce,
     S::ReadAfterFault::Fatal, S::PowerCycle::NeedsParent, S::Memory::Marker},
};

Machine::Options default_options(const S& switches) {
    return {.slot_count = switches.second_slot == S::SecondSlot::Broken ? 1U : 2U};
}

/// Submits a job of `tasks` tasks, of which each copies a row of its own.
Job& submit_copy(Machine& rig, Space& space, uint32_t tasks, uint32_t queue = ANE_PROVEN_QUEUE,
                 bool* guilty = nullptr) {
    std::vector<Descriptor> rows(tasks, copy_task());
    for (uint32_t i = 0; i < tasks; ++i)
        rows[i].registers.source.base[0] = rows[i].registers.result.base = i * row_bytes;
    const size_t bytes = size_t{tasks} * row_bytes;
    Job& job = rig.prepare(
        space, chain(rows),
        {{source_bar, pattern(bytes, space.buffers.size())}, {result_bar, Bytes(bytes)}}, queue);
    job.guilty = guilty;
    rig.submit(job);
    return job;
}

Job& prepare_row(Machine& rig, Space& space, const Descriptor& task) {
    return rig.prepare(space, chain({copy_task(), task}),
                       {{source_bar, Bytes(row_bytes)}, {result_bar, Bytes(row_bytes)}});
}

bool copied(const Job& job) {
    return job.error == 0 && job.result == job.space->at(job.bars[source_bar]);
}

void assert_all_copied(const std::vector<const Job*>& jobs) {
    for (const Job* job : jobs)
        assert_true(copied(*job));
}

/// Two clients with the same addresses, and jobs of several lengths in every queue.
void run_traffic(Machine& rig) {
    std::array<Space, 2> spaces;
    std::vector<const Job*> jobs;
    jobs.reserve(6 * ANE_QUEUE_COUNT);
    for (uint32_t i = 0; i < 6 * ANE_QUEUE_COUNT; ++i)
        jobs.push_back(
            &submit_copy(rig, spaces[i % ANE_QUEUE_COUNT == 7], 1 + i % 7, i % ANE_QUEUE_COUNT));
    rig.settle();
    assert_all_copied(jobs);
    assert_int_equal(rig.engine.counts.resets, 0);
    assert_int_not_equal(rig.engine.counts.clears, 0);
}

} // namespace

TEST(the_default_driver_works_under_every_switch) {
    for (const S& switches : settings) {
        const Machine::Options options = default_options(switches);
        Machine rig(switches, options);
        run_traffic(rig);
        assert_int_equal(rig.engine.watch.polled, switches.interrupt != S::Interrupt::Level);
        for (const auto& slots : rig.tm.jobs_started())
            assert_int_equal(slots[1] > 0, options.slot_count == 2);
    }
}

TEST(the_proven_sequence_works_under_every_switch) {
    for (const S& switches : settings) {
        Machine rig(switches, {.slot_count = 1, .polled = true, .scrubs = false});
        run_traffic(rig);
        assert_int_equal(rig.tm.jobs_started()[ANE_PROVEN_QUEUE][0], 6 * ANE_QUEUE_COUNT);
    }
}

TEST(a_hang_or_a_fault_fails_one_job_under_every_switch) {
    for (const S& switches : settings) {
        Machine rig(switches, default_options(switches));
        Space space, other;
        const Job& before = submit_copy(rig, space, 2);
        Job& hung = prepare_row(rig, space, hanging_task());
        rig.submit(hung);
        const Job& between = submit_copy(rig, space, 6);
        Job& faulting = prepare_row(rig, space, copy_task());
        faulting.bars[source_bar] = 0;
        rig.submit(faulting);
        const Job& after = submit_copy(rig, other, 6);
        rig.settle();
        assert_true(hung.error == -ETIMEDOUT && faulting.error == -ETIMEDOUT);
        assert_all_copied({&before, &between, &after});
        assert_int_equal(rig.engine.counts.resets, 2);
    }
}

TEST(an_engine_that_a_reset_leaves_deranged_runs_no_more_jobs) {
    Machine rig({.power_cycle = S::PowerCycle::NeedsParent},
                {.power_off = ane::mock::Power::OffButParent});
    Job& hung = prepare_row(rig, rig.host_space, hanging_task());
    rig.submit(hung);
    const Job& next = submit_copy(rig, rig.host_space, 1);
    rig.settle();
    assert_true(hung.error == -ETIMEDOUT && next.error == -ENODEV);
}

TEST(two_slots_lose_a_job_if_the_second_is_broken) {
    Machine rig({.second_slot = S::SecondSlot::Broken});
    const Job& first = submit_copy(rig, rig.host_space, 1);
    const Job& second = submit_copy(rig, rig.host_space, 1);
    rig.settle();
    assert_true(copied(first) && second.error == -ETIMEDOUT);
}

TEST(early_doorbells_work_if_they_are_held) {
    for (const S& switches : settings) {
        if (switches.second_slot != S::SecondSlot::Works ||
            switches.busy_doorbell != S::BusyDoorbell::Held || switches.events == S::Events::Early)
            continue;
        Machine rig(switches, {.ring_early = true});
        bool context = false;
        std::vector<const Job*> jobs;
        jobs.reserve(12);
        for (uint32_t i = 0; i < 12; ++i)
            jobs.push_back(&submit_copy(rig, rig.host_space, 1 + i % 7, 2, &context));
        assert_ptr_equal(rig.engine.following, jobs[1]);
        rig.settle();
        assert_all_copied(jobs);
    }
}

TEST(early_doorbells_hand_back_unwritten_results_if_events_are_early) {
    Machine rig({.events = S::Events::Early}, {.ring_early = true});
    bool context = false;
    const Job& first = submit_copy(rig, rig.host_space, 1, 2, &context);
    submit_copy(rig, rig.host_space, 1, 2, &context);
    rig.settle();
    assert_true(first.error == 0 && !copied(first));
}
