// SPDX-License-Identifier: MIT
// The driver's state machine wired to the mock hardware, on a thread and a clock of their own.
#pragma once

#include "libane/mock/task_manager.hpp"
#include "libane/transport/mock/darts.hpp"
#include "libane/transport/mock/engine_options.hpp"
#include "libane/transport/mock/scrub.hpp"
#include "libane/transport/transport.hpp"

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace ane::transport {

/// What the mock knows of a job, and a driver could not.
struct Findings {
    std::string diagnosis; ///< Why it hung, if it did.
    std::vector<Overflow> overflows;
};

/// Its time is virtual: a task takes the same short time however slow the host is, and when the
/// hardware can do nothing more the clock jumps to the driver's next deadline.
class Engine {
public:
    /// Called on the device thread. It must not throw.
    using JobDone = std::function<void(ane_job& job, int error, Findings findings)>;

    /// An open file, as the engine knows it.
    struct Client : ane_client {
        Client(mock::Bus& space, JobDone job_done)
            : ane_client{}, space(space), job_done(std::move(job_done)) {}

        mock::Bus& space;
        const JobDone job_done;
        std::atomic<size_t> jobs = 0; ///< Enqueued, and not yet handed back.
    };

    /// What has gone wrong so far.
    struct Mishaps {
        uint64_t hangs = 0, dart_faults = 0, lost_interrupts = 0, spurious_interrupts = 0;
    };

    struct Status {
        ane_engine_counts counts = {};
        Mishaps mishaps;
        mock::SlotCounts jobs_started = {};
        bool polled = false, wedged = false;
    };

    Engine(unsigned threads, const mock::Switches& switches, const EngineOptions& options);
    /// Every client must have been closed.
    ~Engine();

    /// Each job's `client` is a Client. Never waits for the hardware, and cannot fail.
    void enqueue(const ane_queue& jobs);
    /// Returns once the client has all its jobs back. Those that have not started are cancelled.
    /// So is a running one, after its current task, unless the engine is shared.
    void close(Client& client);
    /// Stands still once this many more jobs have ended, until it is called again. It still does
    /// what close() needs.
    void allow_jobs(uint64_t count);
    /// Says that the DARTs' TLBs were flushed while there were jobs.
    void flush_during_job() { flushed_ = true; }
    uint32_t slot_count() const;

    // These are as of the latest job to end.
    Status status() const;
    /// In the words of the module's debugfs file.
    std::string state() const;

private:
    bool rings_early() const;
    ane_engine_config hooks();
    int power_cycle();
    int enter(ane_client* client);
    void hand_back(ane_job& job, int error);
    void publish();
    void run();
    void see_off(Client& client);
    void step();
    bool takes_interrupt();
    void step_hardware();
    void suffer_from_darts();
    void note_overflow(const mock::Step& step);

    const mock::Switches switches_;
    const EngineOptions options_;
    std::atomic<bool> flushed_ = false;

    // Only the device thread touches these.
    std::unique_ptr<Scrub> scrub_; ///< Null if there is none to run.
    Darts descriptors_, tensors_;
    mock::Datapath datapath_;
    mock::TaskManager task_manager_;
    ane_engine driver_ = {};
    uint64_t now_ns_ = 0;
    uint64_t interrupts_ = 0, steps_ = 0;
    bool interrupt_is_lost_ = false; ///< Until the line drops.
    Mishaps mishaps_;
    std::string diagnosis_;
    std::map<const ane_job*, std::vector<Overflow>> overflows_; ///< Of jobs in flight.

    mutable std::mutex mutex_; ///< Guards the next five. Never held while a `job_done` runs.
    ane_queue inbox_ = {};
    Client* leaving_ = nullptr; ///< Clients close one at a time.
    bool stopping_ = false;
    uint64_t jobs_allowed_ = UINT64_MAX;
    Status status_;
    std::condition_variable wake_, left_;

    std::thread thread_;
};

} // namespace ane::transport
