// SPDX-License-Identifier: MIT
#include "tests/kernel/scripted_engine.hpp"

#include <algorithm>
#include <random>

#include "tests/support/unit.hpp"

using Writes = std::vector<ScriptedEngine::Write>;

namespace {

/// Every write for one job in the sequence that existing drivers use on silicon.
Writes proven_sequence() {
    constexpr uint32_t queue = 0x21000 + 4 * 0x148, image = ScriptedEngine::image;
    Writes writes = {{queue, 1}};
    for (uint32_t bar = 0; bar < 32; ++bar)
        writes.push_back({queue + 0x20 + 4 * bar, bar == 0 ? image : 0});
    writes.insert(writes.end(), {{queue + 0x130, 0x9c0000},
                                 {queue + 0x134, image},
                                 {queue + 0xa0, 0x4001},
                                 {0x2006c, 2},
                                 {0x20000, image},
                                 {0x20004, 0x9c0003},
                                 {0x20008, 0x405},
                                 {0x2006c, 2},
                                 {queue + 0xa0, 0x4000},
                                 {queue, 0}});
    return writes;
}

} // namespace

TEST(one_slot_gives_the_sequence_proven_on_silicon_at_every_priority) {
    ScriptedEngine rig({.slot_count = 1, .polled = true});
    Writes expected = {{0x2000c, 0x3000}};
    for (uint32_t queue = 0; const uint32_t priority : {1, 2, 3, 4, 5, 6, 30, 31})
        expected.push_back({0x21010 + 0x148 * queue++, priority});
    expected.insert(expected.end(), {{0x20068, 0x4000000}, {0x20070, 6}});

    for (const uint32_t queue : {7, 4, 0, 4, 2})
        rig.submit(queue);
    for (const uint32_t queue : {7, 0, 2, 4, 4}) {
        assert_int_equal(rig.finish()->queue, queue);
        std::ranges::copy(proven_sequence(), std::back_inserter(expected));
    }
    assert_true(rig.writes == expected);
}

TEST(the_free_slot_is_loaded_while_the_other_runs) {
    ScriptedEngine rig;
    rig.submit(2);
    rig.submit(2);
    const ane_job* third = rig.submit(2);
    assert_true(rig.slot_is_valid(2, 0) && rig.slot_is_valid(2, 1));
    assert_int_equal(third->slot, ANE_NO_SLOT);
    assert_int_equal(rig.doorbells, 1);

    rig.writes.clear();
    rig.finish();
    assert_int_equal(rig.registers[0x20000], rig.image + rig.program.entry[1]);
    assert_int_equal(third->slot, 0);
    const auto rung = std::ranges::find(rig.writes, rig.doorbell, &ScriptedEngine::Write::offset);
    assert_in_range(rung - rig.writes.begin(), 0, 5);
    assert_true(rig.writes.end() - rung > ANE_BAR_COUNT);
}

TEST(one_slot_loads_nothing_while_a_job_runs) {
    ScriptedEngine rig({.slot_count = 1});
    rig.submit(2);
    rig.writes.clear();
    for (uint32_t queue = 0; queue < ANE_QUEUE_COUNT; ++queue)
        rig.submit(queue);
    assert_true(rig.writes.empty());
}

TEST(the_idle_bit_and_one_fifo_do_not_end_a_job) {
    for (const uint32_t fifo : {0, 1}) {
        ScriptedEngine rig;
        rig.submit(0);
        rig.idle = true;
        rig.interrupt();
        rig.post_end(fifo);
        rig.interrupt();
        assert_true(rig.outcomes.empty());
        rig.post_end(1 - fifo);
        rig.interrupt();
        assert_int_equal(rig.outcomes.size(), 1);
    }
}

TEST(a_late_idle_bit_is_polled_for) {
    ScriptedEngine rig;
    const ane_job* job = rig.submit(0);
    rig.submit(0);
    rig.post_end(0);
    rig.post_end(1);
    rig.interrupt();
    rig.reach_deadline();
    assert_true(rig.outcomes.empty());
    rig.idle = true;
    rig.reach_deadline();
    assert_int_equal(rig.now, 2 * ANE_MIN_POLL_NS);
    assert_true(rig.outcomes == (Outcomes{{job, 0}}));
    assert_int_equal(rig.doorbells, 2);
    assert_int_equal(rig.doorbells_while_busy, 0);
}

TEST(an_engine_that_never_goes_idle_has_hung) {
    ScriptedEngine rig;
    const ane_job* job = rig.submit(0);
    rig.post_end(0);
    rig.post_end(1);
    rig.interrupt();
    while (rig.outcomes.empty() && rig.now <= ANE_WATCHDOG_NS)
        rig.reach_deadline();
    assert_true(rig.outcomes == (Outcomes{{job, -ETIMEDOUT}}));
}

TEST(stale_and_foreign_events_are_ignored) {
    ScriptedEngine rig;
    for (const uint32_t fifo : {0, 1})
        rig.post(fifo, 2, 0x40);
    rig.submit(0);
    rig.idle = true;
    for (const uint32_t fifo : {0, 1}) {
        rig.post(fifo, 2, 0x60);
        rig.post(fifo, 1, 0x40);
        rig.post(fifo, 2, 0x40, 3);
    }
    rig.interrupt();
    assert_true(rig.outcomes.empty());
}

TEST(the_most_urgent_queue_goes_next) {
    ScriptedEngine rig;
    for (const uint32_t queue : {7, 5, 0, 6, 3})
        rig.submit(queue);
    for (const uint32_t queue : {7, 0, 3, 5, 6})
        assert_int_equal(rig.finish()->queue, queue);
    assert_int_equal(rig.engine.deadline, ANE_NO_DEADLINE);
}

TEST(no_queue_starves_while_all_are_full) {
    ScriptedEngine rig;
    for (uint32_t i = 0; i < 2 * ANE_QUEUE_COUNT; ++i)
        rig.submit(i % ANE_QUEUE_COUNT);

    std::array<int, ANE_QUEUE_COUNT> last_turn = {}, turns = {};
    for (int turn = 1; turn <= 2000; ++turn) {
        const uint32_t queue = rig.finish()->queue;
        rig.submit(queue);
        last_turn[queue] = turn;
        ++turns[queue];
        assert_in_range(turn - std::ranges::min(last_turn), 0,
                        (ANE_QUEUE_COUNT - 1) * (ANE_AGEING_STEP + 1));
    }
    assert_true(std::is_sorted(turns.rbegin(), turns.rend()));
    assert_true(turns.front() > 4 * turns.back());
}

TEST(each_finished_task_feeds_the_watchdog) {
    ScriptedEngine rig;
    rig.submit(0);
    rig.now = ANE_WATCHDOG_NS - 1;
    rig.post(1, 0, 0x40);
    rig.interrupt();
    ane_engine_timer(&rig.engine, ANE_WATCHDOG_NS);
    assert_int_equal(rig.power_cycles, 0);
    rig.time_out();
    assert_int_equal(rig.power_cycles, 1);
    assert_int_equal(rig.now, 2 * ANE_WATCHDOG_NS - 1);
}

TEST(progress_does_not_carry_a_job_past_the_cap) {
    ScriptedEngine rig;
    const ane_job* first = rig.submit(0);
    const ane_job* second = rig.submit(0);
    const ane_job* starved = rig.submit(7);
    for (const uint64_t cap : {ANE_MAX_JOB_NS, 2 * ANE_MAX_JOB_NS}) {
        const ane_job* job = rig.engine.running;
        while (rig.now + ANE_WATCHDOG_NS <= cap) {
            rig.now += ANE_WATCHDOG_NS - 1;
            ane_engine_timer(&rig.engine, rig.now);
            assert_ptr_equal(rig.engine.running, job);
            rig.post(1, 0, ane_network_id(job->slot));
            rig.interrupt();
        }
        rig.time_out();
        assert_int_equal(rig.now, cap);
    }
    rig.finish();
    assert_true(rig.outcomes ==
                (Outcomes{{first, -ETIMEDOUT}, {second, -ETIMEDOUT}, {starved, 0}}));
}

TEST(a_hung_job_fails_alone_and_power_is_cut_before_any_read) {
    ScriptedEngine rig;
    const ane_job* hung = rig.submit(4);
    const ane_job* behind = rig.submit(4);
    const ane_job* beside = rig.submit(6);
    rig.faulted = true;
    ane_engine_fault(&rig.engine, rig.now);
    assert_int_equal(rig.fatal_reads, 0);
    assert_int_equal(rig.registers[0x2000c], 0x3000);
    assert_true(rig.slot_is_valid(4, behind->slot) && rig.slot_is_valid(6, beside->slot));
    rig.finish();
    rig.finish();
    assert_true(rig.outcomes == (Outcomes{{hung, -ETIMEDOUT}, {behind, 0}, {beside, 0}}));
}

TEST(the_watchdog_too_cuts_power_before_any_read) {
    ScriptedEngine rig;
    const ane_job* hung = rig.submit(4);
    while (rig.engine.deadline < ANE_WATCHDOG_NS)
        rig.reach_deadline();
    rig.faulted = true;
    rig.reach_deadline();
    assert_int_equal(rig.fatal_reads, 0);
    assert_true(rig.outcomes == (Outcomes{{hung, -ETIMEDOUT}}));
}

TEST(a_hang_cancels_the_jobs_of_its_context_and_no_others) {
    for (const uint32_t slot_count : {1, 2}) {
        ScriptedEngine rig({.slot_count = slot_count});
        bool guilty = false, innocent = false;
        const ane_job* hung = rig.submit(4, &guilty);
        const ane_job* next = rig.submit(4, &guilty);
        const ane_job* between = rig.submit(4, &innocent);
        const ane_job* last = rig.submit(4, &guilty);
        rig.time_out();
        const ane_job* late = rig.submit(4, &guilty);
        const ane_job* after = rig.submit(4, &innocent);
        rig.finish();
        rig.finish();
        assert_true(rig.outcomes == (Outcomes{{hung, -ETIMEDOUT},
                                              {next, -ECANCELED},
                                              {last, -ECANCELED},
                                              {late, -ECANCELED},
                                              {between, 0},
                                              {after, 0}}));
        assert_int_equal(rig.doorbells, 3);
    }
}

TEST(a_failed_reset_is_tried_again) {
    ScriptedEngine rig;
    rig.failing_resets = ANE_RESET_ATTEMPTS - 1;
    rig.submit(4);
    const ane_job* next = rig.submit(4);
    rig.time_out();
    assert_ptr_equal(rig.engine.running, next);
}

TEST(a_wedged_engine_fails_every_job_and_is_left_alone) {
    ScriptedEngine rig;
    rig.failing_resets = ANE_RESET_ATTEMPTS;
    const ane_job* hung = rig.submit(4);
    const ane_job* queued = rig.submit(4);
    rig.faulted = true;
    rig.writes.clear();
    ane_engine_fault(&rig.engine, rig.now);
    const ane_job* later = rig.submit(0);
    rig.interrupt();
    assert_true(rig.outcomes ==
                (Outcomes{{hung, -ETIMEDOUT}, {queued, -ENODEV}, {later, -ENODEV}}));
    assert_true(rig.writes.empty());
    assert_int_equal(rig.fatal_reads, 0);
}

TEST(stopping_cancels_every_job) {
    ScriptedEngine rig;
    const ane_job* running = rig.submit(4);
    const ane_job* queued = rig.submit(1);
    ane_engine_stop(&rig.engine);
    assert_int_equal(rig.power_cycles, 1);
    assert_true(rig.outcomes == (Outcomes{{running, -ECANCELED}, {queued, -ECANCELED}}));
}

TEST(under_random_traffic_each_job_runs_once_and_in_order) {
    for (const uint32_t slot_count : {1, 2}) {
        ScriptedEngine rig({.slot_count = slot_count});
        std::mt19937 random(slot_count);
        std::array<Outcomes, ANE_QUEUE_COUNT> expected, seen;
        std::array<size_t, ANE_QUEUE_COUNT> ended = {};
        for (int step = 0; step < 20000 || rig.engine.running; ++step) {
            const uint32_t choice = random() % 16;
            if (choice < ANE_QUEUE_COUNT && step < 20000) {
                expected[choice].push_back({rig.submit(choice), 0});
            } else if (const ane_job* job = rig.engine.running) {
                assert_true(rig.slot_is_valid(slot_count == 1 ? 4 : job->queue, job->slot));
                const bool hangs = choice == 15;
                expected[job->queue][ended[job->queue]++].error = hangs ? -ETIMEDOUT : 0;
                if (hangs)
                    rig.time_out();
                else
                    rig.finish();
            }
        }
        for (const ScriptedEngine::Outcome& outcome : rig.outcomes)
            seen[outcome.job->queue].push_back(outcome);
        assert_true(seen == expected);
        assert_int_equal(rig.doorbells, rig.outcomes.size());
        assert_int_equal(rig.doorbells_while_busy, 0);
    }
}
