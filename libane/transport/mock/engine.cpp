// SPDX-License-Identifier: MIT
#include "libane/transport/mock/engine.hpp"

#include <utility>

namespace ane::transport {
namespace {

/// Only orders events; it models nothing.
constexpr uint64_t step_ns = 1000;
// A job takes one step to start and one for each task, whatever the task's size.
static_assert(step_ns < ANE_WATCHDOG_NS && (1 + ANE_TM_TASK_COUNT_MAX) * step_ns < ANE_MAX_JOB_NS);

} // namespace

Engine::Engine(mock::Bus& bus, unsigned threads, JobDone job_done)
    : datapath_(threads), task_manager_(datapath_, bus, {.memory = mock::Switches::Memory::Marker}),
      job_done_(std::move(job_done)) {
    const ane_engine_config config = hooks();
    ane_engine_init(&driver_, &config);
    thread_ = std::thread(&Engine::run, this);
}

Engine::~Engine() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
    }
    wake_.notify_one();
    thread_.join();
}

ane_engine_config Engine::hooks() {
    static constexpr auto self = [](void* host) { return static_cast<Engine*>(host); };
    return {
        .mmio = {.read = [](void* host,
                            u32 offset) { return self(host)->task_manager_.read(offset); },
                 .write = [](void* host, u32 offset,
                             u32 value) { self(host)->task_manager_.write(offset, value); },
                 .host = this},
        .power_cycle = [](void* host) { return self(host)->power_cycle(); },
        .job_done = [](void* host, ane_job* job, int error) { self(host)->hand_back(*job, error); },
        .slot_count = ANE_SLOT_COUNT,
    };
}

int Engine::power_cycle() {
    diagnosis_ = task_manager_.diagnosis();
    task_manager_.set_power(mock::Power::Off);
    task_manager_.set_power(mock::Power::On);
    return 0;
}

void Engine::hand_back(ane_job& job, int error) {
    {
        const std::lock_guard lock(mutex_);
        jobs_started_ = task_manager_.jobs_started();
        if (jobs_allowed_ > 0)
            --jobs_allowed_;
    }
    Findings findings{std::exchange(diagnosis_, {})};
    if (const auto overflow = first_overflows_.extract(&job))
        findings.first_overflow = overflow.mapped();
    job_done_(job, error, findings);
}

void Engine::enqueue(std::span<ane_job* const> jobs) {
    const std::lock_guard lock(mutex_);
    inbox_.insert(inbox_.end(), jobs.begin(), jobs.end());
    wake_.notify_one();
}

void Engine::allow_jobs(uint64_t count) {
    const std::lock_guard lock(mutex_);
    jobs_allowed_ = count;
    wake_.notify_one();
}

mock::SlotCounts Engine::jobs_started() const {
    const std::lock_guard lock(mutex_);
    return jobs_started_;
}

void Engine::run() {
    std::vector<ane_job*> arrivals;
    for (;;) {
        std::unique_lock lock(mutex_);
        wake_.wait(lock, [&] {
            return closing_ || (jobs_allowed_ > 0 && (!inbox_.empty() || driver_.running));
        });
        const bool closing = closing_;
        arrivals.clear();
        arrivals.swap(inbox_);
        lock.unlock();

        // Cancelling a job releases those that waited for it, so closing can take several rounds.
        if (closing && arrivals.empty() && !driver_.running)
            return;
        for (ane_job* job : arrivals)
            ane_engine_submit(&driver_, job, now_ns_);
        if (closing)
            ane_engine_stop(&driver_);
        else
            step();
    }
}

void Engine::note_overflow(const mock::Step& step) {
    if (!step.first_overflow)
        return;
    for (const ane_job* job : {driver_.running, driver_.following})
        if (job && job->tm_queue == step.queue && job->slot == step.slot)
            first_overflows_.emplace(job, *step.first_overflow);
}

void Engine::step() {
    if (now_ns_ >= driver_.deadline) {
        ane_engine_timer(&driver_, now_ns_);
    } else if (task_manager_.interrupt()) {
        ane_engine_interrupt(&driver_, now_ns_);
    } else if (task_manager_.has_work()) {
        now_ns_ += step_ns;
        note_overflow(task_manager_.step(now_ns_));
    } else if (driver_.running) {
        now_ns_ = driver_.deadline;
    }
}

} // namespace ane::transport
