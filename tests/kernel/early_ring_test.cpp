// SPDX-License-Identifier: MIT
// Ringing for a job while the one before it runs.
#include "tests/kernel/scripted_engine.hpp"

#include "tests/support/unit.hpp"

TEST(a_contexts_next_job_is_rung_early_and_no_more_than_one) {
    ScriptedEngine rig({.ring_early = true});
    bool context = false;
    Outcomes expected;
    for (int job = 0; job < 4; ++job)
        expected.push_back({rig.submit(4, &context), 0});
    for (const int doorbells : {2, 3, 4, 4}) {
        assert_int_equal(rig.doorbells, doorbells);
        rig.finish();
    }
    assert_true(rig.outcomes == expected);
    assert_int_equal(rig.doorbells_while_busy, 3);
}

TEST(nothing_is_rung_early_by_default_or_with_one_slot) {
    using Options = ScriptedEngine::Options;
    for (const Options& options : {Options{}, Options{.slot_count = 1, .ring_early = true}}) {
        ScriptedEngine rig(options);
        bool context = false;
        rig.submit(4, &context);
        rig.submit(4, &context);
        assert_int_equal(rig.doorbells, 1);
    }
}

TEST(a_job_that_another_could_take_down_is_not_rung_early) {
    bool first = false, second = false;
    for (const auto& [before, after] : {std::pair{&first, &second}, {nullptr, nullptr}}) {
        ScriptedEngine rig({.ring_early = true});
        rig.submit(4, before);
        rig.submit(4, after);
        assert_int_equal(rig.doorbells, 1);
    }
}

TEST(an_early_doorbell_does_not_pass_a_more_urgent_job) {
    ScriptedEngine rig({.ring_early = true});
    bool context = false;
    rig.submit(4, &context);
    const ane_job* urgent = rig.submit(0);
    rig.submit(4, &context);
    rig.finish();
    assert_ptr_equal(rig.engine.running, urgent);
}

TEST(one_interrupt_can_end_both_jobs) {
    ScriptedEngine rig({.ring_early = true});
    bool context = false;
    const ane_job* first = rig.submit(4, &context);
    const ane_job* second = rig.submit(4, &context);
    for (const uint32_t fifo : {0, 1})
        for (const uint32_t network_id : {0x40, 0x60})
            rig.post(fifo, 2, network_id);
    rig.idle = true;
    rig.interrupt();
    assert_true(rig.outcomes == (Outcomes{{first, 0}, {second, 0}}));
    assert_false(rig.slot_is_valid(4, 0) || rig.slot_is_valid(4, 1));
}

TEST(the_second_job_is_timed_from_the_end_of_the_first) {
    ScriptedEngine rig({.ring_early = true});
    bool context = false;
    const ane_job* first = rig.submit(4, &context);
    const ane_job* second = rig.submit(4, &context);
    rig.now = ANE_WATCHDOG_NS / 2;
    rig.finish();
    rig.time_out();
    assert_int_equal(rig.now, ANE_WATCHDOG_NS / 2 + ANE_WATCHDOG_NS);
    assert_true(rig.outcomes == (Outcomes{{first, 0}, {second, -ETIMEDOUT}}));
}

TEST(a_hang_cancels_the_job_that_was_rung_behind_it) {
    ScriptedEngine rig({.ring_early = true});
    bool context = false;
    const ane_job* hung = rig.submit(4, &context);
    const ane_job* rung = rig.submit(4, &context);
    const ane_job* queued = rig.submit(4, &context);
    const ane_job* other = rig.submit(4);
    rig.time_out();
    rig.finish();
    assert_true(
        rig.outcomes ==
        (Outcomes{{hung, -ETIMEDOUT}, {rung, -ECANCELED}, {queued, -ECANCELED}, {other, 0}}));
}
