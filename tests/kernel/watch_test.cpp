// SPDX-License-Identifier: MIT
// Polling, interrupts that cannot be trusted, and events that are lost.
#include "tests/kernel/scripted_engine.hpp"

#include <algorithm>

#include "tests/support/unit.hpp"

namespace {

/// Runs a job whose end raises no interrupt. Returns how late the driver noticed.
uint64_t run_silently(ScriptedEngine& rig, uint64_t length = 0) {
    rig.submit(4);
    const uint64_t end = rig.now + length;
    while (rig.engine.deadline < end)
        rig.reach_deadline();
    rig.post_end(0);
    rig.post_end(1);
    rig.idle = true;
    rig.reach_deadline();
    assert_null(rig.engine.running);
    assert_int_equal(rig.outcomes.back().error, 0);
    return rig.now - end;
}

void interrupt_in_vain(ScriptedEngine& rig, int count) {
    while (count-- > 0)
        rig.interrupt();
}

} // namespace

TEST(only_the_fifo_that_hears_of_a_jobs_end_interrupts) {
    ScriptedEngine rig;
    assert_int_equal(rig.registers[0x20070], 2);
}

TEST(a_poll_is_late_by_a_small_part_of_the_job) {
    for (uint64_t length = 1000; length < ANE_WATCHDOG_NS; length *= 3) {
        ScriptedEngine rig({.polled = true});
        assert_in_range(run_silently(rig, length), 0,
                        std::clamp<uint64_t>(length / 8, ANE_MIN_POLL_NS, ANE_MAX_POLL_NS));
        assert_int_equal(rig.engine.counts.polled_jobs, 1);
    }
}

TEST(a_line_that_stays_silent_is_given_up) {
    ScriptedEngine rig;
    for (int job = 0; job < ANE_MISSED_LIMIT; ++job)
        assert_int_equal(run_silently(rig), ANE_HEARTBEAT_NS);
    assert_int_equal(run_silently(rig), ANE_MIN_POLL_NS);
}

TEST(an_interrupt_that_is_missed_now_and_then_is_kept) {
    ScriptedEngine rig;
    for (int round = 0; round < 3; ++round) {
        for (int job = 1; job < ANE_MISSED_LIMIT; ++job)
            run_silently(rig);
        rig.submit(4);
        rig.finish();
    }
    assert_false(rig.engine.watch.polled);
    assert_int_equal(rig.engine.counts.interrupted_jobs, 3);
    assert_int_equal(rig.engine.counts.polled_jobs, 3 * (ANE_MISSED_LIMIT - 1));
}

TEST(a_stalled_host_does_not_blame_the_interrupt) {
    ScriptedEngine rig;
    for (int job = 0; job < 2 * ANE_MISSED_LIMIT; ++job) {
        rig.submit(4);
        rig.post_end(0);
        rig.post_end(1);
        rig.idle = true;
        rig.now = rig.engine.deadline + ANE_HEARTBEAT_NS / 2;
        ane_engine_timer(&rig.engine, rig.now);
        assert_null(rig.engine.running);
    }
    assert_false(rig.engine.watch.polled);
}

TEST(a_line_that_keeps_firing_for_nothing_is_given_up) {
    ScriptedEngine rig;
    rig.submit(4);
    interrupt_in_vain(rig, ANE_BARREN_LIMIT - 1);
    rig.post(1, 0, 0x40);
    rig.interrupt();
    interrupt_in_vain(rig, ANE_BARREN_LIMIT - 1);
    assert_false(rig.engine.watch.polled);
    assert_int_equal(rig.engine.deadline, ANE_HEARTBEAT_NS);
    rig.interrupt();
    assert_true(rig.engine.watch.polled);
    assert_int_equal(rig.engine.deadline, ANE_MIN_POLL_NS);
}

TEST(interrupts_without_progress_do_not_feed_the_watchdog) {
    ScriptedEngine rig;
    const ane_job* job = rig.submit(4);
    rig.now = ANE_WATCHDOG_NS / 2;
    rig.post(1, 0, 0x60);
    interrupt_in_vain(rig, 2);
    rig.time_out();
    assert_int_equal(rig.now, ANE_WATCHDOG_NS);
    assert_true(rig.outcomes == (Outcomes{{job, -ETIMEDOUT}}));
}

TEST(heartbeats_find_progress_that_raises_no_interrupt) {
    ScriptedEngine rig;
    rig.submit(4);
    while (rig.now < ANE_WATCHDOG_NS / 2)
        rig.reach_deadline();
    rig.post(1, 0, 0x40);
    rig.reach_deadline();
    const uint64_t found = rig.now;
    assert_int_equal(found, ANE_WATCHDOG_NS / 2 + ANE_HEARTBEAT_NS);
    rig.time_out();
    assert_int_equal(rig.now, found + ANE_WATCHDOG_NS);
    assert_int_equal(rig.power_cycles, 1);
}

TEST(a_host_that_was_stalled_looks_before_it_gives_up) {
    for (const bool ended : {true, false}) {
        ScriptedEngine rig;
        const ane_job* job = rig.submit(4);
        if (ended) {
            rig.post_end(0);
            rig.post_end(1);
            rig.idle = true;
        }
        for (int call = 0; call < 2; ++call)
            ane_engine_timer(&rig.engine, 10 * ANE_WATCHDOG_NS);
        assert_true(rig.outcomes == (Outcomes{{job, ended ? 0 : -ETIMEDOUT}}));
    }
}

TEST(a_dropped_event_is_awaited_for_a_grace_from_when_the_engine_is_idle) {
    for (const uint32_t fifo : {0, 1}) {
        ScriptedEngine rig;
        const ane_job* job = rig.submit(4);
        rig.post_end(fifo);
        rig.interrupt();
        while (rig.now < 3 * ANE_EVENT_GRACE_NS)
            rig.reach_deadline();
        assert_true(rig.outcomes.empty());

        rig.idle = true;
        while (rig.engine.running)
            rig.reach_deadline();
        assert_int_equal(rig.now, 4 * ANE_EVENT_GRACE_NS + ANE_MIN_POLL_NS);
        assert_true(rig.outcomes == (Outcomes{{job, 0}}));
    }
}

TEST(an_idle_engine_that_reports_no_end_has_hung) {
    ScriptedEngine rig;
    const ane_job* job = rig.submit(4);
    rig.idle = true;
    rig.time_out();
    assert_true(rig.outcomes == (Outcomes{{job, -ETIMEDOUT}}));
}
