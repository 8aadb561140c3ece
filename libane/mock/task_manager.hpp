// SPDX-License-Identifier: MIT
// The task manager and its queues, as the host sees them through registers.
//
// Much of this has not been observed on silicon. Each guess is made in one function of its own,
// marked "Guess", and Switches selects among the readings that are thought possible.
#pragma once

#include "libane/mock/datapath/datapath.hpp"
#include "libane/mock/event_fifo.hpp"
#include "libane/mock/switches.hpp"
#include "libane/mock/task_chain.hpp"

#include <optional>
#include <string>

namespace ane::mock {

/// Jobs started from each slot of each queue.
using SlotCounts = std::array<std::array<uint64_t, ANE_SLOT_COUNT>, ANE_QUEUE_COUNT>;

enum class Power { On, OffButParent, Off };

/// What a step did, for a host that keeps time or a trace.
struct Step {
    enum class Kind { None, JobStarted, TaskRan, JobEnded, Stalled, Hung } kind = Kind::None;
    uint32_t queue = 0;
    uint32_t slot = 0;
    uint32_t task = 0; ///< Its index in the job, if one ran.
    Outcome outcome;   ///< No register of the hardware tells this.
};

/// It has no thread and no clock: the host calls step(), and serialises all calls.
class TaskManager {
public:
    /// Starts powered on.
    TaskManager(Datapath& datapath, Bus& descriptors, Bus& tensors, const Switches& switches);
    TaskManager(Datapath& datapath, Bus& bus, const Switches& switches = {})
        : TaskManager(datapath, bus, bus, switches) {}

    /// Offsets are in the engine window. Both throw Fault where the SoC would not survive, as with
    /// the power off, or where there is no register.
    uint32_t read(uint32_t offset);
    void write(uint32_t offset, uint32_t value);

    /// Cutting the power loses every register, job and event.
    void set_power(Power power);

    /// Whether step() would do anything. A hung engine has no work.
    bool has_work() const;
    /// Starts a job whose doorbell has been rung, or else runs one task of the current job.
    Step step(uint64_t now_ns);
    /// Whether the next step runs a task.
    bool is_running() const;
    /// Whether an access that a DART refused is being retried.
    bool is_stalled() const { return state_.stalled; }

    /// The level of the interrupt line.
    bool interrupt() const;

    /// Also for a cause that only the host can see.
    void hang(std::string reason);
    /// Why the engine hangs; empty if it does not. Only a power cycle ends a hang.
    const std::string& diagnosis() const { return state_.hang; }
    const SlotCounts& jobs_started() const { return jobs_started_; }

private:
    struct Job {
        TaskChain chain;
        uint32_t slot;
        bool end_reported = false;
    };

    struct Queue {
        /// The queue's own registers, then those of its slots.
        std::array<uint32_t, ANE_TQ_STRIDE / sizeof(uint32_t)> words = {};
        /// The oldest first. One with no tasks has not been rung.
        std::array<ChainStart, ANE_SLOT_COUNT> doorbells = {};
        std::optional<Job> job;

        ane_tq registers() const;
        ane_slot slot(uint32_t index) const;
        uint32_t pending_tasks() const;
    };

    /// All that a power cycle loses.
    struct State {
        State();

        std::array<uint32_t, ANE_TM_WORDS> words = {};
        std::array<Queue, ANE_QUEUE_COUNT> queues;
        std::array<EventFifo, ANE_FIFO_COUNT> fifos;
        std::string hang;
        std::optional<uint32_t> latest_queue; ///< That of the task to run most recently.
        bool stalled = false;
        bool has_interrupted = false;
        /// The datapath lost its power in the middle of a job, and the task manager did not.
        bool deranged = false;
    };

    uint32_t& stored(uint32_t offset);
    uint32_t tm_word(uint32_t offset) const;
    uint32_t read_queue_status(uint32_t offset, uint32_t otherwise) const;
    bool has_started_job() const;
    bool has_pending_tasks() const;
    bool has_other_valid_slot(uint32_t queue) const;
    bool idle() const;
    bool fifos_want_interrupt() const;
    void lose_datapath_alone();
    void ring(uint32_t doorbell);
    std::optional<uint32_t> arbitrate() const;
    uint32_t choose_slot(uint32_t queue, uint32_t network_id) const;
    Step start_job(uint32_t queue);
    Outcome execute(uint32_t queue, const ane_header& header, const Bars& bars);
    Step run_task(uint32_t queue, uint64_t now_ns);
    void post_events(const ane_header& header, uint32_t queue, uint64_t now_ns);

    Datapath& datapath_;
    Bus& descriptors_;
    Bus& tensors_;
    Switches switches_;
    Power power_ = Power::On;
    State state_;
    SlotCounts jobs_started_ = {};
};

} // namespace ane::mock
