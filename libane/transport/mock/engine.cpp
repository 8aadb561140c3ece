// SPDX-License-Identifier: MIT
#include "libane/transport/mock/engine.hpp"

#include <fmt/format.h>

#include <utility>

namespace ane::transport {
namespace {

/// Only orders events; it models nothing.
constexpr uint64_t step_ns = 1000;
// A job takes one step to start and one for each task, whatever the task's size.
static_assert(step_ns < ANE_WATCHDOG_NS && (1 + ANE_TM_TASK_COUNT_MAX) * step_ns < ANE_MAX_JOB_NS);

using mock::Switches;

/// With `table_switch=wedges`, open mocks act as one engine that is in this one's address space.
std::atomic<const Engine*> holder = nullptr;

} // namespace

Engine::Engine(mock::Bus& bus, unsigned threads, const Switches& switches, JobDone job_done)
    : switches_(switches), datapath_(threads, switches.datapath),
      task_manager_(datapath_, bus, switches), job_done_(std::move(job_done)) {
    const ane_engine_config config = hooks();
    ane_engine_init(&driver_, &config);
    publish();
    thread_ = std::thread(&Engine::run, this);
}

Engine::~Engine() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
    }
    wake_.notify_one();
    thread_.join();
    const Engine* self = this;
    holder.compare_exchange_strong(self, nullptr);
}

// Here and in hooks(), the mode is the one that the module's probe would find.
uint32_t Engine::slot_count() const {
    return switches_.second_slot == Switches::SecondSlot::Works ? ANE_SLOT_COUNT : 1;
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
        .slot_count = slot_count(),
        .ring_early = switches_.ring_early && slot_count() > 1 &&
                      switches_.busy_doorbell == Switches::BusyDoorbell::Held,
    };
}

int Engine::power_cycle() {
    // A second attempt at a reset no longer finds the cause.
    if (diagnosis_.empty())
        diagnosis_ = task_manager_.diagnosis();
    const bool parent_stays_on = switches_.power_cycle == Switches::PowerCycle::NeedsParent;
    task_manager_.set_power(parent_stays_on ? mock::Power::OffButParent : mock::Power::Off);
    task_manager_.set_power(mock::Power::On);
    return 0;
}

void Engine::publish() {
    jobs_started_ = task_manager_.jobs_started();
    state_ = {driver_.counts, driver_.watch.polled, driver_.config.ring_early, driver_.wedged};
}

void Engine::hand_back(ane_job& job, int error) {
    {
        const std::lock_guard lock(mutex_);
        publish();
        if (jobs_allowed_ > 0)
            --jobs_allowed_;
    }
    Findings findings{std::exchange(diagnosis_, {})};
    if (auto overflows = overflows_.extract(&job))
        findings.overflows = std::move(overflows.mapped());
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

bool Engine::is_wedged() const {
    const std::lock_guard lock(mutex_);
    return state_.wedged;
}

std::string Engine::state() const {
    const auto word = [](bool holds) { return holds ? "yes" : "no"; };
    const std::lock_guard lock(mutex_);
    return fmt::format("interrupts: {}\nslots: {}\nring_early: {}\ncan_reset: yes\nwedged: {}\n"
                       "interrupted_jobs: {}\npolled_jobs: {}\nresets: {}\n",
                       word(!state_.polled), slot_count(), word(state_.ring_early),
                       word(state_.wedged), state_.counts.interrupted_jobs,
                       state_.counts.polled_jobs, state_.counts.resets);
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
    if (!step.outcome.overflowed && !step.outcome.rounded_to_infinity)
        return;
    for (const ane_job* job : {driver_.running, driver_.following})
        if (job && job->tm_queue == step.queue && job->slot == step.slot)
            overflows_[job].push_back({step.task, step.outcome.overflowed});
}

void Engine::suffer_from_darts() {
    if (switches_.tlb_flush == Switches::Risk::Wedges && flushed_.exchange(false))
        task_manager_.hang("the TLBs were flushed during a job");
    if (switches_.table_switch == Switches::Risk::Wedges)
        if (const Engine* last = holder.exchange(this); last && last != this)
            task_manager_.hang("the DARTs changed to another file's tables");
}

void Engine::step() {
    if (now_ns_ >= driver_.deadline) {
        ane_engine_timer(&driver_, now_ns_);
    } else if (task_manager_.interrupt() && !driver_.watch.polled) {
        ane_engine_interrupt(&driver_, now_ns_);
    } else if (task_manager_.has_work()) {
        now_ns_ += step_ns;
        suffer_from_darts();
        note_overflow(task_manager_.step(now_ns_));
    } else if (driver_.running) {
        now_ns_ = driver_.deadline;
    }
}

} // namespace ane::transport
