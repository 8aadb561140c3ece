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

/// Short enough for a string to hold without allocating.
constexpr const char* out_of_memory = "out of memory";

using mock::Switches;

/// With `table_switch=wedges`, open mocks act as one engine that is in this one's address space.
std::atomic<const Engine*> holder = nullptr;

bool is_due(uint64_t& count, uint32_t every) {
    return every != 0 && ++count % every == 0;
}

} // namespace

Engine::Engine(unsigned threads, const Switches& switches, const EngineOptions& options)
    : switches_(switches), options_(options),
      scrub_(options.shared && options.scrub ? std::make_unique<Scrub>() : nullptr),
      tensors_(options.stray_read_offset, options.stray_write_offset),
      datapath_(threads, switches.datapath),
      task_manager_(datapath_, descriptors_, tensors_, switches) {
    datapath_.allow_stale_l2(options.stale_l2);
    enter(nullptr);
    const ane_engine_config config = hooks();
    ane_engine_init(&driver_, &config);
    publish();
    thread_ = std::thread(&Engine::run, this);
}

Engine::~Engine() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    wake_.notify_one();
    thread_.join();
    const Engine* self = this;
    holder.compare_exchange_strong(self, nullptr);
}

// In these two, the mode is the one that the module's probe would find.
uint32_t Engine::slot_count() const {
    return switches_.second_slot == Switches::SecondSlot::Works ? ANE_SLOT_COUNT : 1;
}

bool Engine::rings_early() const {
    return switches_.ring_early && slot_count() > 1 &&
           switches_.busy_doorbell == Switches::BusyDoorbell::Held;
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
        .ring_early = rings_early(),
        .enter = [](void* host, ane_client* client) { return self(host)->enter(client); },
        .scrub = scrub_ ? &scrub_->job() : nullptr,
    };
}

int Engine::power_cycle() {
    // A second attempt at a reset no longer finds the cause.
    if (diagnosis_.empty()) {
        try {
            diagnosis_ = task_manager_.diagnosis();
        } catch (const std::bad_alloc&) {
            diagnosis_ = out_of_memory;
        }
    }
    const bool parent_stays_on = switches_.power_cycle == Switches::PowerCycle::NeedsParent;
    task_manager_.set_power(parent_stays_on ? mock::Power::OffButParent : mock::Power::Off);
    task_manager_.set_power(mock::Power::On);
    return 0;
}

int Engine::enter(ane_client* client) {
    mock::Bus* const space = client   ? &static_cast<Client*>(client)->space
                             : scrub_ ? &scrub_->space()
                                      : nullptr;
    descriptors_.enter(space);
    tensors_.enter(space);
    return 0;
}

void Engine::publish() {
    status_ = {driver_.counts, mishaps_, task_manager_.jobs_started(), driver_.watch.polled,
               driver_.wedged};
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
    Client& client = static_cast<Client&>(*job.client);
    client.job_done(job, error, std::move(findings));
    // Last, because that call may have enqueued the jobs that waited for this one.
    --client.jobs;
}

void Engine::enqueue(const ane_queue& jobs) {
    const std::lock_guard lock(mutex_);
    for (ane_job* next = jobs.first; next;) {
        ane_job* job = std::exchange(next, next->next);
        ++static_cast<Client*>(job->client)->jobs;
        ane_queue_append(&inbox_, job);
    }
    wake_.notify_one();
}

void Engine::close(Client& client) {
    std::unique_lock lock(mutex_);
    left_.wait(lock, [&] { return !leaving_; });
    leaving_ = &client;
    wake_.notify_one();
    left_.wait(lock, [&] { return leaving_ != &client; });
}

void Engine::allow_jobs(uint64_t count) {
    const std::lock_guard lock(mutex_);
    jobs_allowed_ = count;
    wake_.notify_one();
}

Engine::Status Engine::status() const {
    const std::lock_guard lock(mutex_);
    return status_;
}

std::string Engine::state() const {
    const auto word = [](bool holds) { return holds ? "yes" : "no"; };
    const Status now = status();
    return fmt::format("interrupts: {}\nslots: {}\nring_early: {}\ncan_reset: yes\nwedged: {}\n"
                       "interrupted_jobs: {}\npolled_jobs: {}\nresets: {}\n",
                       word(!now.polled), slot_count(), word(rings_early()), word(now.wedged),
                       now.counts.interrupted_jobs, now.counts.polled_jobs, now.counts.resets);
}

void Engine::run() {
    for (;;) {
        std::unique_lock lock(mutex_);
        wake_.wait(lock, [&] {
            return stopping_ || leaving_ ||
                   (jobs_allowed_ > 0 && (inbox_.first || driver_.running));
        });
        if (stopping_)
            return;
        Client* const leaving = leaving_;
        ane_job* arrival = std::exchange(inbox_, {}).first;
        lock.unlock();

        if (leaving && !leaving->closed)
            ane_engine_close_client(&driver_, leaving);
        while (arrival)
            ane_engine_submit(&driver_, std::exchange(arrival, arrival->next), now_ns_);
        if (leaving)
            see_off(*leaving);
        else
            step();
    }
}

/// Cancelling a job releases those that waited for it, so this can take several rounds.
void Engine::see_off(Client& client) {
    if (!options_.shared)
        ane_engine_stop(&driver_);
    if (driver_.running && driver_.running->client == &client)
        step();
    if (client.jobs > 0)
        return;

    ane_engine_forget_client(&driver_, &client);
    const std::lock_guard lock(mutex_);
    leaving_ = nullptr;
    left_.notify_all();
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

bool Engine::takes_interrupt() {
    if (!task_manager_.interrupt() || driver_.watch.polled) {
        interrupt_is_lost_ = false;
        return false;
    }
    if (!interrupt_is_lost_ && is_due(interrupts_, options_.lose_interrupt_every)) {
        interrupt_is_lost_ = true;
        ++mishaps_.lost_interrupts;
    }
    return !interrupt_is_lost_;
}

void Engine::step_hardware() {
    now_ns_ += step_ns;
    try {
        suffer_from_darts();
        note_overflow(task_manager_.step(now_ns_));
    } catch (const std::bad_alloc&) {
        task_manager_.hang(out_of_memory);
    }

    if (descriptors_.take_fault() || tensors_.take_fault()) {
        ++mishaps_.dart_faults;
        ane_engine_fault(&driver_, now_ns_);
    } else if (!task_manager_.diagnosis().empty()) {
        ++mishaps_.hangs;
    } else if (is_due(steps_, options_.spurious_interrupt_every) && !driver_.watch.polled &&
               !task_manager_.interrupt()) {
        ++mishaps_.spurious_interrupts;
        ane_engine_interrupt(&driver_, now_ns_);
    }
}

void Engine::step() {
    if (now_ns_ >= driver_.deadline)
        ane_engine_timer(&driver_, now_ns_);
    else if (takes_interrupt())
        ane_engine_interrupt(&driver_, now_ns_);
    else if (task_manager_.has_work())
        step_hardware();
    else if (driver_.running)
        now_ns_ = driver_.deadline;
}

} // namespace ane::transport
