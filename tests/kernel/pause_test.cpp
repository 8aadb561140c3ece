// SPDX-License-Identifier: MIT
// What a host needs around sleep and removal: pausing, wedging, and faults with no job.
#include "tests/kernel/scripted_engine.hpp"

#include "tests/support/unit.hpp"

TEST(a_pause_lets_the_running_job_end_and_leaves_the_slots_empty) {
    ScriptedEngine rig;
    const ane_job* running = rig.submit(4);
    const ane_job* loaded = rig.submit(4);
    ane_engine_set_paused(&rig.engine, true, rig.now);
    assert_true(rig.slot_is_valid(4, 0) && !rig.slot_is_valid(4, 1));
    rig.finish();
    assert_false(rig.slot_is_valid(4, 0));
    assert_int_equal(rig.doorbells, 1);
    assert_int_equal(rig.engine.deadline, ANE_NO_DEADLINE);

    ane_engine_set_paused(&rig.engine, false, rig.now);
    assert_true(rig.slot_is_valid(4, loaded->slot));
    rig.finish();
    assert_true(rig.outcomes == (Outcomes{{running, 0}, {loaded, 0}}));
}

TEST(a_paused_engine_takes_and_cancels_jobs_without_power) {
    ScriptedEngine rig;
    ane_client client = {};
    ane_engine_set_paused(&rig.engine, true, rig.now);
    rig.writes.clear();
    rig.faulted = true;
    rig.submit(4);
    const ane_job* closed = rig.submit(4, nullptr, &client);
    ane_engine_close_client(&rig.engine, &client);
    ane_engine_timer(&rig.engine, ANE_MAX_JOB_NS);
    assert_true(rig.outcomes == (Outcomes{{closed, -ECANCELED}}));
    assert_true(rig.writes.empty());
    assert_int_equal(rig.fatal_reads, 0);
}

TEST(a_job_that_hangs_during_a_pause_starts_no_other) {
    ScriptedEngine rig;
    const ane_job* hung = rig.submit(4);
    rig.submit(4);
    ane_engine_set_paused(&rig.engine, true, rig.now);
    rig.time_out();
    assert_true(rig.outcomes == (Outcomes{{hung, -ETIMEDOUT}}));
    assert_int_equal(rig.doorbells, 1);
}

TEST(wedging_fails_every_job_and_touches_no_register) {
    ScriptedEngine rig;
    ane_engine_set_paused(&rig.engine, true, rig.now);
    const ane_job* queued = rig.submit(4);
    rig.writes.clear();
    rig.faulted = true;
    ane_engine_wedge(&rig.engine);
    ane_engine_set_paused(&rig.engine, false, rig.now);
    const ane_job* later = rig.submit(4);
    rig.interrupt();
    ane_engine_fault(&rig.engine, rig.now);
    ane_engine_stop(&rig.engine);
    assert_true(rig.outcomes == (Outcomes{{queued, -ENODEV}, {later, -ENODEV}}));
    assert_true(rig.writes.empty());
    assert_int_equal(rig.fatal_reads + rig.power_cycles, 0);
}

TEST(a_fault_with_no_job_resets_the_engine_and_blames_nobody) {
    ScriptedEngine rig;
    bool guilty = false;
    const ane_job* before = rig.submit(4, &guilty);
    rig.finish();
    rig.faulted = true;
    ane_engine_fault(&rig.engine, rig.now);
    const ane_job* after = rig.submit(4, &guilty);
    rig.finish();
    assert_true(rig.outcomes == (Outcomes{{before, 0}, {after, 0}}));
    assert_int_equal(rig.power_cycles, 1);
    assert_int_equal(rig.fatal_reads, 0);
}

TEST(a_revived_engine_runs_jobs_again) {
    ScriptedEngine rig;
    ane_engine_wedge(&rig.engine);
    const ane_job* refused = rig.submit(4);
    ane_engine_revive(&rig.engine);
    const ane_job* accepted = rig.submit(4);
    rig.finish();
    assert_true(rig.outcomes == (Outcomes{{refused, -ENODEV}, {accepted, 0}}));
}

TEST(a_reset_waits_for_the_engine_to_come_up) {
    ScriptedEngine rig;
    rig.submit(4);
    const ane_job* next = rig.submit(4);
    rig.busy_reads = 20;
    ane_engine_fault(&rig.engine, rig.now);
    assert_ptr_equal(rig.engine.running, next);
    assert_int_equal(rig.power_cycles, 1);
}
