// SPDX-License-Identifier: MIT
#include "tests/kernel/exploration/world.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

namespace exploration {
namespace {

using Kind = Event::Kind;
using Phase = Hardware::Phase;

constexpr uint8_t scrub_job = most_jobs;
/// Where the clock is put back to after each event.
constexpr uint64_t origin = ANE_MAX_JOB_NS;
/// Were a job to take no time, no slice need ever end.
constexpr uint64_t shortest_job_ns = ANE_SLICE_NS / 2;
constexpr ane_client departed = {};

} // namespace

std::string Event::name() const {
    constexpr std::array names = {
        "submit to context", "replace context", "close client", "replace client", "hardware step",
        "dropped event",     "interrupt",       "poll",         "slice ends",     "silence",
        "DART fault",        "failed reset",    "revive",       "pause or resume"};
    const std::string text = names.at(static_cast<size_t>(kind));
    return kind <= Kind::NewClient ? text + " " + std::to_string(index) : text;
}

std::vector<Event> events_of(const Scenario& scenario) {
    std::vector<Event> events;
    for (size_t index = 0; index < scenario.contexts.size(); ++index)
        for (const Kind kind : {Kind::Submit, Kind::NewContext})
            events.push_back({kind, static_cast<uint8_t>(index)});
    for (uint8_t client = 0; client < most_clients; ++client)
        if (std::ranges::count(scenario.contexts, client, &Scenario::Context::client) > 0)
            for (const Kind kind : {Kind::Close, Kind::NewClient})
                events.push_back({kind, client});
    for (const Kind kind :
         {Kind::HardwareStep, Kind::DroppedEvent, Kind::Interrupt, Kind::Poll, Kind::SliceEnds,
          Kind::Silence, Kind::DartFault, Kind::FailedReset, Kind::Revive, Kind::PauseOrResume})
        events.push_back({kind});
    return events;
}

void World::begin(const Scenario& scenario) {
    std::memset(this, 0, sizeof *this);
    scenario_ = &scenario;
    now_ = origin;
    size_t job = 0;
    for (size_t context = 0; context < scenario.contexts.size(); ++context)
        for (uint8_t count = 0; count < scenario.contexts[context].jobs; ++count)
            entries_.at(job++).context = context;
    for (; job < most_jobs; ++job)
        entries_[job].context = most_contexts;
    ane_job_init(&jobs_[scrub_job], &program, image_of(scrub_job), ANE_PROVEN_QUEUE);
    const ane_engine_config config = hooks();
    ane_engine_init(&engine_, &config);
    forget_history();
}

ane_engine_config World::hooks() {
    static constexpr auto self = [](void* host) { return static_cast<World*>(host); };
    return {
        .mmio = {.read = [](void* host, u32 offset) { return self(host)->hardware_.read(offset); },
                 .write =
                     [](void* host, u32 offset, u32 value) {
                         if (self(host)->hardware_.write(offset, value))
                             self(host)->on_doorbell();
                     },
                 .host = this},
        .power_cycle = [](void* host) { return self(host)->on_power_cycle(); },
        .job_done = [](void* host, ane_job* job,
                       int error) { self(host)->on_job_done(*job, error); },
        .slot_count = scenario_->slot_count,
        .polled = scenario_->polled,
        .ring_early = scenario_->ring_early,
        .enter = [](void* host, ane_client* client) { return self(host)->on_enter(client); },
        .scrub = scenario_->scrubs ? &jobs_[scrub_job] : nullptr,
    };
}

void World::require(bool holds, const char* otherwise) {
    if (!holds && !broken_promise())
        broken_ = otherwise;
}

void World::on_doorbell() {
    const uint8_t index = hardware_.runs[hardware_.run_count - 1].job;
    const ane_job& job = jobs_[index];
    rang_ = true;
    require(!engine_.paused, "a job started during a pause");
    require(hardware_.run_count == 1 ||
                (scenario_->ring_early && job.guilty == jobs_[hardware_.runs[0].job].guilty),
            "the doorbell was rung while another job ran");
    require(space_ == job.client, "a job started in another address space than its own");
    if (index == scrub_job)
        return;

    require(entries_[index].fate == Fate::Waiting, "a job ran twice");
    require(!ane_job_is_banned(&job), "a banned job started");
    require(!residue_ || residue_ == job.client, "a job could read what another client left");
    for (const Entry& other : entries_)
        require(other.context != entries_[index].context || other.fate != Fate::Waiting ||
                    other.place >= entries_[index].place,
                "a context's jobs started out of order");
    entries_[index].fate = Fate::Started;
    residue_ = job.client;
}

int World::on_enter(ane_client* client) {
    require(hardware_.run_count == 0, "the address space changed under a job");
    for (const auto& slots : hardware_.slots)
        require(!slots[0].valid && !slots[1].valid, "the address space changed under a full slot");
    space_ = client;
    return 0;
}

void World::cut_power() {
    broken_ = broken_promise();
    std::memset(&hardware_, 0, sizeof hardware_);
}

int World::on_power_cycle() {
    if (resets_fail_)
        return -EIO;
    cut_power();
    // Otherwise the scrub would have nothing to do.
    if (!scenario_->scrubs)
        residue_ = nullptr;
    return 0;
}

void World::on_job_done(const ane_job& job, int error) {
    const auto index = static_cast<uint8_t>(&job - jobs_.data());
    require(index != scrub_job && entries_[index].fate != Fate::Unused,
            "a job was handed back twice, or was never submitted");
    if (broken_promise())
        return;

    Entry& entry = entries_[index];
    // The host cuts the power of a wedged engine before it frees anything.
    if (engine_.wedged) {
        cut_power();
        hardware_.faulted = true;
    }
    require(!hardware_.holds(index), "a job was handed back while it ran");
    require(entry.place == 0, "a context's jobs ended out of order");
    require(error == 0            ? entry.fate == Fate::Finished
            : error == -ETIMEDOUT ? entry.stuck
            : error == -ECANCELED ? ane_job_is_banned(&job)
                                  : error == -ENODEV && (resets_fail_ || scrub_has_hung_),
            error == 0 ? "a job that had not finished ended well" : "an innocent job failed");
    entry = {.context = entry.context};
    for (Entry& other : entries_)
        if (other.context == entry.context && other.place > 0)
            --other.place;
}

size_t World::jobs_of_context(uint8_t context) const {
    return std::ranges::count_if(entries_, [&](const Entry& entry) {
        return entry.context == context && entry.fate != Fate::Unused;
    });
}

size_t World::jobs_of_client(const ane_client& client) const {
    return std::ranges::count(jobs_, &client, &ane_job::client);
}

bool World::submit(uint8_t context) {
    auto* const entry = std::ranges::find_if(entries_, [&](const Entry& candidate) {
        return candidate.context == context && candidate.fate == Fate::Unused;
    });
    if (entry == entries_.end())
        return false;
    entry->place = jobs_of_context(context);
    entry->fate = Fate::Waiting;

    const auto index = static_cast<uint8_t>(entry - entries_.begin());
    ane_job& job = jobs_[index];
    ane_job_init(&job, &program, image_of(index), scenario_->contexts[context].queue);
    job.guilty = &guilty_[context];
    job.client = &clients_[scenario_->contexts[context].client];
    ane_engine_submit(&engine_, &job, now_);
    return true;
}

bool World::step_hardware(bool drops_event) {
    const Phase phase = hardware_.phase;
    if (hardware_.run_count == 0 || engine_.wedged || (drops_event && phase != Phase::InOneFifo))
        return false;

    if (phase == Phase::Rung)
        now_ += shortest_job_ns;
    else if (phase == Phase::Working)
        hardware_.post(0);
    else if (phase == Phase::InOneFifo && !drops_event)
        hardware_.post(1);
    // `ring_early` is only for hardware that reports no end before its last write.
    if (phase != (scenario_->ring_early ? Phase::InOneFifo : Phase::Reported)) {
        hardware_.phase = static_cast<Phase>(static_cast<uint8_t>(phase) + 1);
        return true;
    }

    if (const uint8_t job = hardware_.runs[0].job; job == scrub_job)
        residue_ = nullptr;
    else
        entries_[job].fate = Fate::Finished;
    hardware_.end_run();
    return true;
}

/// With `ring_early`, the job before the guilty one in its context may take the blame.
void World::get_stuck() {
    const uint8_t job = hardware_.runs[0].job;
    scrub_has_hung_ |= job == scrub_job;
    for (Entry& entry : entries_)
        entry.stuck = job != scrub_job && entry.context == entries_[job].context &&
                      entry.fate >= Fate::Started;
}

/// The first timer is as late as it can be, as on a host that has been stalled.
void World::fall_silent() {
    if (hardware_.run_count > 0)
        get_stuck();
    const ane_job* const job = engine_.running;
    const auto is_over = [&] { return engine_.running != job || engine_.counts.resets > 0; };
    // Reading the job's last events winds the watchdog up once more.
    const uint64_t limit = now_ + 2 * ANE_WATCHDOG_NS;
    for (int timers = 0; timers < 8 && !is_over() && engine_.deadline <= limit; ++timers) {
        now_ = std::max<uint64_t>(engine_.deadline, engine_.watch.hang_time - 1);
        ane_engine_timer(&engine_, now_);
    }
    require(is_over(), "a job was lost: the watchdog never ended it");
}

bool World::perform(Event event) {
    const auto only_if = [](bool possible, auto action) {
        if (possible)
            action();
        return possible;
    };
    ane_client& client = clients_[event.index % most_clients];
    switch (event.kind) {
    case Kind::Submit:
        return submit(event.index);
    case Kind::NewContext:
        return jobs_of_context(event.index) == 0 && std::exchange(guilty_[event.index], false);
    case Kind::Close:
        return only_if(!client.closed, [&] { ane_engine_close_client(&engine_, &client); });
    case Kind::NewClient:
        return only_if(client.closed && jobs_of_client(client) == 0, [&] {
            ane_engine_forget_client(&engine_, &client);
            require(space_ != &client, "the engine stayed in an address space that is gone");
            residue_ = residue_ == &client ? &departed : residue_;
            client.closed = false;
        });
    case Kind::HardwareStep:
    case Kind::DroppedEvent:
        return step_hardware(event.kind == Kind::DroppedEvent);
    case Kind::Interrupt:
        return only_if(!engine_.watch.polled, [&] { ane_engine_interrupt(&engine_, now_); });
    case Kind::Poll:
        return only_if(engine_.running != nullptr,
                       [&] { ane_engine_timer(&engine_, now_ = engine_.deadline); });
    case Kind::SliceEnds:
        now_ += ANE_SLICE_NS;
        return true;
    case Kind::Silence:
        return only_if(engine_.running != nullptr, [&] { fall_silent(); });
    case Kind::DartFault:
    case Kind::FailedReset:
        return only_if(hardware_.phase == Phase::Working && !engine_.wedged, [&] {
            get_stuck();
            hardware_.faulted = true;
            resets_fail_ = event.kind == Kind::FailedReset;
            ane_engine_fault(&engine_, now_);
        });
    case Kind::Revive:
        return only_if(engine_.wedged, [&] {
            resets_fail_ = scrub_has_hung_ = false;
            on_power_cycle();
            ane_engine_revive(&engine_);
            ane_engine_power_restored(&engine_);
        });
    case Kind::PauseOrResume:
        ane_engine_set_paused(&engine_, !engine_.paused, now_);
        return true;
    }
    return false;
}

void World::check() {
    const bool has_jobs = std::ranges::any_of(
        entries_, [](const Entry& entry) { return entry.fate != Fate::Unused; });
    const bool has_started_jobs = std::ranges::any_of(
        entries_, [](const Entry& entry) { return entry.fate >= Fate::Started; });
    if (has_started_jobs || (has_jobs && !engine_.paused))
        require(engine_.running && engine_.deadline <= now_ + ANE_HEARTBEAT_NS,
                "a job was lost: nothing is due that could end it");
}

/// Of time, this keeps only what is left of the slice and whether the grace is over. A poll is then
/// always due, and the watchdog expires only in fall_silent().
void World::forget_history() {
    const uint64_t slice_left = engine_.slice_end > now_ ? engine_.slice_end - now_ : 0;
    engine_.slice_end =
        origin + (slice_left + shortest_job_ns - 1) / shortest_job_ns * shortest_job_ns;

    ane_watch& watch = engine_.watch;
    const uint64_t grace_end = engine_.running ? watch.grace_end : 0;
    ane_watch_start(&watch, origin);
    if (grace_end != 0)
        watch.grace_end = grace_end > now_ ? origin + ANE_EVENT_GRACE_NS : origin;
    watch.barren = watch.missed = 0;
    if (engine_.deadline != ANE_NO_DEADLINE)
        engine_.deadline = origin + 1;
    now_ = origin;

    engine_.counts = {};
    scrub_has_hung_ &= engine_.wedged;
    for (ane_client& client : clients_)
        client.busy_ns = 0;
    for (ane_queue& queue : engine_.queues)
        queue.last = queue.first ? queue.last : nullptr;
    for (size_t job = 0; job < most_jobs; ++job)
        if (entries_[job].fate == Fate::Unused)
            std::memset(&jobs_[job], 0, sizeof jobs_[job]);
    for (ane_job* job : {engine_.running, engine_.following})
        if (job)
            job->next = nullptr;
    if (engine_.running != &jobs_[scrub_job])
        ane_job_init(&jobs_[scrub_job], &program, image_of(scrub_job), ANE_PROVEN_QUEUE);
}

bool World::apply(Event event) {
    if (!perform(event))
        return false;
    check();
    forget_history();
    return true;
}

uint32_t World::waiting_jobs() const {
    uint32_t jobs = 0;
    for (size_t job = 0; job < most_jobs; ++job)
        jobs |= uint32_t{entries_[job].fate == Fate::Waiting} << job;
    return jobs;
}

bool World::take_doorbell() {
    return std::exchange(rang_, false);
}

} // namespace exploration
