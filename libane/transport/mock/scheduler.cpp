// SPDX-License-Identifier: MIT
#include "libane/transport/mock/scheduler.hpp"

#include <algorithm>
#include <cerrno>

namespace ane::transport {
namespace {

/// Far more than the jobs of one run.
constexpr size_t remembered_overflows = 4096;

void remember_overflows(Context& context, std::vector<Overflow> overflows) {
    if (!overflows.empty())
        context.overflows.emplace(context.history->ended + 1, std::move(overflows));
    if (context.overflows.size() > remembered_overflows)
        context.overflows.erase(context.overflows.begin());
}

} // namespace

Job::Job(const std::shared_ptr<Program>& source, Context& owner)
    : Job({source, &source->facts()}, source->address(), owner) {}

Job::Job(const std::shared_ptr<const ane_program>& facts, uint32_t address, Context& owner)
    : ane_job{}, context(&owner), resources{facts} {
    ane_job_init(this, facts.get(), address, owner.queue);
    guilty = &owner.guilty;
}

void Job::bind(const drm_ane_binding& binding, const std::shared_ptr<Buffer>& buffer) {
    require(ane_job_bind, this, &binding, buffer->address(), buffer->bytes());
    resources.push_back(buffer);
}

Scheduler::Scheduler(std::shared_ptr<Engine> engine, mock::Bus& space, std::mutex& file_lock,
                     SyncObjects& sync_objects, std::string& diagnosis)
    : file_lock_(file_lock), sync_objects_(sync_objects), diagnosis_(diagnosis),
      engine_(std::move(engine)),
      client_(space, [this](ane_job& job, int error, Findings findings) {
          end_job(static_cast<Job&>(job), error, std::move(findings));
      }) {}

void Scheduler::submit(const std::shared_ptr<Context>& context, std::list<Job> jobs) {
    if (std::ranges::find(busy_, context) == busy_.end())
        busy_.push_back(context);
    context->history->submitted += jobs.size();
    context->waiting.splice(context->waiting.end(), jobs);
    release_ready_jobs();
}

void Scheduler::note_mapping() {
    if (!busy_.empty())
        engine_->flush_during_job();
}

void Scheduler::release_ready_jobs() {
    ane_queue ready = {};
    for (const std::shared_ptr<Context>& context : busy_) {
        std::list<Job>& waiting = context->waiting;
        while (!waiting.empty() && waiting.front().dependencies.signalled()) {
            waiting.front().client = &client_;
            ane_queue_append(&ready, &waiting.front());
            context->released.splice(context->released.end(), waiting, waiting.begin());
        }
    }
    if (ready.first)
        engine_->enqueue(ready);
}

void Scheduler::end_job(Job& job, int error, Findings findings) {
    const std::lock_guard lock(file_lock_);
    Context& context = *job.context;
    try {
        if (error == -ETIMEDOUT)
            diagnosis_ = context.ban.emplace(std::move(findings.diagnosis));
        remember_overflows(context, std::move(findings.overflows));
    } catch (const std::bad_alloc&) {
        // An overflow must not pass unnoticed.
        error = error != 0 ? error : -ENOMEM;
        diagnosis_.clear();
    }

    ane_history_end_job(context.history.get(), error);
    context.released.pop_front();
    std::erase_if(busy_, [](const std::shared_ptr<Context>& other) {
        return other->waiting.empty() && other->released.empty();
    });

    release_ready_jobs();
    sync_objects_.notify();
}

} // namespace ane::transport
