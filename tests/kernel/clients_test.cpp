// SPDX-License-Identifier: MIT
// Several address spaces: turns, clearing the engine between them, and clients that go away.
#include "tests/kernel/scripted_engine.hpp"

#include <algorithm>

#include "tests/support/unit.hpp"

namespace {

using Clients = std::vector<const ane_client*>;

struct Rig : ScriptedEngine {
    using ScriptedEngine::ScriptedEngine;

    const ane_job* submit_as(ane_client& client, uint32_t queue = 4) {
        return submit(queue, nullptr, &client);
    }

    /// Ends the next job that is not the scrub, `length` after it began.
    const ane_job* finish_after(uint64_t length) {
        if (engine.running == &scrub)
            finish();
        now += length;
        return finish();
    }

    /// Leaves the scrub running between a job of `a` and the one of `b` that is returned.
    const ane_job* start_scrub() {
        submit_as(a);
        const ane_job* job = submit_as(b);
        finish();
        assert_ptr_equal(engine.running, &scrub);
        outcomes.clear();
        return job;
    }

    ane_client a = {}, b = {}, c = {};
};

} // namespace

TEST(one_client_is_entered_once_and_never_scrubbed) {
    Rig rig;
    for (int job = 0; job < 3; ++job) {
        rig.submit_as(rig.a);
        rig.finish_after(ANE_SLICE_NS);
    }
    assert_true(rig.entered == Clients{&rig.a});
    assert_int_equal(rig.doorbells, 3);
    assert_int_equal(rig.a.busy_ns, 3 * ANE_SLICE_NS);
}

TEST(the_scrub_runs_between_clients_in_the_hosts_address_space) {
    for (const uint32_t slot_count : {1, 2}) {
        Rig rig({.slot_count = slot_count});
        const ane_job* job = rig.start_scrub();
        assert_true(rig.entered == (Clients{&rig.a, nullptr}));
        rig.now += 1000;
        rig.finish();
        assert_ptr_equal(rig.finish(), job);
        assert_true(rig.entered == (Clients{&rig.a, nullptr, &rig.b}));
        assert_true(rig.outcomes == (Outcomes{{job, 0}}));
        assert_int_equal(rig.entries_while_busy, 0);
        assert_int_equal(rig.power_cycles, 0);
        assert_int_equal(rig.engine.counts.clears, 1);
        assert_int_equal(rig.a.busy_ns + rig.b.busy_ns, 0);
    }
}

TEST(the_slots_hold_only_the_holders_jobs) {
    Rig rig;
    rig.submit_as(rig.a);
    const ane_job* other = rig.submit_as(rig.b, 0);
    const ane_job* own = rig.submit_as(rig.a, 6);
    assert_true(rig.slot_is_valid(6, 0) && !rig.slot_is_valid(0, 0));
    rig.finish();
    rig.finish();
    assert_ptr_equal(rig.engine.running, other);
    assert_false(rig.slot_is_valid(6, 0));
    assert_int_equal(own->slot, ANE_NO_SLOT);
}

TEST(a_client_keeps_the_engine_for_a_slice) {
    Rig rig;
    for (int job = 0; job < 4; ++job)
        for (ane_client* client : {&rig.a, &rig.b})
            rig.submit_as(*client);
    for (const ane_client* client : {&rig.a, &rig.b, &rig.a, &rig.b})
        for (int job = 0; job < 2; ++job)
            assert_ptr_equal(rig.finish_after(ANE_SLICE_NS / 2)->client, client);
    assert_int_equal(rig.engine.counts.clears, 3);
}

TEST(a_more_urgent_client_does_not_wait_for_the_slice) {
    Rig rig;
    rig.submit_as(rig.a);
    rig.submit_as(rig.a);
    const ane_job* urgent = rig.submit_as(rig.b, 3);
    rig.finish();
    assert_ptr_equal(rig.finish_after(0), urgent);
}

TEST(the_job_that_a_scrub_is_for_runs_next) {
    Rig rig;
    const ane_job* job = rig.start_scrub();
    rig.submit_as(rig.a, 0);
    assert_ptr_equal(rig.finish_after(0), job);
}

TEST(no_client_starves_in_any_mix_of_priorities) {
    constexpr std::array<uint32_t, 3> queues = {0, 2, 7};
    constexpr uint32_t stream_count = 9, window = 300;
    for (const uint64_t length : {ANE_SLICE_NS / 20, 2 * ANE_SLICE_NS}) {
        // A stream is one client's jobs in one queue, and each bit of `mix` turns one on.
        for (uint32_t mix = 1; mix < 1U << stream_count; ++mix) {
            Rig rig({.slot_count = 1});
            std::array<ane_client, 3> clients = {};
            std::map<std::pair<const ane_client*, uint32_t>, uint32_t> last_turn;
            for (uint32_t i = 0; i < 2 * stream_count; ++i) {
                if (mix >> i % stream_count & 1) {
                    const ane_job* job = rig.submit_as(clients[i % 3], queues[i / 3 % 3]);
                    last_turn[{job->client, job->queue}] = 0;
                }
            }
            for (uint32_t turn = 1; turn <= 2 * window; ++turn) {
                const ane_job* job = rig.finish_after(length);
                rig.submit_as(*job->client, job->queue);
                last_turn[{job->client, job->queue}] = turn;
                rig.writes.clear();
            }
            for (const auto& [stream, turn] : last_turn)
                assert_in_range(turn, window, 2 * window);
        }
    }
}

TEST(a_scrub_that_hangs_is_run_again) {
    Rig rig;
    for (int round = 0; round < 2; ++round) {
        rig.submit_as(rig.a);
        rig.finish_after(0);
        const ane_job* job = rig.submit_as(rig.b);
        for (int attempt = 1; attempt < ANE_RESET_ATTEMPTS; ++attempt) {
            rig.time_out();
            assert_ptr_equal(rig.engine.running, &rig.scrub);
        }
        assert_ptr_equal(rig.finish_after(0), job);
    }
    assert_int_equal(std::ranges::count(rig.outcomes, 0, &ScriptedEngine::Outcome::error), 4);
}

TEST(no_client_runs_on_an_engine_that_cannot_be_scrubbed) {
    Rig rig;
    const ane_job* job = rig.start_scrub();
    for (int attempt = 0; attempt < ANE_RESET_ATTEMPTS; ++attempt)
        rig.time_out();
    assert_true(rig.outcomes == (Outcomes{{job, -ENODEV}}));
    assert_true(rig.entered == (Clients{&rig.a, nullptr}));
}

TEST(a_scrub_that_is_stopped_has_neither_failed_nor_worked) {
    Rig rig;
    rig.start_scrub();
    for (int attempt = 0; attempt < ANE_RESET_ATTEMPTS; ++attempt) {
        ane_engine_stop(&rig.engine);
        rig.submit_as(rig.b);
        assert_ptr_equal(rig.engine.running, &rig.scrub);
    }
}

TEST(a_reset_does_not_stand_in_for_the_scrub) {
    Rig rig;
    rig.submit_as(rig.a);
    rig.submit_as(rig.b);
    rig.time_out();
    assert_ptr_equal(rig.engine.running, &rig.scrub);
}

TEST(without_a_scrub_the_power_is_cycled) {
    for (const int partial : {0, 1}) {
        Rig rig({.scrubs = false});
        rig.failing_resets = partial;
        rig.reset_error = -EBUSY;
        rig.submit_as(rig.a);
        const ane_job* job = rig.submit_as(rig.b);
        assert_int_equal(rig.power_cycles, 0);
        rig.finish();
        assert_int_equal(rig.power_cycles, 1);
        assert_int_equal(rig.registers[0x2000c], 0x3000);
        assert_ptr_equal(rig.engine.running, job);
        assert_true(rig.slot_is_valid(4, 0));
        assert_true(rig.entered == (Clients{&rig.a, &rig.b}));
        assert_int_equal(rig.engine.counts.resets, 0);
    }
}

TEST(a_power_cycle_that_fails_between_clients_wedges) {
    Rig rig({.scrubs = false});
    rig.failing_resets = 1;
    const ane_job* first = rig.submit_as(rig.a);
    const ane_job* second = rig.submit_as(rig.b);
    rig.finish();
    assert_true(rig.outcomes == (Outcomes{{first, 0}, {second, -ENODEV}}));
    assert_int_equal(rig.doorbells, 1);
}

TEST(an_address_space_that_could_not_be_left_is_left_before_it_is_freed) {
    Rig rig({.scrubs = false});
    const ane_job* first = rig.submit_as(rig.a);
    const ane_job* second = rig.submit_as(rig.b);
    rig.enter_error = -EIO;
    rig.finish();
    assert_true(rig.outcomes == (Outcomes{{first, 0}, {second, -ENODEV}}));
    assert_int_equal(rig.doorbells, 1);
    ane_engine_forget_client(&rig.engine, &rig.a);
    assert_true(rig.entered == (Clients{&rig.a, &rig.b, nullptr}));
    assert_null(rig.engine.holder);
}

TEST(closing_cancels_a_clients_jobs_in_the_order_of_each_context) {
    Rig rig;
    bool context = false, other_context = false;
    const ane_job* running = rig.submit(4, &context, &rig.a);
    const ane_job* behind = rig.submit(4, &context, &rig.a);
    const ane_job* beside = rig.submit(5, &other_context, &rig.a);
    const ane_job* foreign = rig.submit_as(rig.b);
    ane_engine_close_client(&rig.engine, &rig.a);
    assert_false(rig.slot_is_valid(5, 0));
    rig.finish();
    const ane_job* late = rig.submit(4, &context, &rig.a);
    rig.finish_after(0);
    assert_true(rig.outcomes == (Outcomes{{beside, -ECANCELED},
                                          {running, 0},
                                          {behind, -ECANCELED},
                                          {late, -ECANCELED},
                                          {foreign, 0}}));
    assert_int_equal(rig.power_cycles, 0);
}

TEST(a_client_can_close_while_the_engine_is_scrubbed_for_it) {
    Rig rig;
    const ane_job* job = rig.start_scrub();
    const ane_job* next = rig.submit_as(rig.c);
    ane_engine_close_client(&rig.engine, &rig.b);
    assert_true(rig.outcomes == (Outcomes{{job, -ECANCELED}}));
    assert_ptr_equal(rig.finish_after(0), next);
    assert_true(rig.entered == (Clients{&rig.a, nullptr, &rig.c}));
}

TEST(jobs_that_the_host_bans_in_their_slots_make_way) {
    Rig rig;
    bool banned = false;
    rig.submit_as(rig.a);
    rig.submit(2, &banned, &rig.a);
    rig.submit(2, &banned, &rig.a);
    const ane_job* innocent = rig.submit_as(rig.a, 2);
    banned = true;
    rig.finish();
    assert_ptr_equal(rig.engine.running, innocent);
    assert_true(rig.slot_is_valid(2, innocent->slot) && !rig.slot_is_valid(2, 1 - innocent->slot));
}

TEST(a_forgotten_client_is_scrubbed_away_even_if_the_next_has_its_address) {
    Rig rig;
    rig.submit_as(rig.a);
    rig.finish();
    rig.writes.clear();
    rig.faulted = true;
    ane_engine_forget_client(&rig.engine, &rig.b);
    assert_true(rig.entered == Clients{&rig.a});
    ane_engine_forget_client(&rig.engine, &rig.a);
    assert_true(rig.entered == (Clients{&rig.a, nullptr}));
    assert_true(rig.writes.empty());
    assert_int_equal(rig.fatal_reads, 0);

    rig.submit_as(rig.a);
    assert_ptr_equal(rig.engine.running, &rig.scrub);
}

TEST(failing_to_leave_a_forgotten_client_fails_the_jobs_that_wait) {
    Rig rig;
    const ane_job* first = rig.submit_as(rig.a);
    const ane_job* second = rig.submit_as(rig.b);
    ane_engine_set_paused(&rig.engine, true, rig.now);
    rig.finish();
    rig.enter_error = -EIO;
    ane_engine_forget_client(&rig.engine, &rig.a);
    assert_true(rig.outcomes == (Outcomes{{first, 0}, {second, -ENODEV}}));
}
