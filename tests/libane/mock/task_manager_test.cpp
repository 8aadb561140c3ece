// SPDX-License-Identifier: MIT
// The task manager with every switch at its default.
#include "tests/libane/mock/register_rig.hpp"

using namespace register_rig;

TEST(it_powers_on_as_silicon_does) {
    Rig rig;
    rig.tm.set_power(Power::Off);
    rig.tm.set_power(Power::On);
    assert_int_equal(rig.tm.read(enable), 0x2000);
    assert_int_equal(rig.tm.read(status), 1);
    assert_int_equal(rig.tm.read(0x20058), 0x22222222);
    assert_false(rig.tm.interrupt());
}

TEST(a_chain_runs_and_reports_through_both_fifos) {
    Rig rig;
    rig.run(chain({copy_task(), copy_task(), copy_task()}));
    assert_true(rig.copied(1));
    assert_int_equal(rig.tm.read(0x20020), 24000);
    assert_true(rig.drain(0) == Events{0x05010002});
    assert_true(rig.drain(1) == (Events{0x05010000, 0x05010001, 0x05010002}));
    assert_int_equal(rig.tm.read(0x20044), 0x010000);
    assert_int_equal(rig.tm.read(0x210a0 + 4 * 0x148), 0x101);
}

TEST(events_follow_the_masks) {
    Rig rig;
    TaskStream stream = chain({copy_task()});
    patch(stream, ANE_HEADER_EVENTS_REG, ane_header_events_set, 0);
    rig.run(stream);
    assert_true(rig.drain(0).empty());
    assert_int_equal(rig.drain(1).size(), 1);
}

TEST(the_idle_bit_drops_only_after_the_doorbell) {
    Rig rig;
    rig.load(4, 0, 1);
    rig.ring(4, 1);
    for (const uint32_t idle : {1, 0, 1}) {
        assert_int_equal(rig.tm.read(status), idle);
        rig.tm.step(0);
    }
    assert_true(rig.copied(1));
}

TEST(the_interrupt_holds_until_drained_and_acknowledged) {
    Rig rig;
    rig.run();
    rig.tm.write(acknowledge, 2);
    rig.drain(0);
    assert_true(rig.tm.interrupt());
    rig.drain(1);
    assert_false(rig.tm.interrupt());

    rig.run();
    rig.drain(0);
    rig.drain(1);
    assert_true(rig.tm.interrupt());
    rig.tm.write(acknowledge, 2);
    assert_false(rig.tm.interrupt());
}

TEST(either_enable_register_masks_the_interrupt) {
    for (const uint32_t offset : {0x20068, 0x20070}) {
        Rig rig;
        rig.run();
        rig.tm.write(offset, 0);
        assert_false(rig.tm.interrupt());
    }
}

TEST(without_the_dispatch_bit_work_stays_pending_and_it_reads_idle) {
    Rig rig;
    rig.tm.write(enable, 0x1000);
    rig.run();
    assert_int_equal(rig.tm.read(status), 1);
    assert_false(rig.copied(1));
    rig.tm.write(enable, 0x3000);
    rig.settle();
    assert_true(rig.copied(1));
}

TEST(a_count_of_zero_starts_nothing) {
    Rig rig;
    rig.tm.write(0x20008, 0x405);
    assert_false(rig.tm.has_work());
}

TEST(the_network_id_selects_the_slot_in_every_queue) {
    for (uint32_t queue = 0; queue < ANE_QUEUE_COUNT; ++queue) {
        Rig rig;
        rig.load(queue, 0, 1);
        rig.load(queue, 1, 2);
        rig.ring(queue, 2);
        rig.settle();
        assert_true(rig.copied(2) && !rig.copied(1));
        assert_int_equal(rig.tm.jobs_started()[queue][1], 1);
    }
}

TEST(no_matching_slot_hangs) {
    Rig rig;
    rig.load(4, 0, 1);
    rig.load(3, 0, 2);
    rig.ring(4, 2);
    rig.settle();
    rig.assert_hung("no valid slot of queue 4");
}

TEST(held_doorbells_run_by_priority_between_jobs) {
    Rig rig;
    for (const auto& [queue, priority] : {std::pair{1, 30}, {2, 20}, {3, 10}}) {
        rig.tm.write(0x21010 + 0x148 * queue, priority);
        rig.load(queue, 0, queue);
        rig.ring(queue, queue, chain({copy_task(), copy_task()}));
        rig.tm.step(0);
    }
    rig.settle();
    assert_true(rig.drain(0) == (Events{0x05010001, 0x05030001, 0x05020001}));
}

TEST(a_queue_holds_two_doorbells) {
    Rig rig;
    rig.load(4, 0, 1);
    rig.ring(4, 1);
    rig.ring(4, 1);
    assert_int_equal(rig.tm.read(0x2100c + 4 * 0x148), 2);
    assert_true(rig.tm.has_work());
    rig.ring(4, 1);
    rig.assert_hung("another doorbell");
}

TEST(a_count_beyond_the_chain_hangs) {
    Rig rig;
    TaskStream stream = chain({copy_task()});
    patch(stream, ANE_HEADER_EVENTS_REG, ane_header_events_set, 0);
    stream.task_count = 2;
    rig.run(stream);
    rig.assert_hung("task 1: the task before it ends the chain");
}

TEST(a_wrong_length_hangs) {
    Rig rig;
    TaskStream stream = chain({copy_task()});
    stream.first_task_bytes += 4;
    rig.run(stream);
    rig.assert_hung("runs past the task's end");
}

TEST(a_wild_burst_hangs) {
    Rig rig;
    TaskStream stream = chain({copy_task()});
    patch(stream, first_burst, ane_burst_address_set, 0x20000);
    rig.run(stream);
    rig.assert_hung("0x20000");
}

TEST(a_header_that_no_document_explains_hangs) {
    const auto assert_hangs = [](size_t word, uint32_t (*set)(uint32_t, uint32_t),
                                 const char* why) {
        Rig rig;
        TaskStream stream = chain({copy_task(), copy_task()});
        patch(stream, second_task + word, set, 2);
        rig.run(stream);
        rig.assert_hung(why);
    };
    assert_hangs(ANE_HEADER_TASK_ID_REG, ane_header_task_id_set, "task 1: header.task_id is 2");
    assert_hangs(
        ANE_HEADER_SKIP_REG, [](uint32_t word, uint32_t bits) { return word | bits; },
        "task 1: bits 0x2 of word 6 belong to no known field of `header`");
}

TEST(l2_passes_from_task_to_task_but_not_from_job_to_job) {
    Descriptor keep = copy_task(), reuse = copy_task();
    keep.registers.l2.source_type = ANE_L2_TYPE_KEPT;
    reuse.registers.l2.source_type = ANE_L2_TYPE_RESIDENT;
    reuse.registers.source.enable = reuse.header.source_in_dram = 0;
    Rig rig;
    rig.run(chain({keep, reuse}));
    assert_int_equal(rig.drain(0).size(), 1);
    rig.run(chain({reuse}));
    rig.assert_hung("task 0: source 1 reads L2 at 0x0, where this job has left no data");

    Rig preempted({.arbitration = Switches::Arbitration::BetweenTasks});
    preempted.tm.write(0x21010 + 4 * 0x148, 5);
    preempted.load(4, 0, 1);
    preempted.ring(4, 1, chain({keep, reuse}));
    preempted.tm.step(0);
    preempted.tm.step(0);
    preempted.load(0, 0, 2);
    preempted.ring(0, 2, chain({keep}));
    preempted.settle();
    unit::assert_contains(preempted.tm.diagnosis(), "task 1: source 1 reads L2");
}

TEST(a_dart_fault_hangs) {
    Rig rig;
    Descriptor task = copy_task();
    task.registers.result.base = 0x10000;
    rig.run(chain({task}));
    rig.assert_hung("task 0: unmapped");
}

TEST(only_a_power_cycle_ends_a_hang) {
    Rig rig;
    rig.run(chain({hanging_task(), copy_task()}));
    rig.run();
    rig.assert_hung("task 0: common.tile_height");
    assert_false(rig.copied(1));

    rig.tm.set_power(Power::Off);
    rig.tm.set_power(Power::On);
    assert_int_equal(rig.tm.read(0x210a0 + 4 * 0x148), 0);
    rig.set_up();
    rig.run();
    assert_true(rig.drain(0) == Events{0x05010000});
    assert_true(rig.copied(1) && rig.tm.diagnosis().empty());
}

TEST(an_access_that_would_reset_the_soc_throws) {
    Rig rig;
    for (const uint32_t offset : {0x0, 0x20002, 0x200f8, 0x21000 + 8 * 0x148})
        unit::assert_contains(unit::thrown_by<Fault>([&] { rig.tm.read(offset); }), "no register");
    rig.tm.set_power(Power::Off);
    unit::assert_contains(unit::thrown_by<Fault>([&] { rig.tm.read(status); }), "power off");
    unit::assert_contains(unit::thrown_by<Fault>([&] { rig.tm.write(enable, 0); }), "power off");
}
