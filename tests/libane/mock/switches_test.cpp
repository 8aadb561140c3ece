// SPDX-License-Identifier: MIT
// What each switch changes. task_manager_test.cpp has the defaults.
#include "tests/libane/mock/register_rig.hpp"

using namespace register_rig;

namespace {

/// Starts a job of two tasks in queue 1, and then rings for one in the more urgent queue 2.
void ring_while_busy(Rig& rig) {
    for (const auto& [queue, priority] : {std::pair{1, 20}, {2, 10}}) {
        rig.tm.write(0x21010 + 0x148 * queue, priority);
        rig.load(queue, 0, queue);
        rig.ring(queue, queue, chain({copy_task(), copy_task()}));
        if (queue == 1)
            for (int step = 0; step < 2; ++step)
                rig.tm.step(0);
    }
    rig.settle();
}

void stall(Rig& rig) {
    rig.memory.refused = source;
    rig.load(4, 0, 1);
    rig.ring(4, 1);
    assert_true(rig.tm.step(0).kind == Step::Kind::JobStarted);
    for (int retry = 0; retry < 2; ++retry)
        assert_true(rig.tm.step(0).kind == Step::Kind::Stalled);
    assert_true(rig.tm.is_stalled());
}

void cycle(Rig& rig, Power off) {
    rig.tm.set_power(off);
    rig.tm.set_power(Power::On);
}

} // namespace

TEST(the_interrupt_may_never_come) {
    Rig rig({.interrupt = Switches::Interrupt::Never});
    rig.run();
    assert_false(rig.tm.interrupt());
    assert_true(rig.drain(0) == Events{0x05010000});
}

TEST(the_interrupt_may_stick_until_the_power_is_cut) {
    Rig rig({.interrupt = Switches::Interrupt::Stuck});
    assert_false(rig.tm.interrupt());
    rig.run();
    rig.drain(0);
    rig.drain(1);
    rig.tm.write(acknowledge, 2);
    assert_true(rig.tm.interrupt());
    cycle(rig, Power::Off);
    assert_false(rig.tm.interrupt());
}

TEST(the_second_slot_may_hang) {
    Rig rig({.second_slot = Switches::SecondSlot::Broken});
    rig.run();
    assert_true(rig.copied(1));
    rig.drain(0);
    rig.load(4, 1, 2);
    rig.ring(4, 2);
    rig.settle();
    rig.assert_hung("no valid slot");
}

TEST(a_doorbell_while_busy_may_be_lost) {
    Rig rig({.busy_doorbell = Switches::BusyDoorbell::Lost});
    ring_while_busy(rig);
    assert_true(rig.drain(0) == Events{0x05010001});
    assert_int_equal(rig.tm.read(status), 1);
    assert_false(rig.copied(2));
}

TEST(a_doorbell_while_busy_may_wedge) {
    Rig rig({.busy_doorbell = Switches::BusyDoorbell::Wedges});
    ring_while_busy(rig);
    rig.assert_hung("while the engine was busy");
}

TEST(the_highest_priority_value_may_win) {
    Rig rig({.arbitration = Switches::Arbitration::HighestFirst});
    for (const auto& [queue, priority] : {std::pair{1, 10}, {2, 30}, {3, 20}}) {
        rig.tm.write(0x21010 + 0x148 * queue, priority);
        rig.load(queue, 0, queue);
        rig.ring(queue, queue);
    }
    rig.settle();
    assert_true(rig.drain(0) == (Events{0x05020000, 0x05030000, 0x05010000}));
}

TEST(a_queue_may_take_over_between_tasks) {
    Rig rig({.arbitration = Switches::Arbitration::BetweenTasks});
    ring_while_busy(rig);
    assert_true(rig.drain(1) == (Events{0x05010000, 0x05020000, 0x05020001, 0x05010001}));
    assert_true(rig.copied(1) && rig.copied(2));
}

TEST(a_small_fifo_drops_the_newest_events) {
    Rig rig({.events = Switches::Events::SmallFifo});
    rig.run(chain(std::vector(5, copy_task())));
    assert_true(rig.drain(0) == Events{0x05010004});
    assert_true(rig.drain(1) == (Events{0x05010000, 0x05010001, 0x05010002, 0x05010003}));
}

TEST(the_last_event_may_come_before_the_last_write) {
    Rig rig({.events = Switches::Events::Early});
    rig.load(4, 0, 1);
    rig.ring(4, 1);
    rig.tm.step(0);
    rig.tm.step(0);
    assert_true(rig.drain(0) == Events{0x05010000});
    assert_false(rig.copied(1));
    assert_int_equal(rig.tm.read(status), 0);

    assert_true(rig.tm.step(0).kind == Step::Kind::JobEnded);
    assert_true(rig.copied(1) && rig.drain(0).empty());
    assert_int_equal(rig.tm.read(status), 1);
}

TEST(the_idle_bit_may_drop_at_once) {
    Rig rig({.idle_bit = Switches::IdleBit::AtOnce});
    rig.load(4, 0, 1);
    rig.ring(4, 1);
    for (const uint32_t idle : {0, 0, 1}) {
        assert_int_equal(rig.tm.read(status), idle);
        rig.tm.step(0);
    }
}

TEST(a_refused_access_is_retried_until_it_is_allowed) {
    Rig rig;
    stall(rig);
    assert_int_equal(rig.tm.read(status), 0);
    rig.memory.refused.reset();
    rig.settle();
    assert_true(rig.copied(1) && !rig.tm.is_stalled());
    assert_true(rig.drain(1) == Events{0x05010000});
}

TEST(a_read_during_a_stall_may_be_fatal) {
    Rig rig({.read_after_fault = Switches::ReadAfterFault::Fatal});
    stall(rig);
    unit::assert_contains(unit::thrown_by<Fault>([&] { rig.tm.read(status); }), "DART fault");
    cycle(rig, Power::Off);
    assert_int_equal(rig.tm.read(status), 1);
}

TEST(by_default_a_power_cycle_without_the_parent_ends_a_hang) {
    Rig rig;
    rig.run(chain({hanging_task()}));
    cycle(rig, Power::OffButParent);
    assert_int_equal(rig.tm.read(enable), 0x2000);
    assert_int_equal(rig.tm.read(status), 1);
}

TEST(a_hang_may_outlast_a_power_cycle_without_the_parent) {
    Rig rig({.power_cycle = Switches::PowerCycle::NeedsParent});
    cycle(rig, Power::OffButParent);
    assert_int_equal(rig.tm.read(enable), 0x3000);
    assert_int_equal(rig.tm.read(status), 1);

    rig.run(chain({hanging_task()}));
    cycle(rig, Power::OffButParent);
    rig.run();
    assert_true(rig.drain(0) == Events{0x05010000});
    assert_false(rig.copied(1));
    assert_int_equal(rig.tm.read(status), 0);

    cycle(rig, Power::Off);
    rig.set_up();
    rig.run();
    assert_true(rig.copied(1));
    assert_int_equal(rig.tm.read(status), 1);
}

TEST(the_registers_may_hold_a_marker_after_a_power_cycle) {
    for (const auto memory : {Switches::Memory::Kept, Switches::Memory::Marker}) {
        Rig rig({.memory = memory});
        rig.run();
        const uint32_t before = rig.datapath.register_value(ANE_COMMON_ADDRESS);
        cycle(rig, Power::Off);
        assert_int_equal(rig.datapath.register_value(ANE_COMMON_ADDRESS),
                         memory == Switches::Memory::Kept ? before : 0x7e7e7e7e);
    }
}
