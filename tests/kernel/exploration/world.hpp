// SPDX-License-Identifier: MIT
// The driver's state machine between its host and its hardware, with everything that either may do
// next, and the promises that it must keep.
#pragma once

#include "tests/kernel/exploration/hardware.hpp"

#include <string>
#include <vector>

namespace exploration {

constexpr size_t most_jobs = 5, most_contexts = 4, most_clients = 3;

struct Scenario {
    struct Context {
        uint8_t client, queue;
        uint8_t jobs; ///< At once. Each may be submitted again once it has ended, for ever.
    };

    const char* name;
    std::vector<Context> contexts;
    uint32_t slot_count = ANE_SLOT_COUNT;
    bool polled = false, ring_early = false, scrubs = true;
};

struct Event {
    enum class Kind : uint8_t {
        Submit,       ///< To context `index`, even if that is banned or its client closed.
        NewContext,   ///< In place of a banned one.
        Close,        ///< Client `index`.
        NewClient,    ///< In place of a closed one.
        HardwareStep, ///< The next phase of the running job.
        DroppedEvent, ///< The same, but the second FIFO is full.
        Interrupt,    ///< With or without cause. None need ever come.
        Poll,
        SliceEnds,
        Silence,     ///< The hardware does no more, and only timers follow, late.
        DartFault,   ///< In the running job.
        FailedReset, ///< The same, and the power will not cycle.
        Revive,
        PauseOrResume,
    };

    Kind kind;
    uint8_t index = 0;

    std::string name() const;
};

std::vector<Event> events_of(const Scenario& scenario);

/// Plain bytes that point into themselves: a copy is good only once it is copied back. Two worlds
/// with the same bytes have the same future.
class World {
public:
    void begin(const Scenario& scenario);
    /// Returns false, having changed nothing, if the event cannot happen now.
    bool apply(Event event);

    /// Null while all is well.
    const char* broken_promise() const { return broken_ ? broken_ : hardware_.broken_rule; }
    /// Bit n is set while job n has been submitted, and neither started nor handed back.
    uint32_t waiting_jobs() const;
    /// Whether a doorbell has been rung since the last call.
    bool take_doorbell();

private:
    /// What has really become of a job.
    enum class Fate : uint8_t { Unused, Waiting, Started, Finished };
    struct Entry {
        uint8_t context;
        uint8_t place; ///< Jobs of its context that are ahead of it.
        Fate fate;
        bool stuck; ///< It, or another job of its context, has hung or faulted.
    };

    ane_engine_config hooks();
    void require(bool holds, const char* otherwise);
    void on_doorbell();
    int on_enter(ane_client* client);
    void cut_power();
    int on_power_cycle();
    void on_job_done(const ane_job& job, int error);

    bool perform(Event event);
    bool submit(uint8_t context);
    bool step_hardware(bool drops_event);
    void get_stuck();
    void fall_silent();
    size_t jobs_of_context(uint8_t context) const;
    size_t jobs_of_client(const ane_client& client) const;
    void check();
    void forget_history();

    const Scenario* scenario_;
    const char* broken_;
    ane_engine engine_;
    std::array<ane_job, most_jobs + 1> jobs_; ///< The last is the scrub.
    std::array<Entry, most_jobs> entries_;
    std::array<ane_client, most_clients> clients_;
    std::array<bool, most_contexts> guilty_;
    Hardware hardware_;
    const ane_client* space_; ///< That the DARTs translate in.
    /// Whose data the engine holds. It outlasts its owner, as `departed`.
    const ane_client* residue_;
    uint64_t now_;
    bool resets_fail_, scrub_has_hung_, rang_;
};

} // namespace exploration
