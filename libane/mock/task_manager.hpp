// SPDX-License-Identifier: MIT
// The task manager and its queues, as the host sees them through registers.
//
// Much of this has not been observed on silicon. Each guess is made in one function of its own,
// marked "Guess", which is where a switch for another reading belongs.
#pragma once

#include "libane/mock/datapath/datapath.hpp"
#include "libane/mock/event_fifo.hpp"
#include "libane/mock/task_chain.hpp"

#include <deque>
#include <optional>
#include <string>

namespace ane::mock {

/// Jobs started from each slot of each queue.
using SlotCounts = std::array<std::array<uint64_t, ANE_SLOT_COUNT>, ANE_QUEUE_COUNT>;

/// It has no thread and no clock: the host calls step(), and serialises all calls.
class TaskManager {
public:
    /// Starts powered on.
    TaskManager(Datapath& datapath, Bus& bus);

    /// Offsets are in the engine window. Both throw Fault where the SoC would not survive: with
    /// the power off, or where there is no register.
    uint32_t read(uint32_t offset);
    void write(uint32_t offset, uint32_t value);

    /// Cutting the power loses every register, job and event, and the datapath's contents.
    void set_power(bool on);

    /// Whether step() would do anything. A hung engine has no work.
    bool has_work() const;
    /// Starts a job whose doorbell has been rung, or else runs one task of the current job.
    void step(uint64_t now_ns);

    /// The level of the interrupt line.
    bool interrupt() const;

    /// Why the engine hangs; empty if it does not. Only a power cycle ends a hang.
    const std::string& diagnosis() const { return state_.hang; }
    const SlotCounts& jobs_started() const { return jobs_started_; }

private:
    struct Queue {
        /// The queue's own registers, then those of its slots.
        std::array<uint32_t, ANE_TQ_STRIDE / sizeof(uint32_t)> words = {};
        std::deque<ChainStart> doorbells;

        ane_tq registers() const;
        ane_slot slot(uint32_t index) const;
    };

    struct Job {
        TaskChain chain;
        uint32_t queue;
        uint32_t slot;
    };

    /// All that a power cycle loses.
    struct State {
        State();

        std::array<uint32_t, ANE_TM_WORDS> words = {};
        std::array<Queue, ANE_QUEUE_COUNT> queues;
        std::array<EventFifo, ANE_FIFO_COUNT> fifos;
        std::optional<Job> job;
        std::string hang;
    };

    uint32_t& stored(uint32_t offset);
    uint32_t tm_word(uint32_t offset) const;
    uint32_t read_queue_status(uint32_t offset, uint32_t otherwise) const;
    bool idle() const;
    void ring(uint32_t doorbell);
    std::optional<uint32_t> arbitrate() const;
    uint32_t choose_slot(uint32_t queue, uint32_t network_id) const;
    void start_job(uint32_t queue);
    void run_task(uint64_t now_ns);
    void post_events(const ane_header& header, uint64_t now_ns);
    void hang(std::string reason);

    Datapath& datapath_;
    Bus& bus_;
    bool powered_ = true;
    State state_;
    SlotCounts jobs_started_ = {};
};

} // namespace ane::mock
