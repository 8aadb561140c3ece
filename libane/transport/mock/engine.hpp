// SPDX-License-Identifier: MIT
// The driver's state machine wired to the mock hardware, on a thread and a clock of their own.
#pragma once

#include "kernel/userspace/ane_core.hpp"
#include "libane/mock/task_manager.hpp"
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
    /// Called on the device thread.
    using JobDone = std::function<void(ane_job& job, int error, const Findings& findings)>;

    Engine(mock::Bus& bus, unsigned threads, const mock::Switches& switches, JobDone job_done);
    /// Lets the current task finish, and hands back every job, cancelled.
    ~Engine();

    /// Never waits for the hardware.
    void enqueue(std::span<ane_job* const> jobs);
    /// Stands still once this many more jobs have ended, until it is called again or closed.
    void allow_jobs(uint64_t count);
    /// Says that the DARTs' TLBs were flushed while there were jobs.
    void flush_during_job() { flushed_ = true; }
    uint32_t slot_count() const;

    // These are as of the latest job to end.
    bool is_wedged() const;
    mock::SlotCounts jobs_started() const;
    /// In the words of the module's debugfs file.
    std::string state() const;

private:
    ane_engine_config hooks();
    int power_cycle();
    void hand_back(ane_job& job, int error);
    void run();
    void step();
    void suffer_from_darts();
    void publish();
    void note_overflow(const mock::Step& step);

    const mock::Switches switches_;
    std::atomic<bool> flushed_ = false;

    // Only the device thread touches these.
    mock::Datapath datapath_;
    mock::TaskManager task_manager_;
    ane_engine driver_ = {};
    uint64_t now_ns_ = 0;
    std::string diagnosis_;
    std::map<const ane_job*, std::vector<Overflow>> overflows_; ///< Of jobs in flight.
    JobDone job_done_;

    mutable std::mutex mutex_; ///< Guards the next five. Never held while `job_done_` runs.
    std::vector<ane_job*> inbox_;
    bool closing_ = false;
    uint64_t jobs_allowed_ = UINT64_MAX;
    mock::SlotCounts jobs_started_ = {};
    struct {
        ane_engine_counts counts;
        bool polled, ring_early, wedged;
    } state_ = {};
    std::condition_variable wake_;

    std::thread thread_;
};

} // namespace ane::transport
