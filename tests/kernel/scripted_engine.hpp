// SPDX-License-Identifier: MIT
// The state machine over registers that do only what a test tells them to.
#pragma once

#include "kernel/userspace/ane_core.hpp"

#include <array>
#include <cerrno>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

/// The offsets are written out, so that they check the register description too.
class ScriptedEngine {
public:
    struct Write {
        uint32_t offset, value;
        bool operator==(const Write&) const = default;
    };
    struct Outcome {
        const ane_job* job;
        int error;
        bool operator==(const Outcome&) const = default;
    };

    static constexpr uint32_t doorbell = 0x20008;
    static constexpr uint32_t image = 0x100000;
    static constexpr ane_program program = {
        .task_count = 3, .first_task_words = 0x9d, .entry = {0, 0x900}};

    struct Options {
        uint32_t slot_count = ANE_SLOT_COUNT;
        bool polled = false;
        bool ring_early = false;
        bool scrubs = true;
    };

    ScriptedEngine() : ScriptedEngine(Options{}) {}
    explicit ScriptedEngine(const Options& options) {
        ane_job_init(&scrub, &program, image, ANE_PROVEN_QUEUE);
        static constexpr auto self = [](void* host) { return static_cast<ScriptedEngine*>(host); };
        const ane_engine_config config = {
            .mmio = {[](void* host, u32 offset) { return self(host)->read(offset); },
                     [](void* host, u32 offset, u32 value) { self(host)->write(offset, value); },
                     this},
            .power_cycle = [](void* host) { return self(host)->power_cycle(); },
            .job_done =
                [](void* host, ane_job* job, int error) {
                    self(host)->outcomes.push_back({job, error});
                },
            .slot_count = options.slot_count,
            .polled = options.polled,
            .ring_early = options.ring_early,
            .enter = [](void* host, ane_client* client) { return self(host)->enter(client); },
            .scrub = options.scrubs ? &scrub : nullptr};
        ane_engine_init(&engine, &config);
    }

    const ane_job* submit(uint32_t queue, bool* guilty = nullptr, ane_client* client = nullptr) {
        ane_job& job = jobs_.emplace_back();
        ane_job_init(&job, &program, image, queue);
        job.guilty = guilty;
        job.client = client;
        ane_engine_submit(&engine, &job, now);
        return &job;
    }

    void post(uint32_t fifo, uint32_t task, uint32_t network_id, uint32_t code = 5) {
        fifos_[fifo].push_back(code << 24 | network_id << 16 | task);
    }
    void post_end(uint32_t fifo) {
        post(fifo, program.task_count - 1, ane_network_id(engine.running->slot));
    }
    void interrupt() { ane_engine_interrupt(&engine, now); }

    /// Ends the running job as healthy hardware would, and returns it.
    const ane_job* finish() {
        const ane_job* job = engine.running;
        post_end(0);
        post_end(1);
        idle = !engine.following;
        interrupt();
        return job;
    }

    void reach_deadline() {
        now = engine.deadline;
        ane_engine_timer(&engine, now);
    }

    /// Lets time pass, with no event, until the driver gives up on the running job.
    void time_out() {
        const uint64_t resets = engine.counts.resets, limit = now + ANE_WATCHDOG_NS;
        while (engine.counts.resets == resets && engine.deadline <= limit)
            reach_deadline();
    }

    bool slot_is_valid(uint32_t queue, uint32_t slot) {
        return registers[0x210a0 + 0x148 * queue + 0x8c * slot] & 1;
    }

    ane_engine engine;
    ane_job scrub;
    uint64_t now = 0;
    bool idle = true;
    /// As after a DART fault, when any read before a power cycle would hang the SoC.
    bool faulted = false;
    /// Reads of the idle bit that still give 0, as just after power-up.
    int busy_reads = 0;
    int failing_resets = 0, reset_error = -EIO, enter_error = 0;

    std::map<uint32_t, uint32_t> registers = {{0x2000c, 0x2000}};
    std::vector<Write> writes;
    std::vector<Outcome> outcomes;
    /// Each address space that the engine was asked to enter.
    std::vector<const ane_client*> entered;
    int entries_while_busy = 0;
    int doorbells = 0, doorbells_while_busy = 0, fatal_reads = 0, power_cycles = 0;

private:
    uint32_t read(uint32_t offset) {
        fatal_reads += faulted;
        for (uint32_t i = 0; i < fifos_.size(); ++i) {
            if (offset == 0x20014 + 0x14 * i)
                return fifos_[i].size();
            if (offset == 0x20018 + 0x14 * i)
                return fifos_[i].at(0);
            if (offset == 0x20024 + 0x14 * i)
                fifos_[i].pop_front();
        }
        if (offset == 0x20054 && busy_reads > 0) {
            --busy_reads;
            return 0;
        }
        return offset == 0x20054 ? idle : registers[offset];
    }

    void write(uint32_t offset, uint32_t value) {
        writes.push_back({offset, value});
        registers[offset] = value;
        if (offset == doorbell) {
            ++doorbells;
            doorbells_while_busy += !idle;
            idle = false;
        }
    }

    int enter(const ane_client* client) {
        entered.push_back(client);
        entries_while_busy += !idle;
        return enter_error;
    }

    int power_cycle() {
        if (++power_cycles <= failing_resets)
            return reset_error;
        registers = {{0x2000c, 0x2000}};
        fifos_ = {};
        faulted = false;
        idle = true;
        return 0;
    }

    std::deque<ane_job> jobs_;
    std::array<std::deque<uint32_t>, 2> fifos_;
};

using Outcomes = std::vector<ScriptedEngine::Outcome>;
